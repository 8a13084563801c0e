# SPDX-License-Identifier: GPL-2.0
"""Kernel functions, system calls and tracepoints, against the workload's own count."""

import json
import signal

import pytest

from probing import (NAP_NS, SUBJECT, Subject, add, add_all, counts, follow, losses, refusal,
                     reports, rows)

MAX_CALLS_UNDER_WAY = 4096


def test_kernel_functions(module):
    subject = Subject(module)
    add_all(module, "", naps="kernel:hrtimer_nanosleep --latency --by comm,pid")
    add_all(module, f"--pid {subject.pid}", writes="kernel:vfs_write --by arg2,retval",
            ids="'kernel:__x64_sys_getp*id'")
    naps = subject.do("descend", 6)
    calls = subject.do("syscalls", 20)
    probes = reports(module)

    own = rows(probes["naps"])["probe_subject", subject.pid]
    assert own["count"] == naps and own["min"] >= NAP_NS
    assert {key: counts(probes["writes"])[key] for key in [(3, 3), (11, 11)]} == {
        (3, 3): calls // 2, (11, 11): calls // 2}
    assert counts(probes["ids"]) == {"__x64_sys_getppid": calls}


def test_what_a_kprobe_cannot_take_is_refused_or_skipped(module):
    assert "do_int3" in refusal(module, "kernel:do_int3")
    said = add(module, "'kernel:do_in[tp][3]*' --name none || oractl add-probe 'kernel:do_i[no]*'")
    assert "nothing that matches" in said and "are left out" in said
    assert "none" not in reports(module)


def test_missed_return_probes_are_counted(module):
    subject = Subject(module)
    add(module, f"kernel:ksys_read --latency --pid {subject.pid} --where 'arg2 == 1' --name reads")
    readers = subject.do("crowd", MAX_CALLS_UNDER_WAY + 100)
    probe = module.report("reads")
    timed, missed = counts(probe)[()], losses(probe)["missed"]
    assert MAX_CALLS_UNDER_WAY - 10 <= timed < readers
    # The kernel counts a miss before any filter, so other processes can add a few.
    assert readers <= timed + missed <= readers + 20


def test_system_calls(module):
    subject = Subject(module)
    add_all(module, "",
            who="syscall:write --where 'contains(str(arg1, arg2), \"needle\")' "
                "--by 'comm, str(arg1, arg2)'")
    add_all(module, f"--pid {subject.pid}", ids="'syscall:get*id'",
            input="syscall:read --where 'arg0 == 0' --by 'str(arg1, retval)'",
            naps="'syscall:*nanosleep' --latency --where 'latency >= 2ms'")
    subject.do("work", 0)
    calls = subject.do("syscalls", 20)
    naps = subject.do("descend", 3)
    probes = reports(module)

    assert counts(probes["who"]) == {("probe_subject", "needle in a"): calls // 2}
    assert counts(probes["ids"]) == {"getppid": calls}
    assert counts(probes["input"]) == {"syscalls 20\n": 1, "descend 3\n": 1}
    assert losses(probes["input"]) == {"unpaired": 1}
    assert counts(probes["naps"]) == {"clock_nanosleep": naps}


def test_tracepoints(module):
    probe = follow(module, "tracepoint:sched:sched_process_fork --by comm", f"{SUBJECT} threads 1")
    assert counts(probe) == {"probe_subject": 4}
    assert "no such tracepoint" in refusal(module, "tracepoint:sched_nothing")
    assert "tracepoint:sched_switch" in module.oractl("list", "tracepoint:sched:*").out
    add(module, "'tracepoint:sched_process_ex*' --name tasks --where 'comm == \"probe_subject\"'")
    module.run(f"{SUBJECT} threads 1")
    assert counts(module.report("tasks")) == {"sched_process_exec": 1, "sched_process_exit": 5}


def test_block_io_is_keyed_by_the_task_that_asked(module, disks):
    module.run("modprobe null_blk nr_devices=1 irqmode=2 completion_nsec=1000000")
    add(module, "blockio --by comm,bytes --where 'device == \"nullb0\" && op != \"read\"'")
    probe = follow(module, "blockio --where 'device == \"nullb0\"'",
                   "dd if=/dev/zero of=/dev/nullb0 bs=8k count=9 oflag=direct")
    assert counts(probe) == {("nullb0", "write"): 9}
    assert counts(module.report("blockio")) == {("nullb0", "write", "dd", 8192): 9}


@pytest.mark.alone
def test_timer_samples_match_cpu_time_across_hotplug(module):
    def ticks():
        return sum(map(int, module.read(f"/proc/{loop.pid}/stat").split()[13:15]))

    online = "/sys/devices/system/cpu/cpu1/online"
    add(module, "timer:100 --by pid,cpu --name samples")
    module.run(f"echo 0 > {online}; echo 1 > {online}")
    loop = module.spawn("exec taskset -c 1 sh -c 'while :; do :; done'")
    module.run("sleep 2")
    loop.kill(signal.SIGSTOP)
    samples = counts(module.report("samples"))
    # An emulator that is kept waiting skips samples, and still charges the time.
    assert 0.4 * ticks() <= samples[loop.pid, 1] <= 1.1 * ticks()
    assert not any(pid == 0 for pid, _ in samples)


def test_timer_in_trace_and_list_and_a_count_ends_the_run(module):
    module.spawn("while :; do :; done")
    assert module.run("oractl trace timer:200 --count 5 --format csv").out.count("timer:200") == 5
    said = module.run("oractl add-probe timer:200 --count 7 --duration 1h --format json").out
    assert counts(json.loads(said)["probes"][0]) == {(): 7}
    assert "timer:99" in module.oractl("list", "timer:*").out
    assert "1 to 5000" in refusal(module, "timer:5001")


def test_aliases_of_a_kernel_function_count_a_call_once(module):
    subject = Subject(module)
    names = module.run("grep -E ' __(do|ia32|x64)_sys_getppid$' /proc/kallsyms").out.splitlines()
    assert len({line.split()[0] for line in names}) < len(names)
    add(module, f"'kernel:__*_sys_getppid' --pid {subject.pid} --name ids")
    calls = subject.do("syscalls", 20)
    assert sum(counts(module.report("ids")).values()) == calls
