# SPDX-License-Identifier: GPL-2.0
"""SIGHUP ends a live command as SIGINT does, unless it is ignored."""

import json
import signal
import subprocess

import pytest


@pytest.fixture
def start_threads(oractl):
    processes = []

    def start_process(hangup_disposition):
        processes.append(subprocess.Popen(
            [oractl, "threads", "--sampler", "proc", "--format", "json", "0.2"], text=True,
            stdout=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, hangup_disposition)))
        assert processes[-1].stdout.readline()
        return processes[-1]

    yield start_process
    for process in processes:
        process.kill()
        process.communicate()


def test_sighup_ends_the_run_with_a_report(start_threads):
    process = start_threads(signal.SIG_DFL)
    process.send_signal(signal.SIGHUP)
    process.send_signal(signal.SIGHUP)
    assert json.loads(process.stdout.readlines()[-1])["samples"] > 0
    assert process.wait() == 0


def test_an_ignored_sighup_stays_ignored(start_threads):
    process = start_threads(signal.SIG_IGN)
    process.send_signal(signal.SIGHUP)
    assert all(process.stdout.readline() for _ in range(5))
    assert process.poll() is None
