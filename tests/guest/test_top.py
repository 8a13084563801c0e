# SPDX-License-Identifier: GPL-2.0
"""oractl top in tmux, on the stand-in's sessions and a disk of known latency."""

import re

import pytest

from harness.terminal import Terminal
from traces import stats

EVENT = "log file sync"


def top(guest, words="", user=None):
    # tmux wants a UTF-8 locale, and a shell that its user may not have.
    return Terminal(lambda command: guest.run(f"LC_ALL=C.UTF-8 SHELL=/bin/sh {command}",
                                              user=user).out,
                    f"/tmp/tmux.{user}", f"oractl top {words}")


def test_sessions_waits_sql_and_disks(disks, oracle):
    disks.run("modprobe null_blk nr_devices=1 gb=1 irqmode=2 completion_nsec=20000000")
    orcl = oracle.start("19c", servers=4)
    orcl.resume(tick=20)
    orcl.run("hold", server=0, servers=3, event=EVENT, sql=0, sqls=1)
    orcl.run("hold", server=3, event="db file sequential read", sql=1, sqls=1)
    first, second, *_ = (statement["sql_id"] for statement in orcl.truth()["statements"])
    disks.spawn("exec dd if=/dev/nullb0 of=/dev/null iflag=direct")
    terminal = top(disks)
    terminal.press("-", "-")
    screen = terminal.expect(
        "from the module", rf"^ +3\.00 .* {EVENT} ", rf" 3\.00 .* {first}$",
        rf" 1\.00 .* {second}$", r"^nullb0 read +\d+ +([2-9]\d\.\d|\d{3}) ms",
        r" 8 ms\S *[░▒▓█]{5,}$",
        *(rf"^ +1\.00 .*{server['sid']} {server['user']} +{server['pid']} "
          for server in orcl.servers))
    assert not re.search(r"( 2 ms|us)\S *[░▒▓█]", screen)

    terminal.press("BTab", "Enter")
    terminal.expect(f"^Only sql = {first}$", r"3\.00 active", absent=second)
    terminal.press("Escape")
    terminal.resize(132, 44)
    terminal.expect(r" 16 ms\S *[░▒▓█]", absent="^Only")
    terminal.press("Tab", "Down")
    terminal.expect(r"LATENCY +nullb0 read, \d+ s")

    disks.oractl("del-probe", "--all")
    terminal.expect("No disk latency: .*deleted", EVENT, absent="LATENCY")
    terminal.press("q")
    terminal.expect("status 0")
    assert stats(disks)["probes"] == 0


@pytest.mark.exhaustive
def test_without_root_or_the_module(module):
    busy = module.spawn("while :; do :; done")
    for user, cause in [("nobody", "sudo"), (None, "not loaded")]:
        terminal = top(module, user=user)
        terminal.expect("from /proc", f"No disk latency: .*{cause}", rf" {busy.pid} +bash +on CPU")
        terminal.close()
        module.unload()
