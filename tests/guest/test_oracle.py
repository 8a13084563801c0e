# SPDX-License-Identifier: GPL-2.0
"""add-probe waits, kcbzvb and lio, against the stand-in's own account of what it did."""

import csv
import re

import pytest

from harness.guest import Guest
from harness.module import Module
from probing import add, counts, losses, refusal, reports, rows
from standin import KNOWN_VERSIONS, Oracle, percentile

SEQUENTIAL = "db file sequential read"
WRAP_US = 1 << 32


def attach_while_ticking(module, instances, *probes):
    """A session layout is only believed after live waits have confirmed it."""
    for instance in instances:
        instance.resume(tick=10)
    said = [add(module, words) for words in probes]
    for instance in instances:
        instance.pause()
        instance.zero()
    module.oractl("reset")
    return said


def waits_of(probe, sid):
    return {row["key"]["event"]: row for row in probe["rows"] if row["key"]["instance"] == sid}


def assert_waits_equal_truth(probe, instance):
    measured, truth = waits_of(probe, instance.sid), instance.events()
    assert truth and measured.keys() == truth.keys()
    for name, true in truth.items():
        row = measured[name]
        assert (row["key"]["event_id"], row["count"]) == (true["event_id"], true["count"])
        assert [row["sum"], row["min"], row["max"]] == [
            true[field] * 1000 for field in ("sum_us", "min_us", "max_us")]
        for percent in (50, 99):
            assert row[f"p{percent}"] == pytest.approx(percentile(true, percent) * 1000, rel=0.04)
        for low, high, count in row["buckets"]:
            assert count == sum(times for us, times in true["times_us"] if low <= us * 1000 < high)


def assert_blocks_equal_truth(probe, instance):
    measured = {file: (row["reads"], row["distinct"])
                for (sid, file), row in rows(probe).items() if sid == instance.sid}
    truth = instance.breakdown("kcbzvb", "file")
    assert truth and measured == {file: (row["count"], row["distinct"])
                                  for file, row in truth.items()}


def report_with_idle(module, name="waits"):
    return module.report(name, "--idle")


def test_the_main_job_with_two_instances_in_a_home_beside_a_second_home(module, oracle):
    instances = [oracle.start("19c", sid="orcl", servers=2), oracle.start("19c", sid="sales_eu"),
                 oracle.start("11.2", sid="+ASM")]
    assert add(module, "kcbzvb").count("kcbzvb+0") == 2
    add(module, "waits")
    instances[0].connect(1)
    for seed, instance in enumerate(instances, 1):
        instance.run("mixed", count=60, seed=seed)
    instances[0].spin("blocks", 3000, blocks=2, file=7)

    blocks, waits = module.report("kcbzvb"), report_with_idle(module)
    assert (blocks["state"], losses(blocks), losses(waits)) == ("active", {}, {})
    assert blocks["hits"] == blocks["reads"] == sum(row["reads"] for row in blocks["rows"])
    for instance in instances:
        assert_blocks_equal_truth(blocks, instance)
        assert_waits_equal_truth(waits, instance)

    listed = csv.DictReader(module.oractl("report", "kcbzvb", "--blocks", "--format", "csv")
                            .out.splitlines())
    assert {(int(row["file"]), int(row["block"])): int(row["reads"])
            for row in listed if row["instance"] == "orcl"} == {
        key: row["count"] for key, row in instances[0].breakdown("kcbzvb", "file", "rdba").items()}

    text = module.read("/proc/oratrace/histograms")
    assert f"{blocks['reads']} reads of {blocks['distinct']} distinct blocks" in text
    count = instances[0].events()[SEQUENTIAL]["count"]
    assert f'instance="orcl" event_id=179 event="{SEQUENTIAL}"\n    count {count},' in text


def test_every_known_version_gets_one_trap_and_its_session_fields(module, oracle):
    instances = [oracle.start(version, sid=f"v{number}", servers=2)
                 for number, version in enumerate(KNOWN_VERSIONS)]
    attach_while_ticking(module, instances, "waits", "waits --name who --by sid,user,sql_hash",
                         "lio", "kcbzvb --name reader --by sql_hash")
    for instance in instances:
        instance.run("mixed", count=40)
        instance.run("wait", count=3, us=0)
        instance.run("wait", count=3, us=700, nested=20, stray=1)

    waits, who, others = report_with_idle(module), report_with_idle(module, "who"), reports(module)
    assert waits["hits"] == sum(row["count"] for row in waits["rows"])
    assert [losses(probe) for probe in others.values()] == [{}] * 4
    for instance in instances:
        assert_waits_equal_truth(waits, instance)

        def of_instance(probe):
            return {key[1:]: count for key, count in counts(probe).items()
                    if key[0] == instance.sid}

        truth = instance.breakdown("kskthewt", "event_id", "sid", "user", "sql_hash")
        assert {(key[0], *key[2:]): count for key, count in of_instance(who).items()} == {
            key: row["count"] for key, row in truth.items()}
        assert of_instance(others["lio"]) == {
            (kind, *key): row["count"]
            for kind, call in (("consistent", "kcbgtcr"), ("current", "kcbgcur"))
            for key, row in instance.breakdown(call, "tablespace", "object").items()}
        assert of_instance(others["reader"]) == {
            (key,): row["count"] for key, row in instance.breakdown("kcbzvb", "sql_hash").items()}


def test_filters_on_the_session_and_the_wait(module, oracle):
    orcl = oracle.start("19c", servers=2)
    server = orcl.servers[1]
    attach_while_ticking(
        module, [orcl],
        f"waits --by sql_id,serial --where 'sid == {server['sid']} && event == \"{SEQUENTIAL}\"'",
        "waits --name files --by p1,object --where 'event_id == 179 && p3 == 1'",
        "waits --name slow --where 'wait_time >= 2s'",
        "syscall:pread64 --name preads --by sid")
    orcl.run("sequential", count=30)
    orcl.run("wait", count=2, us=1_999_999)
    orcl.run("wait", count=3, us=2_000_000)

    ids = {statement["sql_hash"]: statement["sql_id"] for statement in orcl.truth()["statements"]}
    probes = reports(module)
    assert counts(probes["waits"]) == {
        ("orcl", 179, SEQUENTIAL, ids[sql_hash], server["serial"]): row["count"]
        for (sid, event, sql_hash), row
        in orcl.breakdown("kskthewt", "sid", "event_id", "sql_hash").items()
        if sid == server["sid"] and event == 179}
    assert {key[3:]: count for key, count in counts(probes["files"]).items()} == {
        key: row["count"] for key, row in orcl.breakdown("kcbzvb", "file", "object").items()}
    assert list(counts(probes["slow"]).values()) == [6]
    assert counts(probes["preads"]) == {
        ("orcl", sid): row["count"] for sid, row in orcl.breakdown("pread", "sid").items()}


def test_a_null_session_brings_the_second_trap_back(module, oracle):
    orcl = oracle.start("19c")
    attach_while_ticking(module, [orcl], "waits")
    orcl.run("wait", count=20, us=100)
    assert report_with_idle(module)["hits"] == 20

    orcl.run("wait", count=1, us=200, null_session=1)
    module.run("while grep -q 'not armed' /proc/oratrace/probes; do sleep 0.05; done", timeout=20)
    orcl.run("wait", count=10, us=300, null_session=1)
    orcl.run("wait", count=10, us=400)
    probe = report_with_idle(module)
    [row] = probe["rows"]
    assert losses(probe) == {"unpaired": 1}
    assert (row["count"], row["sum"]) == (40, (20 * 100 + 10 * 300 + 10 * 400) * 1000)
    assert probe["hits"] == 21 + 2 * 20


@pytest.mark.exhaustive
def test_an_unknown_version_shows_only_what_is_checked(module, oracle):
    new, alien = oracle.start("unknown", sid="new"), oracle.start("alien", sid="alien")
    old = oracle.start("12.1", sid="old")
    attach_while_ticking(module, [new, alien, old], "kcbzvb", "waits", "lio")
    for instance in (new, alien, old):
        instance.run("mixed", count=30)

    blocks, waits, gets = module.report("kcbzvb"), report_with_idle(module), module.report("lio")
    assert_blocks_equal_truth(blocks, old)
    assert_waits_equal_truth(waits, old)
    assert_waits_equal_truth(waits, new)
    for probe, shown in ((blocks, {"old"}), (gets, {"old"}), (waits, {"old", "new"})):
        assert {row["key"]["instance"] for row in probe["rows"]} == shown
    unverified = {instance.sid: instance.truth()["calls"]["kcbzvb"] for instance in (new, alien)}
    assert {row["key"]["instance"]: row["count"]
            for row in blocks["unverified"]["rows"]} == unverified
    assert losses(blocks) == {"mismatch": sum(unverified.values())}
    for text in (module.oractl("report", "kcbzvb").out, module.read("/proc/oratrace/histograms")):
        assert "Hits alone: in these calls the arguments were not where" in text

    new.resume(tick=10)
    said = refusal(module, "waits --name who --by sid --instance new")
    assert re.search("sid is not available: no known session layout.*oractl layout", said, re.S)


def test_a_site_describes_a_new_version_and_a_wrong_profile_is_refused(module, oracle):
    new = oracle.start("unknown", sid="new", servers=2)
    profile = (f"[profile]\r\nhome = {new.home}/\r\n\r\n"
               "[kcbzvb]\r\n  file = ecx\r\n  rdba = esi\r\n  check = u32(rdx + 4) == rdba\r\n"
               "  by = file\r\n  blocks = rdba\r\n"
               "[Session]\r\npointer = ksupga_+56\r\nksusenum = 912\r\nksuseopc = 4410\r\n"
               "ksuudlna = 4424\r\nksusetim = ")
    module.run("mkdir -p /etc/oratrace/profiles")
    try:
        module.put("/etc/oratrace/profiles/new.ini", profile + "4428")
        new.resume(tick=10)
        said = refusal(module, "waits --by sid")
        assert "new.ini is not used: it disagrees with live waits" in said

        module.put("/etc/oratrace/profiles/new.ini", profile + "4424")
        attach_while_ticking(module, [new], "kcbzvb", "waits --by sid")
    finally:
        module.run("rm -r /etc/oratrace")
    new.run("sequential", count=30)
    assert_blocks_equal_truth(module.report("kcbzvb"), new)
    assert {key[3]: count for key, count in counts(module.report("waits")).items()} == {
        sid: row["count"] for sid, row in new.breakdown("kskthewt", "sid").items()}


@pytest.mark.exhaustive
def test_threads_500_processes_and_a_wait_under_way(module, oracle):
    threaded = oracle.start("19c", sid="threads", threaded=1, servers=4)
    many = oracle.start("19c", sid="many")
    many.connect(250, fork=True)
    many.run("hold", event="enq: TX - row lock contention", us=5000, server=0)
    attach_while_ticking(module, [threaded], "waits", "kcbzvb")
    many.connect(250, fork=True)
    many.finish()
    many.run("sequential", count=2)
    threaded.run("mixed", count=30)

    waits, blocks = report_with_idle(module), module.report("kcbzvb")
    assert losses(waits) == losses(blocks) == {}
    assert waits_of(waits, "many")["enq: TX - row lock contention"]["sum"] == 5_000_000
    for instance in (many, threaded):
        assert_waits_equal_truth(waits, instance)
        assert_blocks_equal_truth(blocks, instance)


def test_oracle_home_serves_until_an_instance_starts_and_idle_events_are_hidden(module, oracle):
    assert "ORACLE_HOME is not set" in refusal(module, "waits")
    home = oracle.install("23ai")
    module.run(f"chmod 6751 {home}/bin/oracle; ORACLE_HOME={home} oractl add-probe waits")
    free = oracle.start("23ai", sid="FREE", prefix="db", user="nobody")
    free.run("wait", count=2, event="SQL*Net message from client", us=90)
    free.run("wait", count=3, event="log file sync", us=80)

    assert list(waits_of(module.report("waits"), "FREE")) == ["log file sync"]
    assert_waits_equal_truth(report_with_idle(module), free)
    text = module.read("/proc/oratrace/histograms")
    assert 'event="log file sync"' in text and "1 idle rows are not shown" in text


def breakpoints_in(module, instance):
    """Whether its first server has one in kcbzvb."""
    address = int(module.run(f"nm {instance.binary} | grep -w kcbzvb").out.split()[0], 16)
    return module.run(f"dd if=/proc/{instance.servers[0]['pid']}/mem bs=1 skip={address} count=1 "
                      "status=none | od -An -tx1").out.split() == ["cc"]


def test_one_instance_alone_and_the_other_is_rid_of_the_breakpoint(module, oracle):
    wanted, other = oracle.start("19c", sid="PROD"), oracle.start("19c", sid="test")
    assert "these are: PROD, test" in refusal(module, "kcbzvb --instance dev")
    add(module, "kcbzvb --instance prod")
    for instance in (wanted, other):
        instance.run("sequential", count=20)

    probe = module.report("kcbzvb")
    assert_blocks_equal_truth(probe, wanted)
    assert probe["hits"] == wanted.truth()["calls"]["kcbzvb"]
    assert breakpoints_in(module, wanted) and not breakpoints_in(module, other)


def test_a_relink_makes_the_probe_stale_and_a_new_one_covers_both_files(module, oracle):
    before = oracle.start("19c", sid="before")
    add(module, "kcbzvb --name early")
    oracle.install("19c")
    after = oracle.start("19c", sid="after")
    add(module, "kcbzvb")
    for instance in (before, after):
        instance.run("sequential", count=20)

    early, late = module.report("early"), module.report("kcbzvb")
    assert (early["state"], late["state"]) == ("stale", "active")
    assert {key[0] for key in rows(early)} == {"before"}
    for instance in (before, after):
        assert_blocks_equal_truth(late, instance)


@pytest.mark.exhaustive
def test_a_wait_of_over_71_minutes_is_not_shown_as_a_short_one(kernel, build):
    """In a guest whose clock skips ahead while it is idle."""
    with Guest(kernel, build[0], "icount") as guest:
        module, oracle = Module(guest), Oracle(guest)
        module.load()
        orcl = oracle.start("19c", servers=2)
        add(module, "waits --name two_traps")
        attach_while_ticking(module, [orcl], "waits")
        orcl.run("wait", count=1, event="latch free", us=5)
        orcl.run("wait", count=1, sleep=WRAP_US + 30_000_000, server=0)
        orcl.run("wait", count=1, event="latch free", us=5)

        truth = orcl.events()["log file sync"]
        assert truth["max_us"] > WRAP_US
        for name, traps in (("waits", 1), ("two_traps", 2)):
            probe = module.report(name)
            assert probe["hits"] == 5 * traps
            assert waits_of(probe, "orcl")["log file sync"]["sum"] == truth["sum_us"] * 1000
        guest.check_kernel()


@pytest.mark.exhaustive
def test_a_wrapped_wait_that_began_before_the_probe_is_restored_or_lost(kernel, build):
    with Guest(kernel, build[0], "icount") as guest:
        module, oracle = Module(guest), Oracle(guest)
        module.load()
        old = oracle.start("19c", sid="old", nowhere=1)
        guest.run("sleep 1000", timeout=1200)
        young = oracle.start("19c", sid="young", nowhere=1)
        for instance in (old, young):
            instance.run("wait", count=1, sleep=WRAP_US + 200_000_000, background=1)
        guest.run("sleep 4200; oractl add-probe waits; sleep 400", timeout=5000)

        probe = module.report("waits")
        assert young.events()["log file sync"]["sum_us"] > WRAP_US
        assert_waits_equal_truth(probe, young)
        assert waits_of(probe, "old") == {} and losses(probe) == {"wrapped": 1}
        guest.check_kernel()
