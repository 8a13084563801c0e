# SPDX-License-Identifier: GPL-2.0
"""A probe reports pids and tids in the pid namespace of the oractl that created it."""

import json

from probing import counts

SHAPES = "/opt/oratrace/bin/stack_shapes"


class Container:
    """A pid namespace with its own /proc, in which "stack_shapes ids" runs from a private mount."""

    def __init__(self, module):
        self.module = module
        self.process = module.spawn(
            "exec unshare --pid --fork --mount-proc --kill-child sh -c "
            f"'mount -t tmpfs none /mnt; cp {SHAPES} /mnt; /mnt/stack_shapes ids; exit'")
        self.pid, self.tid = map(int, self.process.expect("ready", stderr=True).split()[1:])
        self.host_pid = int(module.run("pgrep -x stack_shapes").out)
        self.prefix = f"nsenter --target {self.host_pid} --pid --mount"

    def run_oractl(self, arguments):
        return self.module.run(f"{self.prefix} oractl {arguments}").out


def parse_counts(output):
    [probe] = json.loads(output)["probes"]
    return counts(probe)


def test_expressions_events_and_stacks(module):
    container = Container(module)
    pid, tid = container.pid, container.tid
    assert container.host_pid != pid != tid
    options = "--by pid,tid,arg0,arg1 --count 2 --duration 20 --format json"
    assert parse_counts(container.run_oractl(
        f"add-probe take_stack --binary /mnt/stack_shapes --where 'pid == {pid}' {options}"
    )) == {(pid, tid, pid, tid): 2}
    [host_tid] = {*map(int, module.run(f"ls /proc/{container.host_pid}/task").out.split())} - {
        container.host_pid}
    assert parse_counts(module.run(
        f"oractl add-probe take_stack --pid {container.host_pid} {options}"
    ).out) == {(container.host_pid, host_tid, pid, tid): 2}

    lines = container.run_oractl(f"trace take_stack --pid {pid} --count 2 --format json")
    events = [event for event in map(json.loads, lines.splitlines()) if "tid" in event]
    assert [(event["pid"], event["tid"]) for event in events] == [(pid, tid)] * 2
    # From the host, only the pid in the stack leads to the private mount.
    for stacks, expected_tid in (
            (container.run_oractl(f"profile --pid {pid} --once --format folded"), tid),
            (module.run(f"oractl profile --pid {container.host_pid} --once --format folded").out,
             host_tid)):
        assert any(f"tid={expected_tid};" in line and ";report_ids" in line
                   for line in stacks.splitlines()), stacks


def test_notices_and_owner(module):
    container = Container(module)
    monitor = module.spawn(f"exec {container.prefix} oractl monitor --format json")
    monitor.expect("listening", stderr=True)
    creator = module.spawn(
        f"exec {container.prefix} sh -c 'echo $$; exec oractl add-probe take_stack --latency "
        f"--notify 1ms --pid {container.pid} --duration 600'")
    creator_pid = int(creator.readline())
    assert json.loads(monitor.expect('"added"'))["pid"] == creator_pid
    notice = json.loads(monitor.expect('"slow"'))
    assert (notice["pid"], notice["comm"]) == (container.pid, "stack_shapes")
    assert f"goes when pid {creator_pid} ends" in module.read("/proc/oratrace/probes")
