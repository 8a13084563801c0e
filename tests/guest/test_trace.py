# SPDX-License-Identifier: GPL-2.0
"""oractl trace, against the stand-in's ordered log and the workloads' own counts."""

import csv
import io
import json
import re
import signal
from collections import Counter, defaultdict

import pytest

import null_disks
from following import Follower, events_in
from probing import NAP_NS, SUBJECT, Subject
from standin import KNOWN_VERSIONS

# The truth's calls, as the types of events and the fields that must agree.
TYPES = {
    "opiprs": ("parse", []),
    "kcbgtcr": ("kcbgtcr", ["tablespace", "rdba", "object"]),
    "kcbgcur": ("kcbgcur", ["tablespace", "rdba", "object"]),
    "kcbzib": ("kcbzib", []),
    "kcbzgb": ("kcbzgb", ["tablespace", "rdba", "object"]),
    "kskthbwt": ("wait_begin", ["event_id", "sid"]),
    "pread": ("pread64", []),
    "iocb": ("iocb_submit", []),
    "io_getevents": ("libaio_getevents", []),
    "kskthewt": ("wait_end", ["event_id", "sid", "sql_hash"]),
    "kcbzvb": ("kcbzvb", ["file", "rdba"]),
}
FIELDS = dict(TYPES.values())


def number(value):
    return int(value, 16) if isinstance(value, str) else value


def of_servers(events, instance):
    tids = {server["tid"] for server in instance.servers}
    return [event for event in events if event["tid"] in tids]


def assert_timeline_equals_log(events, instance):
    traced, true = defaultdict(list), defaultdict(list)
    for event in of_servers(events, instance):
        if event["type"] in FIELDS:
            assert event["instance"] == instance.sid
            amount = event.get("bytes", event.get("wait_time", 0) // 1000)
            traced[event["tid"]].append(
                [event["type"], amount, *(number(event[name]) for name in FIELDS[event["type"]])])
    for call in of_servers(instance.truth(log=True)["log"], instance):
        if call["call"] in TYPES:
            kind, names = TYPES[call["call"]]
            amount = call.get("value", 0) * (call["call"] != "opiprs")
            true[call["tid"]].append([kind, amount, *(call.get(name, 0) for name in names)])
    assert true and traced == true


def assert_in_time_order(events):
    times = [event["time_ns"] for event in events]
    assert times == sorted(times)


def test_the_timeline_of_every_version_equals_its_log(module, oracle):
    instances = [oracle.start(version, sid=f"v{version}", servers=2, threaded=version == "12.1")
                 for version in KNOWN_VERSIONS]
    follower = Follower(module, "trace --format json", *instances)
    module.run("dd if=/dev/zero of=/tmp/not_oracle count=1 conv=fsync && rm /tmp/not_oracle")
    for instance in instances:
        instance.run("mixed", count=30)
    events, summary = events_in(follower.end())

    assert summary["lost"] == {}
    assert_in_time_order(events)
    assert "fsync" not in {event["type"] for event in events}
    for instance in instances:
        assert_timeline_equals_log(events, instance)
        ends = [event for event in of_servers(events, instance) if event["type"] == "wait_end"]
        assert Counter(end["event"] for end in ends) >= Counter(
            {"db file sequential read": instance.events()["db file sequential read"]["count"]})
        assert {(end["pid"], end["comm"], end["user"]) for end in ends} == {
            (server["pid"], server["comm"], server["user"]) for server in instance.servers}


def test_an_unknown_version_shows_nothing_unchecked(module, oracle):
    new = oracle.start("unknown")
    follower = Follower(module, "trace --format json --kind Waits,kcbzvb", new)
    new.run("sequential", count=5)
    result = follower.end()
    events, summary = events_in(result)
    events = of_servers(events, new)

    assert re.search("without session fields.*oractl layout", result.err)
    assert [event["type"] for event in events] == ["wait_begin", "wait_end"] * 5
    assert not any("sid" in event for event in events) and "event" not in events[0]
    assert events[1]["event"] == "db file sequential read"
    assert summary["lost"]["mismatch"] == new.truth()["calls"]["kcbzvb"]


def test_block_io_is_tied_to_its_process_and_short_events_are_left_out(module, disks, oracle):
    module.run(null_disks.make(1, "irqmode=2 completion_nsec=2000000"))
    # The two servers read neighbouring blocks, and a merged request belongs to only one.
    module.run("echo 2 >/sys/block/nullb0/queue/nomerges")
    orcl = oracle.start("19c", servers=2, device="/dev/nullb0", direct=1, cache=0)
    first = orcl.servers[0]
    one = Follower(module, f"trace --format json --kind block,syscall --pid {first['pid']}")
    slow = Follower(module, "trace --format json --kind wait,block --min-duration 30s", orcl)
    module.run("dd if=/dev/nullb0 of=/dev/null iflag=direct count=3")
    orcl.run("sequential", count=10)
    for us in (29_999_999, 30_000_000):
        orcl.run("wait", us=us, server=0)
    events, slowest = events_in(one.end())[0], events_in(slow.end())[0]

    assert [event["type"] for event in events] == ["block_issue", "block_done", "pread64"] * 10
    assert {(event["tid"], event["comm"]) for event in events} == {(first["tid"], first["comm"])}
    for issue, done, call in zip(*[iter(events)] * 3):
        assert (done["device"], done["op"], done["bytes"]) == ("nullb0", "read", 8192)
        assert issue["offset"] == done["offset"] == call["offset"]
        assert 2_000_000 <= done["latency"] <= call["latency"]
    assert [(event["type"], event["wait_time"]) for event in slowest] == [("wait_end", 30 * 10**9)]


def test_500_processes_a_wait_under_way_and_a_later_instance(module, oracle):
    many = oracle.start("19c", sid="many")
    many.run("hold", event="enq: TX - row lock contention", us=5000)
    follower = Follower(module, "trace --format json --kind wait", many)
    many.connect(499, fork=True)
    many.finish()
    many.run("wait", count=2, us=7)
    later = oracle.start("19c", sid="later")
    later.run("wait", event="latch free")
    events, summary = events_in(follower.end())

    assert summary["lost"] == {}
    assert_in_time_order(events)
    assert_timeline_equals_log(events, many)
    assert len({event["pid"] for event in of_servers(events, many)}) == 500
    held = next(event for event in events if event["pid"] == many.servers[0]["pid"])
    assert (held["type"], held["wait_time"]) == ("wait_end", 5_000_000)
    assert [event["event"] for event in of_servers(events, later)] == ["latch free"] * 2


def test_a_stopped_reader_loses_events_and_counts_them(module, oracle):
    module.reload("cpu_budget=100 memory_limit=16")
    orcl = oracle.start("19c")
    follower = Follower(module, "trace kcbzvb --by file,rdba --format csv | tail -n 1")
    follower.process.kill(signal.SIGSTOP)
    orcl.spin("blocks", 70_000)
    follower.process.kill(signal.SIGCONT)
    follower.process.expect("faster than they are read", stderr=True)
    module.run("kill -INT $(pidof oractl)")
    result = follower.process.wait(check=True)

    words = re.search(r"70,000 events: ([\d,]+) delivered, ([\d,]+) lost", result.out)
    assert words[0] in result.err and f"lost {words[2]} (ring_full)" in result.err
    assert words[1] != "0" != words[2]


def test_hostile_sql_stays_text_in_every_format(module, oracle):
    orcl = oracle.start("19c")
    followers = [Follower(module, f"trace --kind parse --format {name}")
                 for name in ("text", "json", "csv", "perfetto")]
    orcl.run("parse", count=8)
    text, lines, table, perfetto = (follower.end() for follower in followers)

    statements = [row["text"].encode("latin-1") for row in orcl.truth()["statements"]]
    expected = [(sql[:4000] + b"...(cut)" * (len(sql) > 4000)).decode(errors="backslashreplace")
                for sql in statements]
    assert [event["sql"] for event in events_in(lines)[0]] == expected
    assert [event["args"]["sql"] for event in json.loads(perfetto.out)["traceEvents"]
            if event["name"] == "parse"] == expected
    *rows, last = csv.DictReader(io.StringIO(table.out))
    assert [int(row["sql_length"]) for row in rows] == [len(sql) for sql in statements]
    assert last["note"] == "8 events: 8 delivered, 0 lost"
    assert not any(row["sql"].lstrip().startswith(tuple("=+-@")) for row in rows)
    for output in (text.out, table.out):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e]", output)
    assert text.out.count("\n") == 1 + 8


def test_any_probe_with_a_count_a_command_and_spans(module):
    result = module.run("oractl trace syscall:write --by 'str(arg1, arg2)',retval --count 2 "
                        "--where 'arg2 > 2' --format json -- sh -c 'echo a; echo bc; echo def; "
                        "echo ghij'")
    assert [(event["comm"], event["str(arg1, arg2)"], event["retval"])
            for event in events_in(result)[0]] == [("sh", "bc\n", 3), ("sh", "def\n", 4)]

    subject = Subject(module)
    follower = Follower(module, f"trace descend --latency --format perfetto --pid {subject.pid}")
    calls = subject.do("descend", 3)
    trace = json.loads(follower.end().out)
    spans = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    assert len(spans) == calls == trace["otherData"]["delivered"]
    assert all(span["dur"] * 1000 >= NAP_NS and span["tid"] == subject.pid for span in spans)
    for inner, outer in zip(spans, spans[1:]):
        assert outer["ts"] < inner["ts"] and inner["ts"] + inner["dur"] < outer["ts"] + outer["dur"]

    for words, cause in [("--kind disk", "'disk' is not one of"), ("--by sid", "need a WHAT"),
                         ("waits --kind wait", "not both")]:
        result = module.run(f"oractl trace {words}", check=False)
        assert result.code == 2 and cause in result.err


def test_a_pause_is_told_when_it_happens(module):
    module.reload("")
    subject = Subject(module)
    follower = Follower(module, f"trace 'tail_*' --binary {SUBJECT} --where 'pid == 1' "
                                "--format json")
    subject.process.write(f"tail {10**15}\n")
    follower.process.expect("is throttled: probes took", stderr=True)
    assert "is throttled" in json.loads(follower.process.readline())["note"]
    summary = events_in(follower.end())[1]
    assert summary["state"] == "throttled" and summary["paused_ns"]


def test_times_follow_clock_steps(module):
    events, _ = events_in(module.run(
        "oractl trace mark_time --by arg0 --format json -- clock_step 3600 -3600"))
    assert [event["time_ns"] for event in events] == [
        pytest.approx(event["arg0"], abs=10**9) for event in events]
    assert len(events) == 3


@pytest.mark.exhaustive
def test_commands_work_in_a_time_namespace(module):
    if module.run("test -e /proc/self/ns/time", check=False).code:
        pytest.skip("the kernel has no time namespaces")

    def run_oractl(words):
        return module.run(f"unshare -Tf --monotonic 86400 --boottime 86400 oractl {words}")

    [event], _ = events_in(run_oractl("trace mark_time --by arg0 --format json -- clock_step"))
    assert event["time_ns"] == pytest.approx(event["arg0"], abs=10**9)
    result = run_oractl("add-probe mark_time --format json -- clock_step")
    [probe] = json.loads(result.out)["probes"]
    assert probe["hits"] == 1 and probe["elapsed_ns"] < 60 * 10**9
    assert 10**9 <= json.loads(run_oractl("offcpu --format json -- sleep 1").out)["total"] < 10**10
    for sampler in ("module", "proc"):
        report = run_oractl(f"threads --sampler {sampler} --pid 1 --state all --by pid "
                            "--duration 0.3 --format json")
        assert [row["threads"] for row in json.loads(report.out)["rows"]] == [1]
