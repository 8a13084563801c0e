# SPDX-License-Identifier: GPL-2.0
"""What oractl record takes from the module, against the workloads' own counts."""

import collections
import json
import re
import time

import pytest

from mix import BY
from probing import SUBJECT, Subject, add
from traces import breakpoints, set_parameter

WAITS = "SELECT key, count FROM histograms WHERE probe = 'waits'"
MOVABLE_CLOCK = ("LD_PRELOAD=/usr/lib/x86_64-linux-gnu/faketime/libfaketimeMT.so.1 "
                 "FAKETIME_TIMESTAMP_FILE=/tmp/clock FAKETIME_NO_CACHE=1")


def true_waits(*instances):
    return {f"instance={instance.sid}, event_id={row['event_id']}, event={event}": row["count"]
            for instance in instances for event, row in instance.events().items()}


def probe_names(module):
    return module.run("grep -o '^record[.a-z0-9]*' /proc/oratrace/probes", check=False).out.split()


@pytest.fixture
def disk(disks):
    disks.run("modprobe null_blk nr_devices=1")
    return "nullb0"


def read_blocks(guest, disk, count):
    guest.run(f"dd if=/dev/{disk} of=/dev/null iflag=direct bs=4k count={count}")


def test_it_records_what_happens_and_survives_a_module_reload(module, oracle, recorder, disk):
    reads = ("SELECT sum(count) FROM histograms "
             f"WHERE probe = 'blockio' AND key = 'device={disk}, op=read'")
    recorder.start("--frequency 19", attached=["blockio", "stacks"])
    orcl = oracle.start("19c")
    orcl.run("cpu", count=0)
    recorder.expect("record.waits is attached")
    orcl.finish()
    orcl.zero()
    orcl.run("wait", count=30, events=3, us=100, us_max=90000)
    add(module, "blockio --notify 1ns --name slow")
    read_blocks(module, disk, 40)
    recorder.wait_for(reads, 40)
    recorder.wait_for("SELECT count(*) FROM notices WHERE kind = 'slow' AND latency_ns")
    module.oractl("del-probe", "slow")
    recorder.wait_for("SELECT sum(count) FROM histograms WHERE probe = 'waits'", 30)

    module.unload()
    recorder.expect("the module was unloaded")
    assert breakpoints(module, orcl.servers[0]["pid"]) == 0
    read_blocks(module, disk, 1000)
    recorder.wait_for("SELECT count(*) FROM coverage WHERE sampler = 'proc'")
    module.load()
    recorder.expect("record.waits is attached")
    orcl.run("wait", count=5, events=3, us=250)
    read_blocks(module, disk, 2)
    recorder.stop()

    assert probe_names(module) == []
    assert recorder.totals(WAITS) == true_waits(orcl)
    assert recorder.total("SELECT sum(sum) FROM histograms WHERE probe = 'waits'") == 1000 * sum(
        row["sum_us"] for row in orcl.events().values())
    assert recorder.total(reads) == 42
    assert recorder.total(f"""SELECT sum(samples) FROM stacks WHERE pid = {orcl.servers[0]['pid']}
                              AND stack LIKE 'oracle_*_or%;%main;%qertbFetch%'""")
    assert len(recorder.spans()) == 1
    assert recorder.notices("unloaded") and recorder.notices("added")


@pytest.mark.exhaustive
def test_a_kill_keeps_the_histograms_that_are_five_seconds_old(module, recorder, disk):
    recorder.start("--probes blockio", attached=["blockio"])
    read_blocks(module, disk, 40)
    module.run(f"sleep 5; kill -KILL {recorder.process.pid}")
    recorder.process.wait()
    recorder.check_files()
    assert recorder.total("SELECT sum(count) FROM histograms") == 40
    assert probe_names(module) == []


def test_private_probes_and_their_notices_are_not_recorded(module, recorder):
    recorder.start("--probes added --csv")
    add(module, "syscall:write --where 'contains(str(arg1,arg2), \"passw\")' "
                "--by 'str(arg1,arg2)' --latency --notify 1ns --name secret")
    add(module, "syscall:write --latency --notify 1ns --name shared")
    recorder.expect("secret is not recorded")
    module.run("/bin/echo password=hunter2 >/dev/null")
    recorder.wait_for("SELECT count(*) FROM histograms WHERE probe = 'shared'")
    recorder.wait_for("SELECT count(*) FROM notices WHERE probe = 'shared' AND kind = 'slow'")
    assert "hunter2" in module.oractl("report", "secret").out
    module.oractl("del-probe", "secret")
    recorder.stop()
    # Thread samples hold command lines, which anyone can read in /proc.
    stored = str(recorder.rows("""
        SELECT probe || ' ' || ifnull(key, '') FROM series_names
        UNION ALL SELECT text FROM probe_periods JOIN texts ON id = probe
        UNION ALL SELECT ifnull(probe, '') || ' ' || message FROM notices"""))
    stored += module.run(f"cat {recorder.folder}/*.{{histograms,notices}}.csv").out
    assert not re.search("secret|passw|hunter2", stored)


@pytest.mark.exhaustive
def test_periodic_jobs_get_equal_shares(module, recorder):
    names = [f"job_{letter}" for letter in "abcde"]
    for index, name in enumerate(names):
        module.spawn(f"exec periodic_job {name} {200 * index}")
    selection = "--match 'comm=job_?' --by comm"
    recorder.start("--probes stacks", attached=["stacks"])
    threads = module.run(f"oractl threads {selection} --frequency 1 --duration 65 --format json",
                         timeout=180).out
    recorder.stop()
    history = f"oractl history {recorder.folder} --from start {selection} --format"
    stack_counts = collections.Counter()
    for line in module.run(f"{history} folded").out.splitlines():
        stack_counts[line.split(";")[0]] += int(line.split()[-1])
    thread_counts = [{row["key"]["comm"]: row["time_ns"] for row in json.loads(report)["rows"]}
                     for report in [threads, module.run(f"{history} json").out]]
    for counts in [stack_counts, *thread_counts]:
        shares = {name: count / sum(counts.values()) for name, count in counts.items()}
        assert shares == pytest.approx(dict.fromkeys(names, 0.2), abs=0.13)


@pytest.mark.exhaustive
def test_it_follows_oracle_homes_and_lets_go_of_them(module, oracle, recorder):
    orcl = oracle.start("19c")
    recorder.start("--frequency 19", attached=["waits"])
    orcl.run("wait", count=0, sleep=20000)
    other = oracle.start("23ai", sid="other")
    other.run("cpu", count=0)
    recorder.expect("record.waits.2 is attached")
    other.finish()
    other.run("wait", count=7)
    orcl.finish()
    truth = true_waits(orcl, other)
    recorder.wait_for("SELECT count(*) FROM histograms WHERE key LIKE 'instance=other%'")

    orcl.stop()
    other.stop()
    module.run(f"""while grep -q waits /proc/oratrace/probes ||
                         grep -q bin/oracle /proc/{recorder.process.pid}/maps; do sleep 1; done""")
    recorder.stop()
    recorded = recorder.totals(WAITS)
    assert recorded.keys() == truth.keys()
    # Both probes count for a moment while one replaces the other.
    assert all(count <= recorded[key] <= count + 10 for key, count in truth.items())


@pytest.mark.exhaustive
def test_added_probes_count_from_its_start_and_through_resets(module, recorder):
    calls = "SELECT sum(count) FROM histograms WHERE probe = '{}'".format
    subject = Subject(module)
    add(module, f"handle --binary {SUBJECT} --latency --name early")
    subject.do("work", 11)
    recorder.start("--probes private")
    recorder.wait_for("SELECT count(*) FROM probe_periods")
    add(module, f"handle --binary {SUBJECT} --by ustack --name late")
    add(module, f"handle --binary {SUBJECT} --by arg0 --name wide")
    made = subject.do("work", 20)
    recorder.wait_for(calls("late"), made)
    module.oractl("reset")
    made += subject.do("work", 6000)
    recorder.expect("wide is not being recorded")
    recorder.stop()
    assert recorder.total(calls("early")) == recorder.total(calls("late")) == made
    assert recorder.total("SELECT count(*) FROM histograms WHERE key LIKE 'ustack=handle%'")
    assert module.report("early")["hits"] >= 6000


@pytest.mark.exhaustive
def test_its_own_probes_outlast_throttling_and_deletion(module, oracle, recorder):
    orcl = oracle.start("19c")
    recorder.start("--probes waits", attached=["waits"])
    set_parameter(module, "cpu_budget", 1)
    orcl.run("wait", count=0, us=100, quiet=True)
    recorder.wait_for("SELECT sum(paused_ms) FROM probe_periods", 3000)
    orcl.finish()
    set_parameter(module, "cpu_budget", 100)
    recorder.wait_for("SELECT count(*) FROM notices WHERE kind = 'resumed'")
    live = module.report("record.waits")
    recorder.stop()
    assert recorder.notices("throttled")
    history = f"oractl history {recorder.folder} --show histograms"
    [recorded] = json.loads(module.run(f"{history} --format json").out)["probes"]
    assert recorded["paused_ns"] == pytest.approx(live["paused_ns"], rel=0.01)
    assert recorded["hits"] == live["hits"]
    assert "rates are estimates" in module.run(history).out

    recorder.start("--probes blockio", attached=["blockio"])
    module.oractl("del-probe", "record.blockio")
    recorder.expect("its probe was deleted")
    recorder.expect("record.blockio is attached")
    recorder.process.kill()
    recorder.process.wait()
    assert probe_names(module) == []


@pytest.mark.exhaustive
def test_idle_keys_are_retired_after_an_hour(module, oracle, recorder):
    def rows(name):
        return len(module.report(name, "--idle")["rows"])

    orcl = oracle.start("19c")
    module.put("/tmp/clock", "+0\n")
    recorder.start("--probes waits", attached=["waits"], environment=MOVABLE_CLOCK)
    orcl.run("wait", count=600, event=300, events=600, us=100)
    recorder.wait_for("SELECT count(*) FROM probe_periods", 3)
    assert probe_names(module) == ["record.waits"] and rows("record.waits") >= 600

    module.put("/tmp/clock", "+61m\n")
    recorder.expect("record.waits.2 is attached")
    orcl.run("wait", count=7, event=300, us=100)
    assert probe_names(module) == ["record.waits.2"] and rows("record.waits.2") == 1
    recorder.stop()
    assert recorder.total("SELECT sum(count) FROM histograms WHERE probe = 'waits'") == 607


@pytest.mark.exhaustive
def test_endless_new_processes_leave_memory_bounded_and_no_sample_uncounted(module, recorder):
    def kib():
        return int(re.search(r"(\d+) KiB", module.read("/proc/oratrace/probes"))[1])

    set_parameter(module, "memory_limit", 12)
    recorder.start("--probes stacks --frequency 199", attached=["stacks"])
    churn = module.spawn("while :; do stack_subject spin 1 >/dev/null; done")
    sizes = [kib()]
    while sum(now < before - 48 for before, now in zip(sizes, sizes[1:])) < 3:
        assert len(sizes) < 240
        time.sleep(0.5)
        sizes.append(kib())
    churn.kill()
    recorder.stop()
    assert max(sizes) - sizes[0] < 1024
    hits = recorder.total("SELECT sum(hits) FROM probe_periods")
    samples = recorder.totals("""SELECT CASE WHEN stack = '[lost]' THEN stack
                                             WHEN stack LIKE '%;main;%burn%' THEN 'burn' END,
                                 samples FROM stacks""")
    assert hits <= sum(samples.values()) <= hits * 1.02
    assert samples["burn"] and samples.get("[lost]", 0) < hits * 0.05


@pytest.mark.exhaustive
@pytest.mark.parametrize("sampler", ["module", "proc"])
def test_history_finds_the_known_mix(module, mix, recorder, sampler):
    if sampler == "proc":
        module.unload()
    recorder.start()
    recorder.wait_for("SELECT count(*) FROM ticks", 25)
    truth = mix.truth()
    command = f"oractl history {recorder.folder} --from start --by {BY} --format json"
    mix.check(json.loads(module.run(command).out)["rows"], truth)
    recorder.stop()
    mix.check(json.loads(module.run(command).out)["rows"], truth)
    assert {row[0] for row in recorder.rows("SELECT sampler FROM coverage")} == {sampler}
