# SPDX-License-Identifier: GPL-2.0
"""Probes and samples follow the process and the file that were named, and no others."""

import json

import pytest

from harness.waiting import wait_for
from probing import SUBJECT, Subject, add, add_all, counts, follow, losses, refusal, reports


def start_leaderless(module):
    subject = module.spawn("exec leaderless_subject some words")
    subject.expect("ready")
    wait_for(lambda: "zombie" in module.read(f"/proc/{subject.pid}/status"))
    return subject


def test_probes_on_a_process_whose_main_thread_has_exited(module):
    subject = start_leaderless(module)
    add_all(module, f"--pid {subject.pid}", program="handle_line", library="puts",
            named="puts --binary libc", stacks="syscall:write --by ustack")
    assert "1 process" in add(module, "handle_line --binary leaderless_subject --name file")
    for _ in range(3):
        subject.write("\n")
        subject.expect("done")
    probes = reports(module)
    assert {name: (probe["state"], sum(counts(probe).values())) for name, probe in probes.items()
            } == dict.fromkeys(["program", "library", "named", "stacks", "file"], ("active", 3))
    assert all("serve_lines" in stack for stack in counts(probes["stacks"]))


@pytest.mark.parametrize("sampler", ["proc", "module"])
def test_threads_of_a_process_whose_main_thread_has_exited(module, sampler):
    subject = start_leaderless(module)
    result = module.run(f"oractl threads --sampler {sampler} --pid {subject.pid} --state all "
                        "--by state,cmdline --duration 0.2 --format json")
    keys = {tuple(row["key"].values()) for row in json.loads(result.out)["rows"]}
    assert {("S", "leaderless_subject some words"), ("Z", None)} <= keys
    assert "exited" not in result.err


def test_a_run_ends_with_its_process_and_a_probe_says_so(module):
    subject = Subject(module)
    add(module, f"handle --pid {subject.pid} --name lasting")
    runs = [module.spawn(f"exec oractl {words} --pid {subject.pid} --duration 1h --format json")
            for words in ["add-probe handle", "trace handle", "offcpu", "io"]]
    for run in runs:
        wait_for(lambda: "attached" in run.err or "watching" in run.err)
    calls = subject.do("work", 5)
    subject.process.kill()
    results = [run.wait() for run in runs]

    message = f"process {subject.pid} has exited"
    assert all(result.code == 0 and message in result.err for result in results), results
    for probe in [json.loads(results[0].out)["probes"][0], module.report("lasting")]:
        assert (counts(probe), probe["state"], probe["reason"]) == ({(): calls}, "stopped", message)


def test_a_zombie_is_refused(module):
    parent = module.spawn("sleep 0.1 & echo $!; exec sleep 1h")
    pid = int(parent.readline())
    wait_for(lambda: "zombie" in module.read(f"/proc/{pid}/status"))
    assert f"process {pid} has exited" in refusal(module, f"syscall:read --pid {pid}")


@pytest.mark.parametrize("sampler", ["proc", "module"])
def test_a_reused_pid_is_another_process(module, sampler):
    def read_report(run):
        return {(row["key"]["pid"], row["key"]["cmdline"])
                for row in json.loads(run.readline())["rows"]}

    first, second = (module.spawn(f"exec sleep {seconds}") for seconds in [1001, 1002])
    command = f"exec oractl threads --sampler {sampler} --state all --by pid,cmdline --format json"
    by_pid = module.spawn(f"{command} --pid {first.pid},{second.pid} 0.2")
    by_name = module.spawn(f"{command} --match comm=sleep 0.2")
    for run in [by_pid, by_name]:
        wait_for(lambda: (first.pid, "sleep 1001") in read_report(run), pause=0)
    first.kill()
    first.wait()
    heir = module.spawn(f"echo {first.pid - 1} >/proc/sys/kernel/ns_last_pid; sleep 1003 & "
                        "echo $!; wait")
    assert int(heir.readline()) == first.pid
    for _ in range(2):
        wait_for(lambda: (first.pid, "sleep 1003") in read_report(by_name), pause=0)
    second.kill()
    result = by_pid.wait()
    assert result.code == 0 and "sleep 1003" not in result.out
    assert all(f"process {process.pid} has exited" in result.err for process in [first, second])


def test_a_command_is_traced_from_its_exec(module):
    expected = {"execve": 1, "getppid": 1, "exit_group": 1}
    assert counts(follow(module, "'syscall:*'", "bare_subject")) == expected
    timed = follow(module, "'syscall:*' --latency", "bare_subject")
    assert counts(timed) == {"execve": 1, "getppid": 1} and "unpaired" not in losses(timed)
    assert "no such command on PATH" in refusal(module, "syscall:read -- no_such_command")
    assert "Permission denied" in refusal(module, "syscall:read -- /etc/passwd")


def test_touch_keeps_a_probe_and_a_write_makes_it_stale(module):
    module.run(f"cp {SUBJECT} /tmp/touched")
    add(module, "handle --binary /tmp/touched")
    running = Subject(module, "exec /tmp/touched")
    module.run("touch /tmp/touched; /tmp/touched work 5; touch -d yesterday /tmp/touched; sleep 1")
    calls = 5 + running.do("work", 7)
    probe = module.report("handle")
    assert (probe["state"], counts(probe)) == ("active", {(): calls})

    running.process.kill()
    running.process.wait()
    listed = module.oractl("list", "handle", "--binary", SUBJECT, "--format", "json")
    address = int(json.loads(listed.out)["probes"][0]["address"], 16)
    module.run(f"printf '\\364' | dd of=/tmp/touched bs=1 seek={address} conv=notrunc")
    probe = module.report("handle")
    module.run("rm /tmp/touched")
    assert probe["state"] == "stale" and "changed in place" in probe["reason"]
