# SPDX-License-Identifier: GPL-2.0
"""oractl threads, with each sampler, against what the workloads and the kernel say."""

import json
import os
import shlex

import pytest

from mix import BY, IDLE, ROW_LOCK, part_of
from standin import KNOWN_VERSIONS

SAMPLERS = ["proc", "module"]
SESSION = "tid,instance,sid,serial,db_user,sql,event"


def sample(guest, options, seconds=0.2, user=None):
    done = guest.run(f"oractl threads --format json --duration {seconds} {options}", user=user)
    return json.loads(done.out) | {"remarks": done.err}


def averages(report):
    """By the key's value, or by a tuple of them if there are several."""
    keys = [tuple(row["key"].values()) for row in report["rows"]]
    return {key if len(key) > 1 else key[0]: row["threads"]
            for key, row in zip(keys, report["rows"])}


def keys_by(column, report):
    return {row["key"][column]: row["key"] for row in report["rows"]}


def subject(guest, arguments, **options):
    process = guest.spawn(f"exec thread_subject {arguments}", **options)
    process.expect("ready", timeout=600)
    return process


def threads_between(before, after, fields):
    """From the lines of uptime and schedstat: those on a CPU, and with 2 fields the queued too."""
    def seconds(lines):
        return sum(int(ns) for line in lines[1:] for ns in line.split()[:fields]) / 1e9

    elapsed = float(after[0].split()[0]) - float(before[0].split()[0])
    return (seconds(after) - seconds(before)) / elapsed


def next_report(process, condition):
    """The first of a running command's next reports that meets the condition."""
    for _ in range(100):
        report = json.loads(process.readline())
        if condition(report):
            return report
    pytest.fail(f"the last report was {report}")


def report_with_sessions(guest, options, seconds):
    """On a slow machine the first reports may come before the session layout is known."""
    running = guest.spawn(f"exec oractl threads --format json {options} {seconds}")
    report = next_report(running, lambda report: any(
        row["key"]["wait"] == ROW_LOCK for row in report["rows"]))
    if running.err:
        report = json.loads(running.readline())
    running.kill()
    return report


def test_known_mix(module, mix):
    reports = [report_with_sessions(module, f"--sampler {sampler} --by {BY},pid,cmdline,syscall,"
                                    "file,wchan,kstack", 3) for sampler in SAMPLERS]
    truth = mix.truth()
    for sampler, report in zip(SAMPLERS, reports):
        assert report["source"] == sampler
        mix.check(report["rows"], truth)
        reader = next(row["key"] for row in report["rows"] if part_of(row["key"]) == "fio")
        assert (reader["syscall"], reader["file"]) == ("pread64", "/dev/nullb0")
        assert "vfs_read" in reader["kstack"] and reader["kstack"].endswith(reader["wchan"])
        assert "oractl" not in keys_by("comm", report)
        assert keys_by("wait", report)["PostgreSQL lock"]["cmdline"].endswith("UPDATE waiting")
    found = sample(module, "--state S --pattern 'UPDATE waiting' --by pid")
    assert list(averages(found)) == mix.blocked_backends()


def test_samplers_agree_on_every_sleeping_thread(module):
    sleeper = subject(module, "threads 600", user="nobody")
    reader = module.spawn("mkfifo /tmp/pipe; exec cat <>/tmp/pipe")
    module.run(f"until grep -q pipe_read /proc/{reader.pid}/stack; do sleep 0.1; done")
    module.run("rm /tmp/pipe")
    options = (f"--state all --pid {sleeper.pid},{reader.pid},2 "
               "--by pid,tid,state,user,comm,cmdline,syscall,file,wchan,kstack")
    by_proc, by_module = (keys_by("tid", sample(module, f"--sampler {sampler} {options}"))
                          for sampler in SAMPLERS)
    assert by_proc == by_module
    tids = {int(tid) for tid in module.run(f"ls /proc/{sleeper.pid}/task").out.split()}
    assert set(by_module) == tids | {reader.pid, 2}
    assert {(by_module[tid]["user"], by_module[tid]["syscall"], by_module[tid]["cmdline"])
            for tid in tids} == {("nobody", "pause", "thread_subject threads 600")}
    assert by_module[reader.pid]["file"] == "/tmp/pipe (deleted)"
    assert (by_module[2]["comm"], by_module[2]["syscall"]) == ("kthreadd", None)


@pytest.mark.exhaustive
def test_ten_thousand_threads_and_churn(module):
    crowd = subject(module, "threads 10000")
    for sampler in SAMPLERS:
        report = sample(module, f"--sampler {sampler} --state all --pid {crowd.pid} --by syscall")
        assert averages(report) == {"pause": 10_001}
    churn = module.spawn("while :; do thread_subject threads 200 & sleep 0.2; kill $!; done")
    for sampler in SAMPLERS:
        report = sample(module, f"--sampler {sampler} --state all --frequency 1000 --by pid", 5)
        assert averages(report)[crowd.pid] == 10_001
    churn.kill()


@pytest.mark.exhaustive
@pytest.mark.parametrize("version", KNOWN_VERSIONS)
def test_sessions(module, oracle, version):
    """Servers that connect later are found too, and no probe stays."""
    orcl = oracle.start(version, servers=1, tick=200, threaded=version == "12.1")
    orcl.run("hold", event=IDLE)
    running = module.spawn(f"exec oractl threads --format json --by {SESSION} --state all 0.3")
    next_report(running, lambda report: IDLE in keys_by("event", report))
    orcl.connect(2)
    orcl.run("hold", server=1, servers=2, event=ROW_LOCK, sql=1, sqls=1)
    report = next_report(running, lambda report: sum(
        row["threads"] for row in report["rows"] if row["key"]["event"] == ROW_LOCK) == 2)
    assert json.loads(module.oractl("list-probes", "--format", "json").out)["probes"] == []

    statement = orcl.truth()["statements"][1]
    for server in orcl.servers[1:]:
        assert keys_by("tid", report)[server["tid"]] == {
            "tid": server["tid"], "instance": "orcl", "sid": server["sid"],
            "serial": server["serial"] if version == "19c" else None, "db_user": server["user"],
            "sql": statement["sql_id"] if version == "19c" else str(statement["sql_hash"]),
            "event": ROW_LOCK}


@pytest.mark.exhaustive
def test_shares_of_short_waits_without_module_or_root(guest, oracle):
    guest.run("echo 0 >/proc/sys/kernel/yama/ptrace_scope || :")
    orcl = oracle.start("19c", servers=4, tick=3000, user="nobody")
    orcl.run("wait", servers=3, event=179, events=2, sleep=23_000, count=0)
    orcl.run("wait", server=3, event=IDLE, sleep=23_000, count=0)
    report = sample(guest, "--instance orcl --by event --frequency 97", 10, user="nobody")
    orcl.finish()
    events = orcl.events()
    log = [call["time_ns"] for call in orcl.truth(log=True)["log"] if call.get("event_id") == 179]
    found = averages(report)
    for name in "db file sequential read", "db file scattered read":
        assert found[name] == pytest.approx(1000 * events[name]["sum_us"] / (log[-1] - log[0]),
                                            rel=0.05)
    # An idle session counts while it is in disk sleep, as for a page of its program.
    assert found.get(IDLE, 0) < 0.01


@pytest.mark.exhaustive
def test_unknown_layout_shows_no_session(module, oracle):
    orcl = oracle.start("unknown", tick=200)
    orcl.run("hold", event=ROW_LOCK)
    for sampler in SAMPLERS:
        running = module.spawn(f"exec oractl threads --sampler {sampler} --format json --state all "
                               "--instance orcl --by sid,db_user,sql,event 0.5")
        running.expect("no known session layout", stderr=True)
        running.readline()
        last = running.interrupt().out.splitlines()[-1]
        assert list(averages(json.loads(last))) == [(None,) * 4]


@pytest.mark.exhaustive
@pytest.mark.alone
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_bursts_are_seen_on_a_cpu_that_the_sampler_shares(module, sampler):
    burster = module.spawn("exec taskset -c 1 nice -n -20 thread_subject bursts 1 60 30000")
    burster.expect("ready")
    spent = f"cat /proc/uptime /proc/{burster.pid}/task/*/schedstat"
    before = module.run(spent).out.splitlines()
    done = module.run(f"taskset -c 1 oractl threads --format json --duration 25 --by state "
                      f"--sampler {sampler} --pid {burster.pid} --frequency 15")
    on_cpu = threads_between(before, module.run(spent).out.splitlines(), fields=1)
    # An emulated sample is so slow that the thread often wakes, and queues, before it is looked at.
    assert 0.7 * on_cpu < json.loads(done.out)["threads"] < 2.5 * on_cpu


def test_only_a_brief_sample_runs_at_real_time_priority(guest):
    def policies(command):
        running = guest.spawn(f"exec {command} --format json 1")
        running.readline()
        seen = guest.run(f"for i in {{1..8}}; do cut -d' ' -f41 /proc/{running.pid}/stat; done").out
        running.kill()
        return set(map(int, seen.split()))

    assert os.SCHED_FIFO in policies("oractl threads --pid 1 --frequency 2")
    assert policies("nice oractl threads --pid 1 --frequency 2") == {os.SCHED_OTHER}
    subject(guest, "threads 300 1")
    assert policies("oractl threads --frequency 1000") == {os.SCHED_OTHER}


@pytest.mark.exhaustive
@pytest.mark.alone
def test_threads_that_wake_for_a_moment_are_counted(guest):
    """Most of their time as runnable threads is before their CPU clock has moved."""
    if guest.kernel.name not in ("5.10", "6.1"):
        pytest.skip("6.12's schedstat gives this workload four times the run-queue time of 6.1's")
    crowd = subject(guest, "bursts 100 300 1500")
    spent = f"cat /proc/uptime /proc/{crowd.pid}/task/*/schedstat"
    before = guest.run(spent).out.splitlines()
    report = sample(guest, f"--pid {crowd.pid} --by state", 30)
    runnable = threads_between(before, guest.run(spent).out.splitlines(), fields=2)
    print(f"sampled {report['threads']}, runnable {runnable}")
    # Threads that wake during a slow, emulated sample queue behind it.
    assert 0.75 * runnable < report["threads"] < 2.5 * runnable


@pytest.mark.exhaustive
def test_locked_address_space_does_not_stop_the_sampler(module):
    module.run("modprobe dm-zero && dmsetup create --noudevsync frozen --table '0 64 zero' "
               "&& dmsetup mknodes")
    try:
        locked = subject(module, "locked /dev/mapper/frozen")
        module.run("dmsetup suspend --noudevsync frozen")
        locked.write("\n")
        module.run(f"while timeout -s KILL 2 cat /proc/{locked.pid}/cmdline; do :; done")
        for sampler in SAMPLERS:
            report = sample(module, f"--sampler {sampler} --by pid,state,cmdline", 3)
            assert averages(report)[locked.pid, "D", None] == 2
            assert report["samples"] > 20
            assert "would have had to wait" in report["remarks"]
    finally:
        module.run("dmsetup resume --noudevsync frozen")
        module.kill_all()
        module.run("dmsetup remove --noudevsync --retry frozen")


@pytest.mark.exhaustive
def test_module_comes_and_goes(module):
    sleeper = subject(module, "threads 9")
    running = module.spawn(f"exec oractl threads --format json --state all --pid {sleeper.pid} "
                           "--frequency 2 0.5")
    for source, change in [("module", "until rmmod oratrace; do :; done"),
                           ("proc", "insmod $ORATRACE_KO"), ("module", ":")]:
        assert next_report(running, lambda report: report["source"] == source)["threads"] == 10
        module.run(change)


def test_names_and_privilege(module):
    name = "a) S 1 (\n\x1b[2J\"7"
    spinner = subject(module, f"named {shlex.quote(name)}")
    for sampler in SAMPLERS:
        report = sample(module, f"--sampler {sampler} --pid {spinner.pid} --by state,comm")
        assert averages(report) == {("R", name.replace("7", "*").replace("1", "*")
                                     .replace("2", "*")): 1}

    report = sample(module, "--state all --by pid,comm,syscall,file,wchan,kstack", user="nobody")
    assert report["source"] == "proc"
    assert report["hidden"] == ["syscall", "file", "wchan", "kstack"]
    assert "syscall, file, wchan, kstack; run with sudo" in report["remarks"]
    assert keys_by("pid", report)[spinner.pid]["comm"] == name
    refused = module.run("oractl threads --sampler module", user="nobody", check=False)
    assert refused.code == 1 and "sudo" in refused.err
