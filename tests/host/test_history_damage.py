# SPDX-License-Identifier: GPL-2.0
"""Recordings that are cut, corrupt or made to mislead."""

import os
import random
import sqlite3
import subprocess
from contextlib import closing

import pytest

from recordings import Recording

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
VIEWS = [["--format", "html"], ["--show", "histograms"]]


def record(folder, began=0):
    with Recording(folder, began) as recording:
        recording.ticks(began, began + 300, [{"pid": pid, "wait": "read", "sql": "q"}
                                             for pid in range(1, 4)])
        recording.stacks(began, began + 5, [(1, "a", ["f", "g"], 3)])
        recording.latencies(began, "waits", {"event_id": 7, "event": "read"}, 512, 5)
        recording.notice(began + 1, "added", "waits")
    return recording.path


@pytest.mark.parametrize("change, cause", [
    ("PRAGMA user_version = 2", "use a later oractl"),
    ("PRAGMA application_id = 0", "is not a recording"),
    ("DELETE FROM recording", "recording.host"),
    ("DROP TABLE ticks", "no such table"),
    (f"DROP TABLE texts; CREATE VIEW texts AS {ENDLESS} SELECT i rowid, i id, 'x' text FROM n",
     "texts is no plain table"),
    ("UPDATE texts SET id = 1e12 WHERE id = 2", "texts.id"),
    ("UPDATE texts SET text = zeroblob(70000)", "texts.text"),
    ("UPDATE threads SET comm = 999", "threads.comm"),
    ("UPDATE ticks SET weight_ms = -1", "ticks.weight_ms"),
    ("UPDATE ticks SET samples = '[[4,1,0]]'", "ticks.samples"),
    ("UPDATE ticks SET samples = '[[0,1,0]]'", "ticks.samples"),
    ("UPDATE ticks SET samples = '[[1,1,18446744073709551616]]'", "ticks.samples"),
    ("UPDATE ticks SET samples = '[[1,1,0],[1,'", "ticks.samples"),
    ("UPDATE coverage SET to_ms = 9e18", "coverage.to_ms"),
    ("UPDATE calls SET caller = id", "calls.caller"),
    ("WITH RECURSIVE n(i) AS (SELECT 4 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)"
     " INSERT INTO calls SELECT i, i - 1, name, kind FROM n, calls WHERE id = 3", "calls.caller"),
    ("UPDATE stack_periods SET sample_ns = 0", "stack_periods.sample_ns"),
    ("UPDATE series_keys SET is_number = 1", "series_keys.value"),
    ("UPDATE series_keys SET position = 12 WHERE position", "series_keys.position"),
    ("UPDATE series_periods SET first_bucket = 2046, buckets = '[1,1]'", "series_periods.buckets"),
    ("UPDATE series_periods SET sum = 1e300", "series_periods.sum"),
])
def test_a_value_that_no_recorder_writes(history, tmp_path, change, cause):
    path = record(tmp_path)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(change)
    message = history(".", "--format", "html", status=1).stderr
    assert path.name in message and cause in message


def test_what_is_no_recording(history, tmp_path):
    assert "holds no recording" in history(".", status=1).stderr
    assert "No such file" in history("missing", status=1).stderr
    (tmp_path / "empty.db").touch()
    (tmp_path / "text.db").write_text("time,pid\n" * 100)
    os.mkfifo(tmp_path / "pipe.db")
    for name in ["empty.db", "text.db", "pipe.db"]:
        assert f"{name} is not a recording" in history(name, status=1).stderr


def test_a_cut_file_costs_only_its_own_time(history, tmp_path):
    record(tmp_path)
    cut = record(tmp_path, 3600)
    os.truncate(cut, cut.stat().st_size // 2)
    done = history(".", "--format", "json", status=1)
    assert done.json["samples"] == 300
    assert cut.name in done.stderr and "the report lacks what could not be read" in done.stderr
    assert cut.name in history(".", "--from", "2023-11-15 01:00", status=1).stderr
    assert history(".", "--to", "2023-11-15 00:05", "--format", "json").json["threads"] == 3


def test_random_bytes_never_crash_it(oractl, tmp_path):
    path = record(tmp_path)
    whole = path.read_bytes()
    pages = [[place for place in range(start, start + 4096) if whole[place]]
             for start in range(0, len(whole), 4096)]
    chance = random.Random(1)
    statuses = set()
    for attempt in range(100):
        damaged = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            place = chance.choice(chance.choice(pages))
            damaged[place] = chance.choice([0, 1, 127, 255, chance.randrange(256)])
        path.write_bytes(damaged)
        done = subprocess.run([oractl, "history", path, *VIEWS[attempt % 2]], timeout=60,
                              capture_output=True, text=True)
        assert done.returncode in (0, 1), (attempt, done.stderr)
        assert done.stderr.startswith("oractl: ") if done.returncode else done.stdout
        statuses.add(done.returncode)
    assert statuses == {0, 1}
