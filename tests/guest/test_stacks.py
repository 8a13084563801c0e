# SPDX-License-Identifier: GPL-2.0
"""Stacks as keys, oractl profile and oractl offcpu, against programs whose stacks are known."""

import json
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import probing
from harness.guest import Guest
from harness.module import Module
from probing import add, add_all, counts, refusal, reports

SUBJECT = "/opt/oratrace/bin/stack_subject"
PARTS = ["seventy", "twenty", "ten"]
CONTENTION = Path(__file__).parent.parent / "workloads" / "Contention.java"
# It makes new spaces faster than the module can note their mappings.
MAPPER = """
import mmap, time
kept = []
while True:
    kept.append(mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_EXEC))
    if len(kept) == 3000:
        print("ready")
    if len(kept) > 3000:
        time.sleep(0.001)
"""

pytestmark = pytest.mark.aslr


def parse_folded(text):
    stacks = Counter()
    for line in text.splitlines():
        frames, weight = line.rsplit(" ", 1)
        stacks[tuple(frame.removesuffix("_[k]").removesuffix("_[j]")
                     for frame in frames.split(";"))] += int(weight)
    return stacks


def folded(module, command, words):
    result = module.run(f"oractl {command} --plain --format folded {words}", timeout=300)
    return parse_folded(result.out), result.err


def during(module, command, words, work):
    run = module.spawn(f"exec oractl {command} --plain --format folded {words}")
    run.expect("is attached", stderr=True)
    work()
    return parse_folded(run.interrupt(timeout=300).out)


def weight(stacks, *frames):
    return sum(value for stack, value in stacks.items() if set(frames) <= set(stack))


def start(module, words):
    process = module.spawn(f"exec {SUBJECT} {words}")
    process.expect("ready", stderr=True)
    return process


def times_in(said):
    return list(map(int, said.split("took")[1].split()[:3]))


def assert_split(stacks, took, leaf):
    whole = [weight(stacks, "main", "split", part, leaf) for part in PARTS]
    assert sum(whole) >= 0.99 * weight(stacks, leaf) > 0
    for measured, true in zip(whole, took):
        assert measured / sum(whole) == pytest.approx(true / sum(took), abs=0.03)
    return sum(whole)


def test_stacks_as_keys_outlive_their_process(module):
    add_all(module, f"--binary {SUBJECT}", marks="mark --by ustack",
            returns="second --latency", timed="first --latency --by ustack")
    add_all(module, "--where 'comm == \"stack_subject\"'", calls="syscall:getppid --by ustack",
            kernel="kernel:__x64_sys_getppid --by kstack", exits="syscall:exit_group --by ustack")
    module.run(f"{SUBJECT} call 200; {SUBJECT} call 600")
    probes = reports(module)

    marks = counts(probes["marks"])
    assert marks.pop("mark <- first <- main") == 2
    assert marks.pop("mark <- first <- second <- main") == 4
    assert marks.pop(f"mark <- {'descend <- ' * 200}main") == 1
    [too_deep] = marks
    assert too_deep.endswith("descend <- [cut]")
    assert counts(probes["timed"]) == {"first <- main": 2, "first <- second <- main": 4}
    assert counts(probes["calls"])["getppid <- mark <- first <- second <- main"] == 4
    [(kernel, calls)] = counts(probes["kernel"]).items()
    assert calls == 8 and "getppid <- " in kernel and "do_syscall_64 <- entry_SYSCALL" in kernel
    exits = counts(probes["exits"])
    assert sum(exits.values()) == 2 and all("exit" in stack.split()[0].lower() for stack in exits)
    assert " <- do_syscall_64 <- " in module.read("/proc/oratrace/histograms")
    assert "mark <- first <- main" in module.oractl("report", "marks").out
    module.oractl("reset")
    module.run(f"{SUBJECT} call 1")
    assert counts(module.report("marks"))["mark <- descend <- main"] == 1


def test_kernel_stacks_pass_return_probes(module):
    add(module, "kernel:rw_verify_area --where 'comm == \"dd\"' --by kstack --name checks")
    command = "dd if=/dev/zero of=/dev/null count=5"
    module.run(command)
    expected = counts(module.report("checks"))
    assert any("rw_verify_area <- vfs_read <- " in stack for stack in expected), expected
    add_all(module, "--latency", reads="kernel:vfs_read", reads_again="kernel:vfs_read",
            writes="kernel:vfs_write")
    module.oractl("reset")
    module.run(command)
    assert counts(module.report("checks")) == expected


def test_stacks_as_keys_need_no_frame_pointers(module):
    bare = f"{SUBJECT}_bare"
    add_all(module, f"--binary {bare}", marks="mark --by ustack", returns="second --latency")
    module.run(f"{bare} call 200; {bare} raise {signal.SIGUSR1.value}")
    marks = counts(module.report("marks"))
    assert marks.pop("mark <- first <- main") == 1
    assert marks.pop("mark <- first <- second <- main") == 2
    assert marks.pop(f"mark <- {'descend <- ' * 200}main") == 1
    [handled] = marks
    assert handled.startswith("mark <- first <- on_signal <- ") and handled.endswith(" <- main")
    calls = module.run(f"oractl trace syscall:getppid --by ustack -- {bare} call 1").out
    assert calls.count("getppid <- mark <- first <- second <- main") == 2


def test_stacks_in_events_and_from_a_container(module):
    events = module.run(f"oractl trace mark --by ustack -- {SUBJECT} call 1").out
    assert events.count("mark <- first <- second <- main") == 2
    assert "cannot be tested" in refusal(module, "timer:9 --where 'ustack == \"x\"'")
    add(module, "syscall:getppid --where 'comm == \"hidden\"' --by ustack --name inside")
    container = module.spawn(
        "exec unshare --mount --pid --fork sh -c 'mount -t tmpfs none /mnt; "
        f"cp {SUBJECT} /mnt/hidden; /mnt/hidden call 1; echo ended; exec sleep 1000'")
    container.expect("ended")
    assert counts(module.report("inside"))["getppid <- mark <- first <- main"] == 1


@pytest.mark.exhaustive
def test_stacks_as_keys_of_io_usdt_and_tracepoints(module, disks):
    module.run("modprobe null_blk nr_devices=1 irqmode=2 completion_nsec=1000000")
    add(module, "blockio --by ustack,kstack")
    add(module, "tracepoint:sched_process_exit --where 'comm == \"dd\"' --by kstack --name exits")
    add(module, f"usdt:subject:item --binary {probing.SUBJECT} --by ustack --name items")
    module.run("dd if=/dev/zero of=/dev/nullb0 bs=8k count=9 oflag=direct")
    probing.Subject(module).do("usdt", 5)
    [((_, _, user, kernel), writes)] = counts(module.report("blockio")).items()
    assert writes == 9 and "write <- " in user and "<- vfs_write <-" in kernel
    [(stack, exits)] = counts(module.report("exits")).items()
    assert exits == 1 and "do_exit <- " in stack
    items = counts(module.report("items"))
    assert sum(items.values()) == 5 and all(stack.endswith("main") for stack in items), items


def test_split_on_cpu(kernel, build):
    """In a guest whose clock counts instructions, so that a busy host cannot shift samples."""
    with Guest(kernel, build[0], "icount", cpus=1) as guest:
        module = Module(guest)
        module.load("cpu_budget=5")
        for program in (SUBJECT, f"{SUBJECT}_bare"):
            stacks, said = folded(module, "profile", f"--frequency 997 -- {program} spin 12")
            samples = assert_split(stacks, [70, 20, 10], "burn")
            # The subject's 240 ms of wall time include up to 15 ms in which oractl loads symbols.
            assert 0.9 <= samples / (sum(times_in(said)) * 997 / 1e9) <= 1.01
        guest.check_kernel()


@pytest.mark.exhaustive
def test_running_and_queued_time_add_up_to_the_wall_time(kernel, build):
    with Guest(kernel, build[0], "icount", cpus=1) as guest:
        module = Module(guest)
        module.load()
        subject = start(module, "loop 3")
        module.spawn("while :; do :; done")
        stacks, _ = folded(module, "offcpu",
                           f"--wall --frequency 997 --pid {subject.pid} --duration 2")
        assert sum(stacks.values()) == pytest.approx(2e9, rel=0.05)
        assert weight(stacks, "[run queue]") == pytest.approx(1e9, rel=0.1)
        guest.check_kernel()


@pytest.mark.alone
def test_split_off_cpu_and_wall_time(module):
    stacks, said = folded(module, "offcpu", f"--wall -- {SUBJECT}_bare sleep 20")
    took = times_in(said)
    measured = assert_split(stacks, took, "nap")
    assert measured == pytest.approx(sum(took), rel=0.05)
    assert weight(stacks, "[blocked]", "nap", "do_nanosleep") > 0.8 * measured


def test_threshold_and_histograms(module):
    said = module.run(f"oractl offcpu --min-duration 30ms --histograms -o /tmp/off.json "
                      f"-- {SUBJECT} sleep 20 >&2 && cat /tmp/off.json && rm /tmp/off.json").out
    rows = json.loads(said)["probes"][0]["rows"]
    [longest] = [row for row in rows if "seventy" in row["key"]["ustack"]]
    assert longest["count"] == sum(bucket[2] for bucket in longest["buckets"]) == 20
    assert 30e6 <= longest["min"] <= longest["p50"] <= longest["max"]
    assert sum(row["count"] for row in rows if "<- ten <-" in row["key"]["ustack"]) < 10
    stacks, _ = folded(module, "offcpu", f"--min-duration 1s -- {SUBJECT} sleep 4")
    assert stacks[("[short waits]",)] >= 4 * 45e6 and not weight(stacks, "nap")


def test_threads_that_are_blocked_for_the_whole_run(module):
    threads = 150
    subject = start(module, f"hang {threads}")
    report = json.loads(module.run(
        f"oractl offcpu --pid {subject.pid} --duration 0.3 --format json").out)
    assert report["total"] == pytest.approx((threads + 1) * report["elapsed_ns"], rel=0.05)
    stacks, _ = folded(module, "profile", f"--pid {subject.pid} --once")
    assert len(stacks) == threads + 1
    assert all({"[blocked]", "[clipped]", "hang", "schedule"} <= set(stack) for stack in stacks)
    assert weight(stacks, f"tid={subject.pid}", "main", "start_hanging")
    assert not weight(stacks, "[cut]")


@pytest.mark.exhaustive
def test_blocked_threads_get_the_covered_time_of_a_throttled_run(module):
    start(module, "hang 1")
    module.reload("cpu_budget=1")
    for _ in range(2):
        module.spawn("exec taskset 1 python3 -uSc 'import posix; print(\"ready\")\n"
                     "while True: posix.sched_yield()'").expect("ready")
    run = module.spawn("exec oractl offcpu --inside hang --format json")
    run.expect("throttled", stderr=True)
    # It covers a second period too.
    module.oractl("resume", json.loads(module.oractl("list-probes", "--format", "json").out)[
        "probes"][0]["name"])
    module.run("sleep 1")
    report = json.loads(run.interrupt().out)
    assert report["inside"][0]["total"] == pytest.approx(2 * report["elapsed_ns"], rel=0.1)
    assert report["elapsed_ns"] > 0


@pytest.mark.alone
def test_deep_stacks_parallelism_and_run_queue(module):
    subject = start(module, "loop 150")
    module.run(f"taskset -p 1 {subject.pid}")
    module.spawn("exec taskset 1 sh -c 'while :; do :; done'")
    stacks, _ = folded(module, "offcpu", f"--wall --pid {subject.pid} --duration 2")
    assert {(stack.count("loop"), "main" in stack) for stack in stacks} == {(150, True)}
    assert weight(stacks, "[run queue]") == pytest.approx(1e9, rel=0.3)
    assert sum(stacks.values()) == pytest.approx(2e9, rel=0.25)
    lines = module.run(f"oractl profile --pid {subject.pid} --inside burn --format json 1 2").out
    assert len(lines.splitlines()) == 2
    for report in map(json.loads, lines.splitlines()):
        cpus = {row["where"]: row["cpus"] for row in report["inside"]}
        assert cpus["inside"] == pytest.approx(0.5, abs=0.2) and cpus["elsewhere"] < 0.1
        assert cpus["other processes"] >= 0.3


def test_resets_and_unloading_while_processes_come_and_go(module):
    add_all(module, "--by ustack,kstack", samples="timer:200", spells="offcpu:0")
    storm = module.spawn("mkdir /tmp/passing && mount -t tmpfs none /tmp/passing && "
                         f"cp {SUBJECT} /tmp/passing && while :; do "
                         "/tmp/passing/stack_subject sleep 1 2>&1; done")
    storm.expect("took")
    module.run("for i in 1 2 3; do oractl reset; done; sleep 0.5")
    assert any("seventy <- split <- main" in user for user, _ in counts(module.report("spells")))
    module.unload()
    storm.kill()
    storm.wait()
    # An address space that the module had kept would keep the file system busy.
    module.run("umount /tmp/passing || { sleep 1; umount /tmp/passing; }; rmdir /tmp/passing")


@pytest.mark.exhaustive
def test_killed_while_spaces_wait_to_be_noted(module):
    mapper = module.spawn("exec python3 -u -")
    mapper.write(MAPPER)
    mapper.close_stdin()
    mapper.expect("ready")
    for _ in range(3):
        mapper.kill(signal.SIGSTOP)
        command = module.spawn(f"exec oractl offcpu --pid {mapper.pid} 2>&1")
        command.expect("attached")
        mapper.kill(signal.SIGCONT)
        module.run(f"sleep 0.3; kill -STOP {command.pid}; sleep 0.3")
        command.kill()
        assert command.wait().code == -signal.SIGKILL
        module.check_kernel()


def test_intervals_go_on_when_old_stacks_are_dropped(module):
    module.reload("cpu_budget=100 memory_limit=2")
    subject = start(module, "loop 3")
    lines = module.run(f"oractl profile --pid {subject.pid} --format json 0.5 3").out.splitlines()
    assert len(lines) == 3
    for report in map(json.loads, lines):
        totals = {row["name"]: row["total"] for row in report["functions"]}
        assert 0 < totals["main"] == report["total"] <= report["elapsed_ns"] * 99 / 1e9 + 5


@pytest.mark.alone
def test_by_wait_event_and_sql(module, oracle):
    orcl = oracle.start("19c", servers=2)
    orcl.resume(tick=10)
    orcl.run("hold", server=0, event="log file sync")
    orcl.run("cpu", server=1, count=0, sqls=1)
    stacks, _ = folded(module, "offcpu", "--wall --by event,sql --duration 1")
    sql = orcl.command("truth")["statements"][0]["sql_id"]
    assert weight(stacks, "orcl", "log file sync", "[blocked]") == pytest.approx(1e9, rel=0.2)
    assert weight(stacks, "orcl", "not waiting", sql, "[on CPU]", "qertbFetch") > 0.3e9
    oracle.start("23ai", sid="other")
    assert "need --instance" in module.run("oractl profile --by sql", check=False).err


@pytest.mark.alone
def test_postgresql(module, postgres):
    words = "--frequency 499 --where 'comm == \"postgres\"'"
    postgres.pgbench("-t 5")
    stacks = during(module, "profile", words, lambda: postgres.pgbench("-T 3"))
    backend = weight(stacks, "postgres") - weight(stacks, "do_exit") - sum(
        weight(stacks, role) for role in ("AuxiliaryProcessMain", "kernel_clone"))
    print(f"{weight(stacks, 'PostgresMain')} of {backend} samples reach PostgresMain")
    assert weight(stacks, "PostgresMain") >= 0.95 * backend > 100

    postgres.sql("CREATE TABLE notes (tags int[]); CREATE INDEX ON notes USING gin (tags) "
                 "WITH (gin_pending_list_limit = 64);")
    stacks = during(module, "profile", words, lambda: postgres.sql(
        "INSERT INTO notes SELECT ARRAY[n, n * 7, n * 13] FROM generate_series(1, 5000) n;"))
    executor = weight(stacks, "PostgresMain", "standard_ExecutorRun")
    assert weight(stacks, "ExecInsertIndexTuples", "gininsert", "ginInsertCleanup") > executor / 4


@pytest.mark.exhaustive
def test_postgresql_stacks_as_keys(module, postgres):
    add(module, f"standard_ExecutorRun --binary {postgres.binary} --by ustack --name runs")
    add(module, "kernel:__x64_sys_sendto --where 'comm == \"postgres\"' --by ustack --name sends")
    postgres.pgbench("-S -t 200")
    for name, share in (("runs", 1), ("sends", 0.95)):
        stacks = counts(module.report(name))
        whole = sum(count for stack, count in stacks.items()
                    if "<- PostgresMain <-" in stack and not stack.endswith("[cut]"))
        assert whole >= 200 and whole >= share * sum(
            count for stack, count in stacks.items() if "AutoVac" not in stack), stacks


@pytest.mark.exhaustive
def test_java_with_a_contended_lock(module, tmp_path):
    subprocess.run(["javac", "-d", tmp_path, CONTENTION], check=True)
    module.put("/tmp/Contention.class", (tmp_path / "Contention.class").read_bytes())
    java = module.spawn("exec java -XX:+UseSerialGC -XX:+PreserveFramePointer -Xcomp "
                        "-XX:TieredStopAtLevel=1 -XX:-Inline -XX:CompileCommand=quiet "
                        "'-XX:CompileCommand=compileonly,Contention::*' -cp /tmp Contention")
    java.expect("ready", timeout=300)
    module.run("sleep 3")
    stacks, _ = folded(module, "offcpu", f"--wall --pid {java.pid} --duration 3")

    def inside(thread, state, method):
        return sum(value for stack, value in stacks.items() if {thread, state} <= set(stack)
                   and any(f"Contention.{method}" in frame for frame in stack))

    assert inside("clerk", "[blocked]", "post") > weight(stacks, "clerk", "[blocked]") / 2
    assert inside("auditor", "[on CPU]", "audit") > weight(stacks, "auditor", "[on CPU]") / 2
    report = json.loads(module.run(f"oractl profile --pid {java.pid} --inside Contention.audit "
                                   "--duration 3 --format json").out)
    cpus = {row["where"]: row["cpus"] for row in report["inside"]}
    assert cpus["inside"] > cpus["elsewhere"]

    add(module, f"syscall:write --pid {java.pid} --where 'contains(str(arg1, arg2), \"overdue\")' "
        "--by ustack --name written")
    module.run("sleep 3")
    writers = counts(module.report("written"))
    assert writers and all("Contention.complain" in stack for stack in writers), writers
