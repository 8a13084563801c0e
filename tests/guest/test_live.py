# SPDX-License-Identifier: GPL-2.0
"""oractl waits and oractl lio, against the stand-in's truth."""

import collections
import json

import pytest
from commanding import by_keys, true_counts, watch, watch_probe
from harness.waiting import until
from standin import KNOWN_VERSIONS


def true_gets(instance, *fields):
    return {(kind, *key): count
            for kind, call in [("consistent", "kcbgtcr"), ("current", "kcbgcur")]
            for key, count in true_counts(instance, call, *fields).items()}


def of_instance(probe, instance):
    return {"rows": [row for row in probe["rows"] if row["key"]["instance"] == instance.sid]}


def start_ticking(oracle, version, **options):
    """The session layout is checked against live waits, so there must be some."""
    return oracle.start(version, sid=f"db{version[:2]}", tick=20, blocks=32, **options)


@pytest.mark.exhaustive
def test_waits_and_lio_on_every_version(module, oracle):
    instances = [start_ticking(oracle, version, servers=2) for version in KNOWN_VERSIONS]

    def work():
        for instance in instances:
            instance.pause()
            instance.zero()
            instance.run("mixed", count=20)

    waits = watch_probe(module, "waits --by session,sql --where 'sid > 13' --idle", work)
    for instance in instances:
        assert by_keys(of_instance(waits, instance), "event_id", "sid", "user", "sql_hash") == \
            true_counts(instance, "kskthewt", "event_id", "sid", "user", "sql_hash")
    times = [row["sum"] for row in waits["rows"]]
    assert times == sorted(times, reverse=True)

    lio = watch_probe(module, "lio", work)
    for instance in instances:
        assert by_keys(of_instance(lio, instance), "kind", "tablespace", "object") == \
            true_gets(instance, "tablespace", "object")


def test_19c_threads_have_serials_sql_ids_and_latencies(module, oracle):
    orcl = start_ticking(oracle, "19c", servers=3, threaded=True)
    waits = watch_probe(module, "waits --by session,sql", lambda: orcl.run("wait", count=3, us=9))
    assert by_keys(waits, "sid", "serial", "user", "sql_id") == {
        (server["sid"], server["serial"], server["user"], statement["sql_id"]): 1
        for server in orcl.servers for statement in orcl.truth()["statements"][:3]}

    lio = watch_probe(module, "lio --by process --latency", lambda: orcl.run("current", count=5))
    assert by_keys(lio, "kind", "pid", "tid") == {
        ("current", server["pid"], server["tid"]): 5 for server in orcl.servers}
    assert all(0 < row["min"] <= row["p50"] <= row["max"] for row in lio["rows"])


def test_500_sessions(module, oracle):
    orcl = start_ticking(oracle, "19c")
    orcl.connect(499, fork=True)
    waits = watch_probe(module, "waits --by session", lambda: orcl.run("wait", count=2, us=7))
    assert by_keys(waits, "sid") == {server["sid"]: 2 for server in orcl.servers}
    assert {row["sum"] for row in waits["rows"]} == {14000}


def test_text_ranks_by_time_and_intervals_add_up(module, oracle):
    orcl = start_ticking(oracle, "19c")

    def work():
        orcl.run("wait", count=30, event="log file sync", us=100)
        orcl.run("wait", count=2, event="buffer busy waits", us=5000)

    text = watch(module, "waits", work).out
    assert text.index("buffer busy waits") < text.index("log file sync")
    assert "pmon timer" not in text and "--idle shows them" in text
    idle = watch(module, "waits --idle", lambda: orcl.run("wait", event="pmon timer"))
    assert idle.out.count("pmon timer") == 2

    command = module.spawn("exec oractl waits 0.2 --format json")
    seen = collections.Counter()
    command.readline()
    work()
    for _ in until(lambda: sum(seen.values()) >= 32):
        seen.update(by_keys(json.loads(command.readline())["probes"][0], "event"))
    assert seen == {"log file sync": 30, "buffer busy waits": 2}
    command.kill()
    command.wait()
    assert len(module.run("oractl lio 0.05 3 --format json").out.splitlines()) == 3
    assert json.loads(module.run("oractl report --format json").out)["probes"] == []
