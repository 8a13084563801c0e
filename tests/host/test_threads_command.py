# SPDX-License-Identifier: GPL-2.0
"""oractl threads over this host's /proc."""

import csv
import io
import json
import os
import subprocess
import sys

import pytest

HOSTILE = b'=) Z (\n\x1b[2J",\xff'
SLEEPER = """
import ctypes, os, sys
ctypes.CDLL(None).prctl(15, os.fsencode(sys.argv[1]))
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def threads(oractl):
    def run(*options, status=0):
        done = subprocess.run([oractl, "threads", "--sampler", "proc", *map(str, options)],
                              capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture
def sleeper():
    with subprocess.Popen([sys.executable, "-c", SLEEPER, HOSTILE], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process.pid


def test_a_hostile_name_stays_text(threads, sleeper):
    options = ["--pid", sleeper, "--state", "all", "--by", "pid,comm,cmdline", "--duration", "0.1"]
    [row] = json.loads(threads(*options, "--format", "json"))["rows"]
    assert row["key"]["comm"] == HOSTILE.decode(errors="backslashreplace")
    assert row["key"]["cmdline"].endswith(row["key"]["comm"])
    assert row["threads"] == 1
    [row] = csv.DictReader(io.StringIO(threads(*options, "--format", "csv")))
    assert row["pid"] == str(sleeper) and not row["comm"].startswith("=")
    text = threads(*options)
    assert len(text.splitlines()) == 3 and "\x1b" not in text


def test_intervals_share_one_csv_header(threads, sleeper):
    text = threads("--pid", sleeper, "--state", "all", "--by", "pid", "--format", "csv", 0.05, 3)
    assert [float(row["threads"]) for row in csv.DictReader(io.StringIO(text))] == [1, 1, 1]


def test_it_leaves_itself_out(threads):
    report = json.loads(threads("--state", "all", "--pattern", f"no-such-{os.getpid()}-name",
                                "--duration", "0.1", "--format", "json"))
    assert report["rows"] == [] and report["samples"] > 0


@pytest.mark.parametrize("options, status, message", [
    (["--by", "state,colour"], 2, "no column 'colour'; these are: state, user"),
    (["--by", " "], 2, "no column"),
    (["--state", "R,busy"], 2, "'busy' is no state"),
    (["--match", "event"], 2, "is not COLUMN=GLOB"),
    (["--frequency", "1001"], 2, "above 1000"),
    (["--pid", "x"], 2, "--pid"),
    (["--pid", "99999999"], 1, "there is no process 99999999"),
    (["--instance", "nope"], 1, "no instance nope is running here"),
    (["--user", "no-such-user"], 1, "there is no user 'no-such-user'"),
])
def test_bad_options(threads, options, status, message):
    assert message in threads(*options, status=status)
