# SPDX-License-Identifier: GPL-2.0
"""How profiles select and identify processes, without the module."""

import subprocess

import pytest

from recordings import Recording


def test_recorded_stacks_belong_to_the_process_that_had_the_pid(history, tmp_path):
    with Recording(tmp_path) as recording:
        for start, user, function in ((0, "ann", "f"), (10, "bob", "g"), (20, "ann", "h")):
            recording.ticks(start, start + 10, [{"pid": 7, "user": user, "comm": "job"}])
            recording.stacks(start, start + 10, [(7, "job", [function], 3)])
    by_user = history(".", "--format", "folded", "--by", "user").stdout
    assert sorted(by_user.splitlines()) == ["ann;f 3", "ann;h 3", "bob;g 3"]
    assert history(".", "--format", "folded", "--user", "bob").stdout == "job;g 3\n"


@pytest.mark.parametrize("command", ["profile", "offcpu"])
def test_help_offers_pid_but_not_binary(oractl, command):
    text = subprocess.run([oractl, command, "--help"], capture_output=True, text=True,
                          check=True).stdout
    assert "--pid=PID" in text and "--instance=SID" in text and "--binary" not in text
