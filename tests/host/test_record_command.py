# SPDX-License-Identifier: GPL-2.0
"""oractl record with no root and no module."""

import fcntl
import os
import pathlib
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time

import pytest

from harness.waiting import wait_for

NOBODY = 65534


@pytest.fixture
def folder():
    """Root's tests run as nobody, who may not reach the checkout or pytest's folders."""
    with tempfile.TemporaryDirectory() as scratch:
        if not os.geteuid():
            os.chown(scratch, NOBODY, NOBODY)
        yield pathlib.Path(scratch) / "recordings"


@pytest.fixture
def record(oractl, folder):
    program = shutil.copy(oractl, folder.parent)
    user = {} if os.geteuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    started = []

    def start(*options, stderr=subprocess.PIPE):
        started.append(subprocess.Popen([program, "record", "--dir", folder, *options],
                                        stdout=subprocess.PIPE, stderr=stderr, text=True,
                                        **user))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def rows(folder, sql):
    found = []
    for path in sorted(folder.glob("*.db")):
        database = sqlite3.connect(f"file:{path}?mode=ro", uri=True)
        found += database.execute(sql).fetchall()
        database.close()
    return found


@pytest.mark.alone
def test_a_kill_loses_under_five_seconds_and_the_restart_shows_the_gap(record, folder):
    first = record()
    wait_for(lambda: rows(folder, "SELECT 1 FROM ticks"))
    refused = record()
    assert refused.wait() == 1 and "another oractl is recording" in refused.stderr.read()
    # Just before the next commit, when most is at stake.
    [(committed,)] = rows(folder, "SELECT max(time_ms) / 1e3 FROM ticks")
    time.sleep(max(committed + 3.4 - time.time(), 0))
    killed_at = time.time()
    first.kill()
    said = first.communicate()[1]
    assert "only thread samples are recorded" in said

    second = record("--duration", "1.5")
    assert second.communicate()[0] == "" and second.returncode == 0
    assert {path.suffix for path in folder.glob("[!.]*")} == {".db"}
    assert set(rows(folder, "PRAGMA integrity_check")) == {("ok",)}
    assert set(rows(folder, "SELECT sampler FROM coverage")) == {("proc",)}
    spans = rows(folder, "SELECT began_ms / 1e3, from_ms / 1e3, to_ms / 1e3 "
                         "FROM recording, coverage")
    assert killed_at - 5 < max(end for began, _, end in spans if began < killed_at)
    assert min(start for began, start, _ in spans if began > killed_at) > killed_at - 1


def test_a_blocked_stderr_stops_neither_recording_nor_exit(record, folder):
    read_fd, write_fd = os.pipe()
    os.write(write_fd, bytes(fcntl.fcntl(write_fd, fcntl.F_GETPIPE_SZ)))
    recorder = record(stderr=write_fd)
    wait_for(lambda: len(rows(folder, "SELECT 1 FROM ticks")) >= 2)
    recorder.send_signal(signal.SIGHUP)
    assert recorder.wait(timeout=30) == 0
    assert ("stopped",) in rows(folder, "SELECT kind FROM notices")
    os.close(read_fd)
    os.close(write_fd)


@pytest.mark.exhaustive
def test_a_stall_is_a_gap_and_old_files_go(record, folder):
    recorder = record("--keep", "12s")
    wait_for(lambda: rows(folder, "SELECT 1 FROM ticks"))
    [oldest] = folder.glob("*.db")
    recorder.send_signal(signal.SIGSTOP)
    stopped_at = time.time()
    time.sleep(8)
    recorder.send_signal(signal.SIGCONT)
    wait_for(lambda: not oldest.exists())
    assert time.time() - stopped_at >= 12
    recorder.terminate()
    assert recorder.wait() == 0
    assert min(rows(folder, "SELECT from_ms / 1e3 FROM coverage"))[0] > stopped_at + 6


@pytest.mark.skipif(os.geteuid(), reason="only root can be misled so")
def test_root_takes_no_route_that_another_user_controls(oractl, folder):
    theirs = folder.parent
    with tempfile.TemporaryDirectory() as scratch:
        ours = pathlib.Path(scratch)
        (ours / "victim").mkdir()
        (theirs / "link").symlink_to(ours / "victim")
        (ours / "detour").symlink_to(os.path.relpath(theirs / "link", ours))
        (ours / "shared").mkdir()
        (ours / "shared").chmod(0o1777)
        (ours / "loop").symlink_to("loop")
        for path, words in [(folder, "another user"), (theirs / "link", "another user"),
                            ("detour/below", "another user"), ("loop", "too many links"),
                            ("shared", "other users can write")]:
            done = subprocess.run([oractl, "record", "--duration", "0.1", "--dir", path], cwd=ours,
                                  capture_output=True, text=True)
            assert done.returncode == 1 and words in done.stderr
        assert not folder.exists() and not list((ours / "victim").iterdir())


@pytest.mark.parametrize("options, words", [
    ("--keep 14", "needs a unit"), ("--keep 1s", "at least 10 seconds"),
    ("--keep forever", "not a length of time"), ("--max-size 500", "at least 4M"),
    ("--max-size 10%", "not a size"), ("--min-free 99999999T", "too large"),
    ("--probes lio", "'lio' is not"), ("--frequency 0", "from 1 to"), ("here", "--dir")])
def test_bad_options_are_refused_before_anything_is_made(record, folder, options, words):
    recorder = record(*options.split())
    assert words in recorder.communicate()[1] and recorder.returncode == 2
    assert not folder.exists()


def test_sizes_and_lists_are_read_as_people_type_them(record, folder):
    recorder = record("--max-size", " 1.5 GiB", "--min-free", "4000000tb", "--keep", "2 Days",
                      "--probes", "Waits, blockio", "--duration", "0.1")
    assert "the 3.8 EiB that --min-free keeps free" in recorder.communicate()[1]
    assert recorder.returncode == 1 and not list(folder.glob("*.db"))


def test_a_recording_of_version_1_is_read_and_a_later_one_refused(history, tmp_path):
    database = sqlite3.connect(tmp_path / "old.db")
    database.executescript(pathlib.Path(__file__).with_name("recording-1.sql").read_text())

    def show(*options):
        return history("old.db", "--from", "start", "--format", "json", *options).json

    sessions = show("--instance", "orcl", "--by", "wait,db_user")["rows"]
    assert {tuple(row["key"].values()): row["time_ns"] for row in sessions} == {
        ("enq: TX - row lock contention", "SCOTT"): 24_029_000_000,
        ("log file sync", "APP_OWNER"): 24_029_000_000}
    assert {(probe["name"], row["count"], row["sum"]) for probe in
            show("--show", "histograms")["probes"] for row in probe["rows"]} == {
        ("blockio", 5, 651_309), ("waits", 102, 22_593_986_000)}
    assert len(show("--show", "notices")["notices"]) == 13
    folded = history("old.db", "--from", "start", "--format", "folded").stdout.splitlines()
    assert sum(int(line.split()[-1]) for line in folded if ";burn" in line) == 3

    database.execute("PRAGMA user_version = 1000")
    database.close()
    assert "use a later oractl" in history("old.db", "--from", "start", status=1).stderr
