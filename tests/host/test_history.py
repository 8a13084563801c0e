# SPDX-License-Identifier: GPL-2.0
"""oractl history against the generator's own tally, SQLite's sums, and sums that are plain."""

import csv
import gzip
import json
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from harness import host, programs
from recordings import START, Recording

SECOND = 10**9
PART = ["--from", "2023-11-14 23:58", "--to", "00:01:30"]
IN_PART = f"time_ms > {1000 * (START - 120)} AND time_ms <= {1000 * (START + 90)}"
CPU, READ = {"wait": "on CPU"}, {"wait": "read", "state": "D"}


@pytest.fixture(scope="module")
def incident(tmp_path_factory):
    """Ten minutes in two files, from the real writer, and the tally of what it was given."""
    folder = tmp_path_factory.mktemp("incident")
    return folder, json.loads(host.run(programs.incident(), folder, str(START - 300), "600", "10"))


def sums(folder, query):
    """The last column of the query, added up by the others over all files."""
    total = Counter()
    for path in folder.glob("*.db"):
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            for *key, value in db.execute(query):
                total[tuple(key)] += value
    assert total
    return total


def seconds(report):
    return {tuple(row["key"].values()): row["time_ns"] / SECOND for row in report["rows"]}


def folded(text):
    lines = (line.rsplit(" ", 1) for line in text.splitlines())
    return {stack: int(count) for stack, count in lines}


def test_all_that_was_written_is_read_back(history, incident, tmp_path):
    folder, tally = incident
    for column in ["wait", "sql"]:
        report = history(folder, "--by", column, "--format", "json").json
        assert {key: count for (key,), count in seconds(report).items() if key} == tally[column]
    assert report["samples"] == tally["ticks"] == 588
    assert report["threads"] == pytest.approx(sum(tally["wait"].values()) / 588)
    assert sum(folded(history(folder, "--format", "folded").stdout).values()) == tally["stacks"]
    history(folder, "-o", tmp_path / "cpu.pb.gz")
    assert b"kcbgtcr" in gzip.decompress((tmp_path / "cpu.pb.gz").read_bytes())
    waits, = history(folder, "--show", "histograms", "--probe", "WAITS", "--format",
                     "json").json["probes"]
    events = Counter()
    for row in waits["rows"]:
        events[row["key"]["event"]] += row["count"]
    assert events == tally["events"]


@pytest.mark.parametrize("columns, options, condition", [
    ("state,user,syscall,file,wchan,kstack,wait,event", [], "1"),
    ("pid,tid,comm,cmdline,instance,sid,serial,db_user,sql", [], "1"),
    ("wait", ["--state", "D", "--instance", "ORCL"], "state = 'D' AND instance = 'orcl'"),
    ("sql", ["--match", "event=db file*", "--match", "event=enq*", "--match", "sql=1*"],
     "(event LIKE 'db file%' OR event LIKE 'enq%') AND sql LIKE '1%'"),
    ("sid", ["--pattern", "dwh", "--user", "oracle", "--match", "sql="],
     "cmdline LIKE '%dwh%' AND sql IS NULL"),
])
def test_groups_and_selections_agree_with_sqlite(history, incident, columns, options, condition):
    report = history(incident[0], *PART, "--by", columns, *options, "--format", "json").json
    assert report["sampled_ns"] == 210 * SECOND
    assert seconds(report) == sums(incident[0], f"""SELECT {columns}, weight_ms / 1000
                                   FROM samples WHERE {IN_PART} AND {condition}""")


def test_histograms_and_stacks_agree_with_sqlite(history, incident):
    folder = incident[0]
    report = history(folder, *PART, "--show", "histograms", "--format", "json").json
    assert {(probe["name"], ", ".join(map("=".join, row["key"].items())), low, high): count
            for probe in report["probes"] for row in probe["rows"]
            for low, high, count in row["buckets"]} == sums(
        folder, f"SELECT probe, key, low, high, count FROM buckets WHERE "
                f"{IN_PART.replace('time_ms', 'time_ms + 1')}")
    stacks = history(folder, *PART, "--format", "folded", "--plain").stdout
    assert {(stack,): count for stack, count in folded(stacks.replace("_[k]", "")).items()} == sums(
        folder, f"SELECT stack, samples FROM stacks WHERE {IN_PART}")


def test_the_top_rows_are_the_first_of_all(history, incident):
    asked = [incident[0], "--by", "pid,sql", "--format", "json"]
    rows = history(*asked).json["rows"]
    assert len(rows) > 2000
    for top in [1, 50, 1500]:
        assert history(*asked, "--top", str(top)).json["rows"] == rows[:top]


def test_intervals_add_up(history, incident):
    folder, tally = incident
    rows = csv.DictReader(history(folder, "--by", "wait", "--interval", "7s", "--format",
                                  "csv").stdout.splitlines())
    assert sum(int(row["time_ns"]) for row in rows) == SECOND * sum(tally["wait"].values())
    rows = csv.DictReader(history(folder, "--show", "histograms", "--interval", "45s", "--format",
                                  "csv", "--match", "wait=log file sync").stdout.splitlines())
    assert sum(int(row["count"]) for row in rows) == tally["events"]["log file sync"]
    stacks = history(folder, "--interval", "1m", "--format", "folded").stdout
    assert sum(int(line.split()[-1]) for line in stacks.splitlines()) == tally["stacks"]


def test_a_gap_is_no_idle_time(history, tmp_path):
    with Recording(tmp_path) as first:
        first.ticks(0, 60, [CPU, CPU, READ])
    with Recording(tmp_path, 180) as second:
        second.ticks(180, 240, [], hidden="syscall, file")
    asked = [".", "--from", "2023-11-15", "--duration", "5m"]
    report = history(*asked, "--by", "wait", "--format", "json").json
    assert [row["threads"] for row in report["rows"]] == [1, 0.5]
    assert [(gap["from"][11:19], gap["length_ns"] / SECOND) for gap in report["gaps"]] == [
        ("00:01:00", 120), ("00:04:00", 60)]
    assert history(*asked, "--show", "gaps", "--format", "json").json["gaps"] == report["gaps"]
    minutes = history(*asked, "--interval", "1m", "--format", "json").reports
    assert [minute["threads"] for minute in minutes] == [3, None, None, 0, None]
    text = history(*asked).stdout
    assert "gap: no samples from 2023-11-15 00:01:00 to 00:03:00 UTC" in text
    assert "averages are over the time that was recorded" in text
    assert "no right to see the syscall of some threads" in text
    assert "gap: no samples" in history(*asked, "--format", "csv").stderr
    assert "nothing has been recorded since 2023-11-15 00:04:00" in history(*asked[:3]).stdout
    assert "the recordings go from 2023-11-15 00:00:00 to 00:04:00" in history(
        ".", "--from", "-1h", status=1).stderr


def test_copies_count_once_and_a_clock_set_back_twice(history, tmp_path):
    with Recording(tmp_path) as first:
        first.ticks(0, 30, [CPU])
        first.db.commit()
        shutil.copy(first.path, tmp_path / "early copy.db")
        first.ticks(30, 60, [CPU])
    with Recording(tmp_path, 40) as second:
        second.ticks(40, 80, [READ])
    done = history(".", first.path, "--by", "wait", "--format", "json")
    assert seconds(done.json) == {("on CPU",): 60, ("read",): 40}
    assert done.json["threads"] == 1 and "20 s were recorded twice" in done.stderr


def test_files_dated_in_the_future_count_only_on_request(history, tmp_path):
    now = int(time.time()) - START
    future = now + 365 * 86400
    for began, samples in [(now - 120, [CPU]), (future, [READ])]:
        with Recording(tmp_path, began) as recording:
            recording.ticks(began, began + 60, samples)
    options = [".", "--by", "wait", "--format", "json"]
    for period in [[], ["--from", "-10m"], ["--from", "start"]]:
        result = history(*options, *period)
        assert seconds(result.json) == {("on CPU",): 60}
        assert "dated in the future" in result.stderr
    assert len(history(*options, "--from", "-10m", "--interval", "1m").reports) <= 11
    result = history(*options, "--from", f"@{START + future}", "--to", "+1h")
    assert seconds(result.json) == {("read",): 60}


def test_reports_say_when_counts_are_partial_or_interpolated(history, tmp_path):
    with Recording(tmp_path) as recording:
        recording.ticks(0, 30, [CPU])
        for start in [0, 15]:
            recording.latencies(start, "waits", {"event": "read"}, 512, 50)
            recording.add("interpolations", recording.ms(start), recording.ms(start + 15), "waits")
        recording.db.execute("UPDATE probe_periods SET covered_ms = 5000, paused_ms = 10000")
    [probe] = history(".", "--show", "histograms", "--format", "json").json["probes"]
    assert (probe["paused_ns"], probe["rows"][0]["count"]) == (20 * SECOND, 100)
    for options, uncovered in [(["--show", "histograms"], "rates are estimates"),
                               (["--format", "html"], "paused or throttled"),
                               (["--format", "pylatencymap"], "10 s not recorded")]:
        result = history(".", *options)
        assert uncovered in result.stdout
        assert "waits was read late for 30 s" in result.stdout + result.stderr


def test_an_unknown_instance_is_an_error(history, tmp_path):
    with Recording(tmp_path) as recording:
        recording.ticks(0, 10, [{"instance": "orcl"}, {"instance": "dwh", "pid": 2}, {"pid": 3}])
    assert "their instances are: orcl, dwh" in history(".", "--instance", "nope", status=1).stderr
    assert history(".", "--instance", "dwh", "--format", "json").json["threads"] == 1


def test_hosts_are_not_mixed(history, tmp_path):
    for name, count in [("db1", 1), ("db2", 2)]:
        with Recording(tmp_path, host_name=name) as recording:
            recording.ticks(0, 10, [CPU] * count)
    assert "choose with --host" in history(".", status=1).stderr
    assert "no recording is of the host 'db3'" in history(".", "--host", "db3", status=1).stderr
    report = history(".", "--host", "DB2", "--format", "json").json
    assert (report["host"], report["threads"]) == ("db2", 2)


def test_a_file_that_is_being_written(history, tmp_path):
    now = int(time.time()) - START
    with Recording(tmp_path, now - 60, name="live.db") as live:
        live.db.commit()
        live.db.execute("PRAGMA journal_mode = WAL")
        live.ticks(now - 60, now - 30, [CPU])
        live.db.commit()
        live.ticks(now - 30, now, [READ])
        asked = ["--from", "10 minutes ago", "--by", "wait", "--format", "json"]
        assert seconds(history(*tmp_path.iterdir(), *asked).json) == {("on CPU",): 30}
        live.db.commit()
        assert seconds(history(".", *asked).json) == {("on CPU",): 30, ("read",): 30}


def test_stacks_by_process_and_at_two_rates(history, tmp_path):
    with Recording(tmp_path) as recording:
        recording.ticks(0, 20, [{"pid": 1, "user": "ann", "comm": "a1", "kstack": "x;y"} | READ])
        recording.stacks(0, 10, [(1, "a*", ["f"], 3), (2, "a*", ["f"], 1)])
        recording.stacks(10, 20, [(1, "a*", ["g"], 5)], hertz=10)
    assert folded(history(".", "--format", "folded").stdout) == {"a*;f": 40, "a*;g": 5}
    done = history(".", "--format", "folded", "--user", "ann", "--by", "user,pid,comm")
    assert folded(done.stdout) == {"ann;pid=1;a1;f": 30, "ann;pid=1;a1;g": 5}
    assert "no thread sample caught" in done.stderr
    assert list(folded(history(".", "--show", "threads", "--format", "folded").stdout)) == [
        "a*;read;x_[k];y_[k]"]
    history(".", "--show", "profile", "-o", "cpu.html")
    assert "<title>Flame graph" in (tmp_path / "cpu.html").read_text()


def test_rows_keep_their_keys_losses_and_idleness(history, tmp_path):
    wide = {name: number for number, name in enumerate("abcdefg", -1)}
    with Recording(tmp_path, 12) as recording:
        recording.ticks(12, 33, [])
        recording.latencies(0, "waits", {"event_id": 7, "event": "read"}, 512, 5)
        recording.latencies(30, "waits", {"event_id": 7, "event": "read"}, 4096, 1)
        recording.latencies(15, "waits", {"event_id": 8, "event": "nap"}, 4096, 9, idle=True)
        recording.latencies(15, "waits", wide, 1, 2)
        recording.add("probe_losses", recording.ms(15), recording.text("waits"),
                      recording.text("unpaired"), 3)
    asked = [".", "--show", "histograms", "--format", "json"]
    waits, = history(*asked).json["probes"]
    row, = waits["rows"]
    assert (row["key"], row["count"], row["sum"], row["max"]) == (
        {"event_id": 7, "event": "read"}, 6, 6_656_000, 4_096_000)
    assert [bucket[::2] for bucket in row["buckets"]] == [[512_000, 5], [4_096_000, 1]]
    assert (waits["hidden"]["count"], waits["lost"]["unpaired"]) == (9, 3)
    assert waits["latency_2"]["rows"][0]["key"] == {
        "a": -1, "b": 0, "c": 1, "d": 2, "e": 3, "f, g": "4, 5"}
    waits, = history(*asked, "--idle", "--key", "Event = N*").json["probes"]
    assert [row["count"] for row in waits["rows"]] == [9]
    assert "has such keys" in history(*asked, "--key", "device=sda", status=1).stderr


def test_pylatencymap_gets_running_counts_by_lower_bound(history, tmp_path):
    with Recording(tmp_path) as recording:
        recording.ticks(0, 45, [])
        recording.latencies(0, "blockio", {"device": "sda", "op": "a,\nb"}, 512, 5)
        recording.latencies(30, "blockio", {"device": "sda", "op": "a,\nb"}, 4096, 1)
        recording.latencies(30, "waits", {"event": "read"}, 1, 1)
    assert "choose with --probe" in history(".", "--format", "pylatencymap", status=1).stderr
    text = history(".", "--format", "PyLatencyMap", "--key", "device=sda").stdout
    records = [[line.split(",") for line in part.splitlines()[1:]]
               for part in text.split("<end record>\n")[:-1]]
    assert [(int(record[0][2]) / 1e6 - START, record[4:]) for record in records] == [
        (0, []), (15, [["512", "5"]]), (30, [["512", "5"]]), (45, [["512", "5"], ["4096", "1"]])]
    assert {tuple(map(len, record[:4])) for record in records} == {(4, 2, 2, 2)}
    assert ["15 s not recorded" in record[2][1] for record in records] == [0, 0, 1, 0]


def test_notices_in_order_and_in_local_time(history, tmp_path):
    with Recording(tmp_path) as recording:
        recording.ticks(0, 10, [])
        recording.notice(11.5, "stopped", "bye\x1b[2J")
        recording.notice(4, "slow", "a read", "blockio", 77, SECOND)
    asked = [".", "--show", "notices"]
    assert [notice["kind"] for notice in history(*asked, "--format", "json").json["notices"]] == [
        "slow", "stopped"]
    assert history(*asked, "--pid", "77", "--format", "csv").stdout.splitlines()[1:] == [
        "2023-11-15T00:00:04.000Z,slow,blockio,77,1000000000,a read"]
    text = history(*asked, zone="Asia/Kolkata").stdout
    assert "2023-11-15 05:30:11" in text and r"bye\x1b[2J" in text


@pytest.mark.parametrize("options, cause", [
    (["--show", "all"], "not one of threads"),
    (["--format", "xml"], "pylatencymap"),
    (["--show", "notices", "--format", "pprof"], "no such format"),
    (["--show", "histograms", "--pid", "1"], "cannot select by pid, only by"),
    (["--format", "folded", "--by", "sql"], "cannot group by sql"),
    (["--format", "folded", "--top", "3"], "--top does not apply"),
    (["--key", "device=sda"], "--key does not apply"),
    (["--format", "html", "--interval", "1m"], "--interval does not apply"),
    (["--show", "histograms", "--interval", "10"], "multiple of 15 s"),
    (["--from", "2020-01-01", "--interval", "1"], "over 100,000 reports"),
    (["--from", "03:61"], "--from '03:61': no clock shows"),
])
def test_bad_usage_names_its_cause(history, incident, options, cause):
    assert cause in history(incident[0], *options, status=2).stderr
