# SPDX-License-Identifier: GPL-2.0
"""The method: what a tool adds to a workload, if it saw every event, against a target."""

import shlex
import signal
from dataclasses import dataclass
from fractions import Fraction

from harness.module import Module

from .tools import PEER_TIMEOUT, Bpftrace, Oratrace, in_peer_root
from .workloads import LOOP

WARM_UP_EVENTS = 1000
EVENTS = 50_000
REAL_TIME_REPEATS = 5
UNFLUSHED = 100  # lines that a reader may hold in its buffer until it ends


class InvalidRun(Exception):
    """The tool's count is not the workload's."""


@dataclass
class Cost:
    amount: float  # instructions or nanoseconds
    peak_mib: float = None


@dataclass
class Target:
    """The share of the best peer's cost that oratrace may take."""

    share: Fraction
    above_floor: bool

    def verdict(self, costs):
        """A sentence, or nothing if a tool that it needs did not run."""
        amounts = {name: cost.amount for name, cost in costs.items()}
        floor, ours = amounts.pop("floor", None), amounts.pop("oratrace", None)
        base = floor if self.above_floor else 0
        if None in (base, ours) or not amounts:
            return None
        peer = min(amounts, key=amounts.get)
        ratio = (ours - base) / (amounts[peer] - base)
        return (f"{'own cost' if self.above_floor else 'in all'} {ratio:.3f} of {peer}'s; "
                f"target {self.share}: {met(ratio <= self.share)}")


def met(condition):
    return "met" if condition else "NOT MET"


def own_cost(share):
    return Target(Fraction(share), above_floor=True)


def in_all(share):
    return Target(Fraction(share), above_floor=False)


def check_count(counted, made, strays=0):
    if not made <= counted <= made + strays:
        raise InvalidRun(f"counted {counted:,} of {made:,} events")


def timed(guest, script, **options):
    """A script's output, and the CPU time and peak memory of its processes."""
    result = guest.run("TIMEFORMAT='%3U %3S'; time /usr/bin/time -f %M sh -c "
                       + shlex.quote(script), timeout=PEER_TIMEOUT, **options)
    peak_kib, user, system = map(float, result.err.split()[-3:])
    return result.out, Cost((user + system) * 1e9, peak_kib / 1024)


@dataclass
class Row:
    """The cost per event."""

    name: str
    title: str
    workload: object
    target: Target
    tools: list
    strays: int = 0  # how many events other processes may add
    per = "added per event"

    def measure(self, guest, tool):
        repeats = 1 if guest.accelerator == "icount" else REAL_TIME_REPEATS
        make_events = self.workload.start(guest)

        def time_per_event():
            make_events(WARM_UP_EVENTS)
            return min(make_events(EVENTS) for _ in range(repeats)) / EVENTS

        untraced = time_per_event()
        detach = tool.attach(guest)
        traced = time_per_event()
        check_count(detach(), WARM_UP_EVENTS + repeats * EVENTS, self.strays)
        return Cost(traced - untraced)

    def verdicts(self, costs):
        return [self.target.verdict(costs)]


@dataclass
class SwitchRow(Row):
    """Other threads switch too, and the first stacks go to oractl until it trusts the rest."""

    strays: int = EVENTS // 10
    per = "added per switch"

    def measure(self, guest, tool):
        make_events = self.workload.start(guest)
        make_events(WARM_UP_EVENTS)
        untraced = make_events(EVENTS)
        detach = tool.attach(guest)
        make_events(WARM_UP_EVENTS)
        guest.run("sleep 1")
        traced = make_events(EVENTS)
        counted = detach()
        if counted is not None:
            check_count(counted, EVENTS, self.strays)
        return Cost((traced - untraced) / EVENTS)


@dataclass
class SampleRow(Row):
    """The workload's events are turns of a loop, and a sample comes whenever it is due."""

    hz: int = 0
    turns = 500_000_000
    per = "added per sample"

    def measure(self, guest, tool):
        spin = self.workload.start(guest)
        spin(WARM_UP_EVENTS)
        untraced = spin(self.turns)
        detach = tool.attach(guest)
        warming = spin(self.turns // 10)
        guest.run("sleep 1")
        traced = spin(self.turns)
        due = int((warming + traced) * self.hz / 1e9)
        # The libbpf tool drops a sample whose stack collides with another in its table.
        check_count(detach(), due - due // 200, due)
        return Cost((traced - untraced) / (traced * self.hz / 1e9))


@dataclass
class PrintRow:
    """The CPU time that printing each call of bench_function adds, the reader's included. A tool
    prints one line with "arg1=" for each."""

    name: str
    title: str
    target: Target
    tools: list
    per = "added per event, reader included"

    @staticmethod
    def cpu_per_event(guest, workload, readers, events, lines):
        """In one command, since a reader that polls would go on spending between two."""
        tasks = " ".join(f"/proc/{each.pid}/task/*/schedstat" for each in [workload, *readers])
        before, after = guest.run(f"""
            spent() {{ awk '{{ sum += $1 }} END {{ printf "%.0f\\n", sum }}' {tasks}; }}
            spent; echo {events} >/proc/{workload.pid}/fd/0
            for try in {{1..100}}; do
                sleep 0.2; (($(grep -c arg1= /tmp/events) >= {lines - UNFLUSHED})) && break
            done; spent""", timeout=PEER_TIMEOUT).out.split()
        workload.readline()
        return (int(after) - int(before)) / events

    def measure(self, guest, tool):
        guest.run(": >/tmp/events")
        workload = guest.spawn(f"exec {LOOP} call")
        self.cpu_per_event(guest, workload, [], WARM_UP_EVENTS, 0)
        untraced = self.cpu_per_event(guest, workload, [], EVENTS, 0)
        reader = tool.start(guest, "/tmp/events")
        self.cpu_per_event(guest, workload, [reader], WARM_UP_EVENTS, WARM_UP_EVENTS)
        traced = self.cpu_per_event(guest, workload, [reader], EVENTS, WARM_UP_EVENTS + EVENTS)
        reader.kill(signal.SIGINT)
        reader.wait(timeout=PEER_TIMEOUT)
        printed = guest.run("grep -c arg1= /tmp/events; rm /tmp/events; rmmod oratrace; :").out
        check_count(int(printed), WARM_UP_EVENTS + EVENTS)
        return Cost(traced - untraced)

    def verdicts(self, costs):
        return [self.target.verdict(costs)]


@dataclass
class StartRow:
    """CPU time and peak memory of a whole short run, which for oratrace includes insmod."""

    name: str
    title: str
    target: Target
    memory_mib: int
    per = "in all"
    tools = [Bpftrace(f"uprobe:{LOOP}:bench_function {{ @result = count(); }}"),
             Oratrace(f"bench_function --binary {LOOP}")]

    def measure(self, guest, tool):
        if tool.name == "oratrace":
            Module(guest).unload()
            # As DKMS installs it.
            guest.run("strip -g -o /tmp/oratrace.ko $ORATRACE_KO")
            script = (f"insmod /tmp/oratrace.ko && oractl add-probe {tool.arguments} --format json "
                      f"-- {LOOP} call && rmmod oratrace")
        else:
            script = in_peer_root(f"{tool.command()} -c '{LOOP} call'")
        # The first run fills the page cache.
        for _ in range(2):
            output, cost = timed(guest, script, stdin="1\n")
        check_count(tool.count(output), 1)
        return cost

    def verdicts(self, costs):
        yield self.target.verdict(costs)
        if "oratrace" in costs:
            fits = costs["oratrace"].peak_mib <= self.memory_mib
            yield f"peak memory target {self.memory_mib} MiB: {met(fits)}"
