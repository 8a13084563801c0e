# SPDX-License-Identifier: GPL-2.0
"""An instance is identified by its SID, binary and user."""

import json

import pytest

from following import Follower, events_in
from probing import add, counts

COMMIT = "log file sync"


def get_waits(module, name="waits"):
    """Returns (instance, event id, event name, count) of the rows that are not idle, sorted."""
    return sorted((*row["key"].values(), row["count"]) for row in module.report(name)["rows"])


def get_expected_waits(instance, name=None):
    return [(name or instance.sid, row["event_id"], event, row["count"])
            for event, row in instance.events().items()]


def test_two_versions_under_one_sid_have_their_own_event_names(module, oracle):
    old, new = oracle.start("19c", sid="CDB"), oracle.start("23ai", sid="CDB")
    other = oracle.start("19c", sid="other")
    add(module, "waits")
    add(module, "waits --name selected --instance cdb")
    add(module, "waits --name filtered --where 'instance == \"CDB\"'")
    follower = Follower(module, "trace waits --format json")
    old.run("wait", count=3, event=COMMIT, us=10)
    new.run("wait", count=4, event=COMMIT, us=10)
    new.run("wait", count=5, event=445, us=10)  # idle in 19c only
    other.run("wait", count=6, event=COMMIT, us=10)

    expected = sorted(get_expected_waits(old) + get_expected_waits(new))
    assert get_waits(module, "selected") == get_waits(module, "filtered") == expected
    expected += get_expected_waits(other)
    assert get_waits(module) == expected
    events, _ = events_in(follower.end())
    assert sorted((event["instance"], event["event_id"], event["event"]) for event in events) == [
        row[:3] for row in expected for _ in range(row[3])]
    histograms = module.read("/proc/oratrace/histograms")
    metrics = module.oractl("report", "waits", "--format", "prometheus").out
    for sid, event_id, event, count in expected:
        assert f'"{sid}" event_id={event_id} event="{event}"\n    count {count},' in histograms
        assert f'instance="{sid}",event_id="{event_id}",event="{event}"}} {count}\n' in metrics


def test_later_instances_are_named_or_reported_as_not_covered(module, oracle):
    moved = oracle.start("19c", sid="moved")
    oracle.start("23ai", sid="crm", home="/opt/oratrace/homes/23ai-copy")  # on overlayfs
    add(module, "waits")
    add(module, "waits --name selected --instance moved")
    moved.run("wait", count=2, event=COMMIT, us=10)
    expected = get_expected_waits(moved)
    moved.stop()
    for version, sid, home in (("23ai", "moved", "/opt/oratrace/homes/23ai-copy"),
                               ("19c", "dev", None)):
        instance = oracle.start(version, sid=sid, home=home)
        instance.run("wait", count=3, event=COMMIT, us=10)
        expected += get_expected_waits(instance)
        instance.stop()

    assert module.read("/proc/oratrace/histograms").count(f'event="{COMMIT}"') == 4
    assert get_waits(module) == sorted(expected)
    assert "uncovered" not in module.report("waits")

    oracle.start("12.1", sid="late")
    assert module.report("waits")["uncovered"] == "late"
    assert "not covered: late" in module.oractl("report", "waits").out
    assert "uncovered" not in module.report("selected")


def test_an_asm_server_belongs_to_asm(module, oracle):
    asm = oracle.start("19c", sid="+ASM1_asmb_orcl1")
    add(module, "waits")
    asm.run("wait", count=3, event=COMMIT, us=10)
    assert get_waits(module) == get_expected_waits(asm, "+ASM1")


@pytest.mark.parametrize("has_oratab", [False, True])
def test_another_user_cannot_add_rows_to_an_instance(module, oracle, has_oratab):
    try:
        if has_oratab:
            module.run("install -o daemon -g daemon /dev/null /etc/oratab")
        orcl = oracle.start("19c", user="daemon" if has_oratab else None)
        early = oracle.start("19c", user="nobody")
        add(module, "kskthewt --by instance")
        add(module, "kskthewt --by instance --name selected --instance orcl")
        invented = oracle.start("19c", sid="invented", user="nobody")
        for count, instance in enumerate((orcl, early, invented), 1):
            instance.run("wait", count=count, event=COMMIT, us=10)
        threads = json.loads(module.run("oractl threads --state all --instance orcl --by pid "
                                        "--duration 0.2 --format json").out)
    finally:
        module.run("rm -f /etc/oratab")

    assert counts(module.report("selected")) == {"orcl": 1}
    assert counts(module.report("kskthewt")) == {
        "orcl": 1, "orcl (uid 65534)": 2, "invented (uid 65534)": 3}
    assert {row["key"]["pid"] for row in threads["rows"]} == {
        process["pid"] for process in orcl.processes}


def test_a_session_layout_is_not_applied_to_another_binary(module, oracle):
    old = oracle.start("19c", cache=0, tick=10)
    add(module, "syscall:pread64 --name reads --by sid --instance orcl")
    new = oracle.start("12.1", cache=0)
    for instance in (old, new):
        instance.run("sequential", count=5)
    probe = module.report("reads")
    assert counts(probe) == {("orcl", sid): row["count"]
                             for sid, row in old.breakdown("pread", "sid").items()}
    assert probe["uncovered"] == "orcl"


@pytest.mark.parametrize("commands", [
    ["threads", "waits", "trace"],
    pytest.param(["lio", "blocks", "io", "waits --explain", "profile", "offcpu"],
                 marks=pytest.mark.exhaustive)], ids=["common", "other"])
def test_an_unknown_instance_is_an_error(module, oracle, commands):
    oracle.start("19c")
    for command in commands:
        result = module.run(f"oractl {command} --instance nope --duration 1", check=False)
        assert result.code == 1, command
        assert "no instance nope is running here; these are: orcl" in result.err
