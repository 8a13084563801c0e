# SPDX-License-Identifier: GPL-2.0
"""Processes that a breakpoint could kill: sandboxed ones, and those under a debugger."""

from harness.waiting import wait_for
from probing import SUBJECT, Subject, add, counts, losses
from traces import breakpoints, kprobes

SANDBOX_SUBJECT = "/opt/oratrace/bin/sandbox_subject"


def test_a_process_that_enters_a_sandbox_later_survives_return_probes(module):
    add(module, f"'sandbox_*' --binary {SANDBOX_SUBJECT} --latency --by func --name calls")
    call_count = int(module.run(SANDBOX_SUBJECT).out)
    probe = module.report("calls")
    assert counts(probe) == {"sandbox_enter": 1, "sandbox_increment": call_count}
    assert not losses(probe)
    module.oractl("del-probe", "calls")
    assert kprobes(module) == []


class Debugger:
    """gdb, attached to a process, with a breakpoint inserted at the start of handle()."""

    def __init__(self, guest, pid):
        self.process = guest.spawn(
            f"exec gdb -q -nx --readnever -iex 'set auto-solib-add off' -p {pid} "
            "-ex 'set breakpoint always-inserted on' -ex 'break *handle' -ex 'echo inserted\\n'")
        self.process.expect("inserted")

    def detach(self):
        self.process.write("detach\nquit\n")
        self.process.wait(check=True)


def test_a_debugged_process_survives_the_removal_of_a_probe(module):
    debugged, other = Subject(module), Subject(module)
    add(module, f"handle --binary {SUBJECT} --name calls")
    debugger = Debugger(module, debugged.pid)
    module.oractl("del-probe", "calls")
    assert breakpoints(module, other.pid) == 0
    debugger.detach()
    assert debugged.do("work", 5) == 5
    assert breakpoints(module, debugged.pid) == 0


def test_unloading_waits_for_the_debugger_of_a_probed_process(module):
    debugged = Subject(module)
    add(module, f"handle --binary {SUBJECT} --name calls")
    debugger = Debugger(module, debugged.pid)
    unloading = module.spawn("rmmod oratrace")
    wait_for(lambda: "waits until debuggers" in module.run("dmesg | tail -n 3").out)
    debugger.detach()
    unloading.wait(check=True)
    assert breakpoints(module, debugged.pid) == 0
    assert debugged.do("work", 5) == 5
