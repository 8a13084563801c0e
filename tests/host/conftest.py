# SPDX-License-Identifier: GPL-2.0
"""Fixtures of the tests that need neither a guest nor the module."""

import json
import os
import subprocess

import pytest

from harness import programs


@pytest.fixture(scope="session")
def oractl():
    return programs.oractl()["bin/oractl"]


@pytest.fixture
def draw(oractl, tmp_path):
    """Runs oractl profile on folded stacks, in a scratch folder."""
    def run(stacks, *options, status=0, frames=os.devnull):
        (tmp_path / "in.folded").write_bytes(stacks.encode(errors="surrogateescape"))
        done = subprocess.run([oractl, "profile", "--input", "in.folded", *options], cwd=tmp_path,
                              env=os.environ | {"ORATRACE_FRAMES": str(frames)},
                              capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr + done.stdout

    return run


@pytest.fixture
def history(oractl, tmp_path):
    """Runs oractl history in a scratch folder, in UTC. A report in JSON is at .json."""
    def run(*options, status=0, zone="UTC"):
        done = subprocess.run([oractl, "history", *options], cwd=tmp_path, timeout=60,
                              env=os.environ | {"TZ": zone, "ORATRACE_FRAMES": os.devnull},
                              capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        if "json" in options and done.stdout:
            done.reports = [json.loads(line) for line in done.stdout.splitlines()]
            done.json = done.reports[0]
        return done

    return run
