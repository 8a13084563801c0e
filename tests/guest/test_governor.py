# SPDX-License-Identifier: GPL-2.0
"""The governor, with no oractl running while it acts."""

import re
import time

import pytest

from features import has_symbol
from harness import kernels
from harness.guest import Guest
from harness.waiting import until, wait_for
from probing import SUBJECT, Subject, add, add_all, counts, losses, reports
from traces import breakpoints, kprobes, set_parameter, stats

FOREVER = 10**15
# Longer than the governor's window and one of its ticks.
LONG_ENOUGH = 1.5


def measure_seconds_until_throttled(module, command=":"):
    """Runs the command until a probe is throttled."""
    return int(module.run(f"""
        start=${{EPOCHREALTIME/.}}
        {command} &
        until [[ $(</proc/oratrace/probes) =~ for\\ ([0-9]+)\\ ms\\ while ]]; do sleep 0.1; done
        echo $(((${{EPOCHREALTIME/.}} - start) / 1000 - BASH_REMATCH[1]))
        kill $! 2>/dev/null; wait""", timeout=30).out) / 1000


def lengthen_pauses(module):
    """With traps that claim to take 10 ms, a pause lasts until `oractl resume`."""
    module.run(f"raw_client trap {10**7}")


def test_by_default_the_costliest_probe_is_throttled_and_recovers_by_itself(module):
    module.reload("")
    assert stats(module)["cpu_budget_percent"] == 5
    subject = Subject(module)
    add_all(module, f"--binary {SUBJECT}", quiet="descend", hot="'tail_*' --latency")
    assert breakpoints(module, subject.pid) == 3

    hot = Subject(module)
    assert measure_seconds_until_throttled(module, f"echo tail {FOREVER} >/proc/{hot.pid}/fd/0") < 2
    naps = subject.do("descend", 3)
    probes = reports(module)
    assert probes["hot"]["state"] == "throttled" and "probes took" in probes["hot"]["reason"]
    assert probes["quiet"]["state"] == "active" and counts(probes["quiet"]) == {(): naps}
    for command in ["oractl report", "oractl report --format csv", "oractl list-probes",
                    "cat /proc/oratrace/histograms", "cat /proc/oratrace/probes"]:
        assert "throttled" in module.run(f"{command} 2>&1").out
    assert "oratrace: throttled hot: probes took" in module.check_kernel()

    hot.process.kill()
    wait_for(lambda: stats(module)["throttled"] == 0, pause=0.5)
    assert breakpoints(module, subject.pid) == 3
    before = module.report("hot")
    calls = subject.do("tail", 10)
    after = module.report("hot")
    assert after["state"] == "active" and after["paused_ns"] == before["paused_ns"] > 0
    assert sum(counts(after).values()) == sum(counts(before).values()) + calls


def test_a_pause_removes_the_breakpoints_until_it_ends(module):
    subject = Subject(module)
    add(module, f"handle --binary {SUBJECT} --name calls")
    lengthen_pauses(module)
    subject.do("work", 5000)
    set_parameter(module, "cpu_budget", 1)
    for _ in until(lambda: breakpoints(module, subject.pid) == 0):
        subject.do("work", 5000)
    before = module.report("calls")
    subject.do("work", 10)
    set_parameter(module, "cpu_budget", 100)
    module.oractl("resume", "calls")
    calls = subject.do("work", 7)
    after = module.report("calls")
    assert (before["state"], after["state"]) == ("throttled", "active")
    assert counts(after)[()] == counts(before)[()] + calls


@pytest.mark.alone
def test_a_throttled_probe_keeps_to_its_budget_and_estimates_the_rate(module):
    """The workload calls at a fixed rate, so the covered time predicts the count."""
    rate, budget_percent = 2000, 10
    subject = Subject(module)
    add(module, f"handle --pid {subject.pid} --name calls")
    # At this cost per trap, the probe would take 40% of the guest's two CPUs.
    module.run(f"raw_client trap {800_000_000 // rate}")
    subject.process.write(f"paced {rate}\n")
    set_parameter(module, "cpu_budget", budget_percent)
    measure_seconds_until_throttled(module)
    module.oractl("reset", "calls")
    start_cost_ns = stats(module)["cost_ns"]
    time.sleep(12)
    cost_ns = stats(module)["cost_ns"] - start_cost_ns
    probe = module.report("calls")
    budget_ns_per_second = 2 * budget_percent * 10**7
    # The measurement can end after a running period and before the pause that pays for it.
    one_cycle_ns = 2 * budget_ns_per_second
    assert probe["state"] == "throttled"
    assert cost_ns < budget_ns_per_second * probe["elapsed_ns"] / 1e9 + one_cycle_ns
    assert probe["elapsed_ns"] - probe["paused_ns"] > 1e9
    assert probe["rows"][0]["estimated_per_second"] == pytest.approx(rate, rel=0.1)


def test_what_began_before_a_pause_is_not_paired_after_it(module):
    subject = Subject(module)
    add(module, "syscall:read --latency --by comm --name reads")
    subject.do("work", 0)
    set_parameter(module, "cpu_budget", 1)
    measure_seconds_until_throttled(module, "dd if=/dev/zero of=/dev/null bs=1")
    set_parameter(module, "cpu_budget", 100)
    module.oractl("resume", "reads")
    subject.do("work", 0)
    subject.do("work", 0)
    probe = module.report("reads")
    assert counts(probe)["probe_subject"] == 1 and losses(probe)["unpaired"] >= 2


def test_a_kprobe_is_taken_out_and_put_back(module):
    add(module, "kernel:__x64_sys_getppid --latency --by comm --name ids")
    set_parameter(module, "cpu_budget", 1)
    load = module.spawn(f"exec {SUBJECT} syscalls {FOREVER}")
    wait_for(lambda: kprobes(module) == [])
    load.kill()
    load.wait()
    set_parameter(module, "cpu_budget", 100)
    subject = Subject(module)
    module.run("oractl reset ids && oractl resume ids")
    calls = subject.do("syscalls", 50)
    assert counts(module.report("ids"))["probe_subject"] == calls


@pytest.mark.alone
def test_the_thread_share_spares_a_named_process_but_the_host_budget_does_not(module):
    subject = Subject(module)
    add(module, f"handle --binary {SUBJECT} --name anyone")
    add(module, f"handle --pid {subject.pid} --name named")
    subject.process.write(f"work {FOREVER}\n")
    start = time.monotonic()
    time.sleep(LONG_ENOUGH)
    totals = stats(module)
    assert totals["throttled"] == 0 and totals["cost_ns"]

    # However fast the guest runs, each probe now takes half of the thread, and a quarter of the
    # host.
    module.run(f"raw_client trap {int((time.monotonic() - start) * 1e9 / totals['hits'])}")
    set_parameter(module, "cpu_budget", 99)
    measure_seconds_until_throttled(module)
    assert f"25% of thread {subject.pid}" in module.report("anyone")["reason"]
    module.oractl("del-probe", "anyone")
    time.sleep(LONG_ENOUGH)
    assert stats(module)["throttled"] == 0

    set_parameter(module, "cpu_budget", 5)
    assert measure_seconds_until_throttled(module) < 2
    assert "of the host, above cpu_budget=5" in module.report("named")["reason"]


@pytest.mark.exhaustive
def test_uprobes_that_fire_faster_than_the_kernel_bears_are_throttled(kernel, build):
    """Only by counted instructions is an emulator that fast. Each site's hit counts as a trap."""
    if kernel.name == kernels.NEWEST:
        pytest.skip("one CPU cannot reach the limit of a kernel whose uprobes take no lock")
    with Guest(kernel, build[0], "icount") as guest:
        reason = guest.run("""
            insmod $ORATRACE_KO cpu_budget=99 && raw_client trap 1 && raw_client crowd 64
            rmmod oratrace""", timeout=600).out
        guest.check_kernel()
        expected_limit = 2_000_000 if has_symbol(guest, "uprobe_unregister_sync") else 1_000_000
    rate, limit = re.search(r"uprobes fired (\d+) times a second, above the (\d+)", reason).groups()
    assert int(rate) > int(limit) == expected_limit
