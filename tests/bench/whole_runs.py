# SPDX-License-Identifier: GPL-2.0
"""Rows about whole runs: the throughput that a server loses, and what each command spends."""

import json
import re
from dataclasses import dataclass
from fractions import Fraction

from harness.module import Module
from harness.postgres import Postgres

from .measure import Cost, InvalidRun, met, timed
from .tools import PEER_TIMEOUT, perf
from .workloads import ORACLE_HOME

NO_PROBES = "no probes"
ORACLE_PROBES = "add-probe waits lio kcbzvb"
NOISE = 0.015  # between two runs of a server under -icount


@dataclass
class ProbeSet:
    """An oractl command that stays running, or leaves probes; or the module alone."""

    label: str
    name: str = "oratrace"

    def attach(self, guest):
        """Gives a function that fails unless all went well."""
        if self.name != "floor":
            Module(guest).reload()
        if self.label == ORACLE_PROBES:
            guest.run(f"rm -rf /tmp/orcl && standin start /tmp/orcl home={ORACLE_HOME}")
        for what in self.label.split()[1:] if self.label.startswith("add-probe") else ():
            guest.run(f"oractl add-probe {what}")
        if self.label in ("floor", NO_PROBES) or self.label.startswith("add-probe"):
            return lambda: None
        process = guest.spawn(f"exec oractl {self.label} >/dev/null")

        def check():
            process.interrupt(timeout=PEER_TIMEOUT)

        return check


class Pgbench:
    transactions = 2000

    def start(self, guest):
        server = Postgres(guest)

        def run():
            output = server.pgbench(f"-S -t {self.transactions} --random-seed 1").out
            return 1e9 / float(re.search(r"tps = ([\d.]+)", output)[1])

        return run


class Fio:
    reads = 50_000

    def start(self, guest):
        guest.run("modprobe null_blk irqmode=0")

        def run():
            [job] = json.loads(guest.run(
                "fio --name=reads --filename=/dev/nullb0 --direct=1 --rw=randread --norandommap "
                f"--number_ios={self.reads} --output-format=json").out)["jobs"]
            return 1e9 / job["read"]["iops"]

        return run


@dataclass
class ThroughputRow:
    """One CPU that is never idle, so all that oratrace spends, oractl included, is lost."""

    name: str
    title: str
    workload: object
    tools: list
    per = "per operation"

    def measure(self, guest, tool):
        Module(guest).unload()
        run = self.workload.start(guest)
        check = tool.attach(guest)
        guest.run("sleep 3")
        # Caches fill, and oractl opens the files of the programs that it meets.
        run()
        guest.run("sleep 1")
        cost = Cost(run())
        check()
        return cost

    def verdicts(self, costs):
        untraced = costs.get("floor")
        for label, cost in costs.items() if untraced else ():
            lost = 1 - untraced.amount / cost.amount
            if label == NO_PROBES:
                yield f"{label}: {lost:.2%} lost; target nothing: {met(lost <= NOISE)}"
            elif cost is not untraced:
                yield f"{label}: {lost:.2%} lost"


@dataclass
class Command:
    label: str
    line: str
    name: str = "oratrace"


@dataclass
class CommandsRow:
    """Each command once, beside an instance that is at work, and a module that has probes."""

    name: str
    title: str
    tools: list
    per = "in all"

    @staticmethod
    def measure(guest, tool):
        Module(guest).reload()
        guest.run(f"rm -rf /tmp/orcl && standin start /tmp/orcl home={ORACLE_HOME} servers=4 && "
                  "standin resume /tmp/orcl tick=20 && "
                  "oractl add-probe waits --name all && oractl add-probe blockio")
        return timed(guest, f"exec >/dev/null; {tool.line}")[1]

    @staticmethod
    def verdicts(costs):
        return []


@dataclass
class FlameRow:
    """From samples of pgbench to folded stacks. oractl is charged with its whole run, as it unwinds
    while it samples, and perf only with what follows its recording."""

    name: str
    title: str
    tools: list
    per = "per sample"
    target = Fraction(1, 2)
    seconds = 1
    hz = 999
    FOLD = r"""awk 'BEGIN { RS = ""; FS = "\n" } { stack = "";
        for (i = NF; i > 1; i--) { split($i, word, " "); stack = stack ";" word[2] }
        count[stack]++ } END { for (stack in count) print stack, count[stack] }'"""

    def measure(self, guest, tool):
        Module(guest).reload()
        server = Postgres(guest)
        load = guest.spawn(server.pgbench_command("-S -T 1000"))
        guest.run("sleep 0.3")
        if tool.name == "perf":
            guest.run(perf(f"record -q -a -F {self.hz} {tool.line} -N -o /tmp/perf.data "
                           f"/bin/sleep {self.seconds}"), timeout=PEER_TIMEOUT)
            load.kill()
            line = perf(f"script -i /tmp/perf.data --no-inline -F comm,ip,sym | {self.FOLD}")
        else:
            line = (f"oractl profile --frequency {self.hz} --duration {self.seconds} {tool.line} "
                    "--format folded")
        folded, cost = timed(guest, line)
        samples = sum(int(stack.split()[-1]) for stack in folded.splitlines())
        if samples < 0.8 * self.hz * self.seconds:
            raise InvalidRun(f"folded only {samples} samples")
        return Cost(cost.amount / samples, cost.peak_mib)

    def verdicts(self, costs):
        if len(costs) == 2:
            ratio = costs["oratrace"].amount / costs["perf"].amount
            yield f"{ratio:.3f} of perf's; target {self.target}: {met(ratio <= self.target)}"
