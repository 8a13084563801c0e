# SPDX-License-Identifier: GPL-2.0
"""oractl top in tmux, without the module, on sleeping processes with hostile names."""

import os
import re
import shutil
import subprocess
import unicodedata

import pytest

from harness import host
from harness.terminal import Terminal

# Each name, and how it must look.
NAMES = {b"worker1": "worker1", b"worker22": "worker22",
         b"\x1b[2J\x1b]0;x\x07": r"\x1b[2J\x1b]0;x\x07",
         b"a\nb\tc%s%n": r"a\x0ab\x09c%s%n", "数据库写入".encode(): "数据库写入",
         "e\u0301\u202ez".encode() + b"\xff": r"e?\xe2\x80\xaez\xff"}


@pytest.fixture
def sleepers(tmp_path):
    """By pid, how the name must look."""
    processes = {}
    for name, shown in NAMES.items():
        path = os.fsencode(tmp_path) + b"/" + name
        os.symlink(shutil.which("sleep"), path)
        processes[subprocess.Popen([path, "600"])] = shown
    yield {process.pid: shown for process, shown in processes.items()}
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def top(oractl, sleepers, tmp_path):
    pids = ",".join(map(str, sleepers))
    terminal = Terminal(lambda command: host.run("sh", "-c", command, encoding="utf-8"),
                        tmp_path / "tmux",
                        f"{oractl} top --sampler proc --state all --pid {pids} 0.2")
    terminal.expect(r"6\.00 active", r"\? help")
    yield terminal
    terminal.close()


def width(text):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in text)


def test_names_stay_text_and_in_their_columns(top, sleepers):
    screen = top.expect(*(rf"^ +1\.00 .*{pid} +{re.escape(name)} "
                          for pid, name in sleepers.items()))
    [titles] = [line for line in screen.splitlines() if " PID " in line]
    rows = [line for line in screen.splitlines() if any(f" {pid} " in line for pid in sleepers)]
    assert {width(row.rpartition(" ")[0]) + 1 for row in rows} == {titles.index("WAIT")}
    assert top.tmux("display", "-p", "#{pane_title}").strip() != "x"
    assert "No disk latency" in screen or os.path.exists("/dev/oratrace")


def test_keys_regroup_and_drill_down(top):
    top.press("c")
    top.expect(r"USER +COMM\n +2\.00 .* worker\*$")
    top.press("Enter")
    top.expect(r"2\.00 active", r"^Only .*comm = worker\*", "worker1 ", "worker22 ", absent="数据")
    top.press("Down", "Enter")
    top.expect(r"1\.00 active", r"^Only .*, pid = \d+$", "SYSCALL")
    top.press("BSpace", "Escape")
    top.expect(r"6\.00 active", "USER +COMM$", absent="^Only")

    top.press("g", "colour", "Enter")
    top.expect("there is no column 'colour'")
    top.press("g", "State, userx", "BSpace", "Enter")
    top.expect(r"STATE +USER\n +6\.00 .* S ", absent="no column")
    top.press("BTab", "Enter")
    top.expect(r"^Only comm = worker\*$")
    top.press("Space", "?")
    top.expect("FROZEN", "kernel stacks")
    top.press("x", "Space")
    top.expect(r"2\.00 active", "ACTIVE.*PID", absent="FROZEN")
    top.press("q")
    top.expect("status 0", absent="ACTIVE")


def test_it_follows_the_size(top, sleepers):
    for columns, lines in [(132, 50), (40, 6), (41, 13), (80, 24)]:
        top.resize(columns, lines)
        top.expect(rf"\A\S+ +6\.00 active.*(\n.*){{{lines - 1}}}\? help.*\n\Z", " PID ",
                   ".{132}" if columns == 132 else "")
    top.resize(40, 6)
    top.press("End")
    top.expect(rf" {max(sleepers)} ", absent=rf" {min(sleepers)} ")
    top.resize(10, 4)
    top.expect("Too small")
    top.resize(80, 24)
    top.expect(*(f" {pid} " for pid in sleepers))
    top.press("C-c")
    top.expect("status 0", absent="ACTIVE")


def test_it_needs_a_terminal(oractl, tmp_path):
    done = subprocess.run([oractl, "top"], capture_output=True, text=True)
    assert done.returncode == 1 and "oractl threads" in done.stderr and not done.stdout
    terminal = Terminal(lambda command: host.run("sh", "-c", command), tmp_path / "tmux",
                        f"TERM=dumb {oractl} top; TERM=unheard-of {oractl} top")
    terminal.expect("TERM=dumb is no terminal", "TERM=unheard-of is no terminal", "status 1")
    terminal.close()
