# SPDX-License-Identifier: GPL-2.0
"""The module's notices and oractl monitor, against what the workloads counted themselves."""

import csv
import json
import signal
import time
from datetime import datetime

import pytest

from harness.waiting import until
from probing import SUBJECT, Subject, add, losses
from traces import set_parameter, stats

RATE = 100
LISTENERS = 16
NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"


class Monitor:
    def __init__(self, module, words="--format json", prefix=""):
        self.process = module.spawn(f"exec {prefix} oractl monitor {words}")
        self.process.expect("listening", stderr=True)

    def next(self, kind):
        return json.loads(self.process.expect(f'"{kind}"'))

    def output(self):
        return self.process.interrupt().out

    def end(self):
        return [json.loads(line) for line in self.output().splitlines()]


def of_kind(notices, kind):
    return [notice for notice in notices if notice["kind"] == kind]


def test_only_the_privileged_hear_anything(module):
    first = Monitor(module)
    [port] = module.run(f"""
        for fd in /proc/{first.process.pid}/fd/*; do
            [[ $(readlink $fd) =~ socket:.([0-9]+) ]] || continue
            awk -v inode=${{BASH_REMATCH[1]}} '$10 == inode {{ print $3 }}' /proc/net/netlink
        done""").out.split()
    first.process.kill()
    first.process.wait()
    refused = [module.spawn(f"exec {who}") for who in [
        f"{NOBODY} eavesdropper {port}",
        "setpriv --bounding-set -sys_admin eavesdropper 0",
        f"{NOBODY} unshare --map-root-user --net eavesdropper 0"]]
    admitted = module.spawn("exec unshare --net eavesdropper 0")
    assert admitted.readline().strip() == "Success"
    for listener in refused:
        assert listener.readline().strip() == "Operation not permitted"

    add(module, "syscall:sync")
    module.oractl("del-probe", "--all")
    for listener in [admitted, *refused]:
        listener.close_stdin()
        assert listener.wait(check=True).out.split()[-1] == ("2" if listener is admitted else "0")
    result = module.run(f"{NOBODY} oractl monitor", check=False)
    assert result.code == 1 and "sudo" in result.err and not result.out


def test_a_probe_from_start_to_end(module):
    subject = Subject(module)
    monitor = Monitor(module)
    add(module, f"handle --binary {SUBJECT} --by arg0 --hist arg0 --name full")
    assert "--by arg0" in monitor.next("added")["message"]
    set_parameter(module, "memory_limit", 2)
    subject.do("work", 6000)
    monitor.next("full")
    lost = losses(module.report("full"))["table_full"]

    set_parameter(module, "cpu_budget", 1)
    subject.process.write(f"work {10**15}\n")
    assert "probes took" in monitor.next("throttled")["message"]
    subject.process.kill()
    set_parameter(module, "cpu_budget", 100)
    lost_in_all = losses(module.report("full"))["table_full"]
    module.oractl("resume", "full")
    assert monitor.next("resumed")["comm"] == "oractl"

    # A listener does not keep the module loaded.
    module.unload()
    result = monitor.process.wait()
    notices = [json.loads(line) for line in result.out.splitlines()]
    assert result.code == 1 and "unloaded" in result.err
    assert [notice["kind"] for notice in notices[-2:]] == ["removed", "unloaded"]
    assert sum(notice["count"] for notice in of_kind(notices, "full")) == lost_in_all >= lost
    assert "not loaded" in module.run("oractl monitor", check=False).err


def test_slow_io_and_waits(disks, oracle):
    disks.run("modprobe null_blk nr_devices=1 gb=1 irqmode=2 completion_nsec=60000000")
    disks.run("cp /bin/dd /tmp/$'d\\e[2Jd'")
    orcl = oracle.start("19c")
    orcl.resume(tick=20)
    monitor = Monitor(disks, "--io 50ms --waits 1s --by sid --format json")
    text, table = Monitor(disks, ""), Monitor(disks, "--format csv")
    orcl.pause()
    orcl.run("wait", count=3, event="log file sync", us=1_500_000)
    orcl.run("wait", count=5, event="log file sync", us=1_000_000)
    orcl.run("wait", count=2, event="SQL*Net message from client", us=9_000_000)
    reader = disks.spawn("exec /tmp/d?[[]2Jd if=/dev/nullb0 of=/dev/null iflag=direct count=4")
    reader.wait(check=True)

    slow = of_kind(monitor.end(), "slow")
    waits = [notice for notice in slow if notice["probe"].startswith("waits")]
    [server] = orcl.servers
    assert [(wait["latency_ns"], wait["pid"], wait["comm"], wait["key"]["instance"],
             wait["key"]["event"], wait["key"]["sid"]) for wait in waits] == 3 * [
        (1_500_000_000, server["pid"], server["comm"], "orcl", "log file sync", str(server["sid"]))]
    reads = [notice for notice in slow if notice.get("pid") == reader.pid]
    assert [(read["comm"], read["key"]) for read in reads] == 4 * [
        ("d\x1b[2Jd", {"device": "nullb0", "op": "read"})]
    assert all(read["latency_ns"] >= 60_000_000 for read in reads)
    lines = text.output()
    assert lines.count("(d\\x1b[2Jd): device = nullb0, op = read") == 4 and "\x1b" not in lines
    rows = csv.DictReader(table.output().splitlines())
    assert [int(row["latency_ns"]) for row in rows if row["kind"] == "slow"] == [
        notice["latency_ns"] for notice in slow]
    disks.run("rm /tmp/d?[[]2Jd")


@pytest.mark.exhaustive
def test_an_instance_that_starts_later_gets_its_names(module, oracle):
    first = oracle.start("19c", tick=20)
    monitor = Monitor(module, "--waits 1s --format json")
    first.stop()
    late = oracle.start("19c", sid="late")
    late.run("wait", event="log file sync", us=2_000_000)
    key = monitor.next("slow")["key"]
    for _ in until(lambda: "event" in key):
        late.run("wait", event="log file sync", us=2_000_000)
        key = monitor.next("slow")["key"]
    assert (key["instance"], key["event"]) == ("late", "log file sync")


@pytest.mark.exhaustive
def test_a_flood_is_limited_and_every_notice_is_accounted_for(module):
    subject = Subject(module)
    awake, stuck = Monitor(module), Monitor(module)
    stuck.process.kill(signal.SIGSTOP)
    add(module, f"syscall:getppid --pid {subject.pid} --notify 1ns")
    made = 0
    for _ in until(lambda: stats(module)["notices_missed"]):
        made += subject.do("syscalls", 2000)
        time.sleep(0.5)
    module.oractl("del-probe", "--all")
    stuck.process.kill(signal.SIGCONT)
    while json.loads(stuck.process.expect("no room for"))["probe"]:
        pass

    notices = awake.end()
    slow, over_rate = of_kind(notices, "slow"), of_kind(notices, "dropped")
    first, *_, last = (datetime.fromisoformat(notice["time"]) for notice in slow)
    assert RATE < len(slow) <= RATE * (1.2 + (last - first).total_seconds())
    assert sum(notice["count"] for notice in over_rate) == made - len(slow)
    assert stats(module)["notices_over_rate"] == made - len(slow)
    # The two beyond the events are the probe's coming and going.
    assert sum(notice.get("count", 1) for notice in stuck.end()) == made + 2


@pytest.mark.exhaustive
def test_listeners_are_limited_and_leave_with_their_sockets(module):
    listeners = [module.spawn("exec eavesdropper 0") for _ in range(LISTENERS)]
    assert {listener.readline().strip() for listener in listeners} == {"Success"}
    assert f"{LISTENERS} listeners already" in module.run("oractl monitor", check=False).err
    listeners[0].kill()
    listeners[0].wait()
    module.oractl("monitor", "--duration", "0.1")
    assert "has a latency" in module.run("oractl add-probe timer:9 --notify 1s", check=False).err
