# SPDX-License-Identifier: GPL-2.0
"""The module itself: what it leaves behind, whom it serves, what it refuses, and /proc."""

import re
import signal

import pytest

from harness.waiting import until
from probing import SUBJECT, Subject, add, add_all, counts, losses, reports, rows
from traces import breakpoints, kprobes, set_parameter, stats

MIB = 1 << 20
DELETE_IOCTL = "16 0x4004b948"  # ioctl, OT_IOC_DELETE


def test_loading_attaches_nothing_and_unloading_leaves_nothing(module, disks):
    assert kprobes(module) == []
    assert (stats(module)["probes"], stats(module)["memory_bytes"]) == (0, 0)

    idle = Subject(module)
    add_all(module, f"--binary {SUBJECT}", naps="descend --latency", items="usdt:subject:item")
    add_all(module, "", sleeps="kernel:hrtimer_nanosleep --latency", writes="kernel:vfs_write",
            calls="'syscall:*nanosleep' --latency", switches="tracepoint:sched_switch --by comm",
            disks="blockio")
    module.run("modprobe null_blk nr_devices=1 irqmode=2 completion_nsec=2000000")
    module.spawn("exec dd if=/dev/nullb0 of=/dev/null iflag=direct")
    busy = Subject(module)
    busy.process.write("usdt 3\ndescend 40\n" * 1000)
    for _ in range(2):
        busy.process.readline(stderr=True)
    assert all(probe["hits"] for probe in reports(module).values())
    assert breakpoints(module, idle.pid)
    # On RHEL 8 and 10.0, the module adds kprobes of its own.
    functions = [line.split()[2].partition("+")[0] for line in kprobes(module)]
    assert functions.count("hrtimer_nanosleep") == functions.count("vfs_write") == 1

    module.unload()
    assert breakpoints(module, idle.pid) == breakpoints(module, busy.pid) == 0
    assert kprobes(module) == [] and idle.do("usdt", 5) == 0
    # A hook that was left would now call into freed code; so would a call that was under way.
    assert Subject(module).do("descend", 50) == 50
    module.run(f"kill -0 {busy.pid} && [ ! -e /dev/oratrace -a ! -e /proc/oratrace ]")


def test_killing_an_owner_or_a_deleter_leaves_no_breakpoint(module):
    subject = Subject(module)
    owner = module.spawn(f"exec oractl add-probe handle --binary {SUBJECT} --duration 100")
    module.run("until grep -q '^handle.*: active' /proc/oratrace/probes; do sleep 0.1; done")
    assert breakpoints(module, subject.pid) == 1
    owner.kill()
    owner.wait()
    assert breakpoints(module, subject.pid) == stats(module)["probes"] == 0

    subject.do("children", 10)
    status = None
    for _ in until(lambda: status == 128 + signal.SIGKILL):
        add(module, f"'many_0*' --binary {SUBJECT} --name many")
        assert breakpoints(module, subject.pid) == 100
        status = module.run(f"""
            oractl del-probe many &
            while read -r call request number _ </proc/$!/syscall; do
                [ "$call $number" = "{DELETE_IOCTL}" ] && kill -KILL $! && break
            done
            wait $!""", check=False).code
        assert breakpoints(module, subject.pid) == stats(module)["probes"] == 0


def test_malformed_requests_are_refused(module):
    assert int(module.run("raw_client malformed 60").out) > 3000
    assert stats(module)["memory_bytes"] == 0
    for name, value in [("cpu_budget", 0), ("cpu_budget", 101), ("memory_limit", "lots")]:
        assert set_parameter(module, name, value, check=False).code
    assert stats(module)["cpu_budget_percent"] == 100


def test_only_the_privileged_get_anything(module):
    add(module, "syscall:getppid")
    files = "/dev/oratrace /proc/oratrace/{histograms,probes,stats}"
    for who, error in [("--reuid 65534 --regid 65534 --clear-groups", "Permission denied"),
                       ("--bounding-set -sys_admin", "Operation not permitted")]:
        result = module.run(f"setpriv {who} cat {files}", check=False)
        assert result.out == "" and result.err.count(error) == 4
    assert int(module.run("raw_client demoted").out) > 16


def test_the_device_cannot_seek(module):
    for file in ["/dev/oratrace", "/proc/oratrace/.control"]:
        seek = f'import os; os.lseek(os.open("{file}", os.O_RDONLY), 1, os.SEEK_SET)'
        assert "Illegal seek" in module.run(f"python3 -S -c '{seek}'", check=False).err


def test_readers_resets_and_deletes_at_once(module):
    rounds = 10
    # With two others on the tracepoints, the kernel need not patch the code that is being run.
    for name in ("first", "second"):
        add(module, f"syscall:sync --latency --name {name}")
    assert int(module.run(f"raw_client churn {rounds}").out) > 4 * rounds
    module.oractl("del-probe", "--all")
    assert stats(module)["memory_bytes"] == 0


@pytest.mark.parametrize("what", [f"handle --binary {SUBJECT} --by arg0 --hist arg0",
                                  "kernel:__x64_sys_getppid --by now --hist now"],
                         ids=["uprobe", "kprobe"])
def test_at_the_memory_limit_each_hit_is_recorded_or_lost(module, what):
    subject = Subject(module)
    add(module, f"{what} --pid {subject.pid} --name full")
    set_parameter(module, "memory_limit", 2)
    made = subject.do("work" if "handle" in what else "syscalls", 6000)
    assert MIB < stats(module)["memory_bytes"] <= 2 * MIB

    text = module.read("/proc/oratrace/histograms")
    lost = {cause: int(count) for count, cause in re.findall(r"lost (\d+) (\w+)", text)}
    shown = sum(map(int, re.findall(r"count (\d+),", text)))
    not_shown = int(re.search(r"(\d+) smaller rows", text)[1])
    # A kprobe's pages come from a reserve, which can run dry before the limit does.
    assert lost and set(lost) <= {"table_full", "no_memory"}
    assert shown + not_shown + sum(lost.values()) == made

    module.oractl("reset", "full")
    made = subject.do("work" if "handle" in what else "syscalls", 5)
    probe = module.report("full")
    assert sum(counts(probe).values()) == made and not losses(probe)


def test_full_probes_leave_memory_to_the_others(module):
    subject = Subject(module)
    set_parameter(module, "memory_limit", 32)
    add(module, f"handle --binary {SUBJECT} --by arg0 --where 'pid != {subject.pid}' "
                "--name standing")
    for name in ["first", "second"]:
        add(module, f"handle --pid {subject.pid} --by now --hist now --name {name}")
        for _ in until(lambda: "table_full" in module.run(
                f"grep -A2 ^{name}: /proc/oratrace/probes").out):
            subject.do("work", 10000)

    add(module, f"handle --binary {SUBJECT} --by pid --name later")
    calls = [Subject(module).do("work", 100) for _ in range(3)]
    standing, later = module.report("standing"), module.report("later")
    assert sum(counts(standing).values()) == sum(calls) and not losses(standing)
    assert list(counts(later).values()) == calls and not losses(later)


def test_a_binary_that_is_overwritten_in_place_gets_no_breakpoints(module):
    module.run(f"cp {SUBJECT} /tmp/overwritten")
    add(module, "'many_00*' --binary /tmp/overwritten --name many")
    module.run("cat /bin/bash >/tmp/overwritten")
    shell = module.spawn("exec /tmp/overwritten -c 'echo alive; read'")
    shell.expect("alive")
    assert breakpoints(module, shell.pid) == 0
    probe = module.report("many")
    assert (probe["state"], probe["hits"]) == ("stale", 0)
    assert "changed in place" in probe["reason"]
    module.run("rm /tmp/overwritten")


def test_proc_agrees_with_the_report_and_keeps_text_harmless(module):
    subject = Subject(module)
    add(module, f"handle --pid {subject.pid} --by 'str(arg2)' --hist 'arg0 - 20' --name values")
    add(module, "syscall:write --where 'arg0 == 1 && arg2 == 13' --by 'str(arg1, arg2)'")
    calls = subject.do("work", 300)
    module.run(r"printf '\033[2J\r\"\377 fake\n' >/dev/null")
    text = module.read("/proc/oratrace/histograms")
    probes = reports(module)

    assert r'"\x1b[2J\x0d\x22\xff fake\x0a"' in text
    assert re.fullmatch(r"[ -~\n]*", text)
    assert f"values: active, {calls} hits" in text
    assert len(rows(probes["values"])) == 3
    for colour, row in rows(probes["values"]).items():
        summary, _, *bars = text.split(f'="{colour}"\n')[1].split("\n\n")[0].splitlines()
        shown = {name: int(value) for name, value in re.findall(r"(\w+) (-?\d+)", summary)}
        assert shown.pop("total") == row["sum"] and shown.pop("mean") == row["sum"] // row["count"]
        assert shown == {name: row[name] for name in ("count", "min", "max", "p50", "p99")}
        for low, _, high, count, *_ in map(str.split, bars):
            assert int(count) == sum(n for start, _, n in row["buckets"]
                                     if int(low) <= start < int(high))
    assert re.search(rf"uprobe handle\+0 at 0x[0-9a-f]+ in {SUBJECT}\n",
                     module.read("/proc/oratrace/probes"))
    assert stats(module)["probes"] == 2
