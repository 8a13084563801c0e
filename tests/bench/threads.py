# SPDX-License-Identifier: GPL-2.0
"""The cost of a thread sample, for each sleeping thread."""

import json
from dataclasses import dataclass
from fractions import Fraction

from harness.module import Module

from .measure import Cost, check_count, met
from .tools import PEER_TIMEOUT

# No distribution packages xcapture. This is what its /proc version took under the same method.
XCAPTURE_INSTRUCTIONS = 24_300
HZ = 2
FEW_SAMPLES = 2
MORE_SAMPLES = 32  # a whole cycle of the /proc sampler's refreshing


@dataclass
class SamplingCost(Cost):
    start: float = 0
    is_instructions: bool = True


@dataclass
class Sampler:
    kind: str
    name = "oratrace"

    def run(self, guest, samples, sleepers):
        """The run's CPU time in ns, its samples, its threads and its peak memory in MiB."""
        done = guest.run(
            f"TIMEFORMAT='%3U %3S'; time /usr/bin/time -f %M oractl threads --sampler {self.kind} "
            f"--state all --by state,comm,syscall --frequency {HZ} --duration {samples / HZ} "
            "--format json", timeout=PEER_TIMEOUT)
        report = json.loads(done.out)
        check_count(sum(row["threads"] for row in report["rows"]
                        if list(row["key"].values()) == ["S", "thread_subject", "pause"]),
                    sleepers, strays=1)
        peak_kib, user, system = map(float, done.err.split()[-3:])
        return (user + system) * 1e9, report["samples"], report["threads"], peak_kib / 1024


@dataclass
class ThreadRow:
    """The difference between a long and a short run, in which every thread is reported."""

    name: str
    title: str
    sampler: str
    kind: str  # of sleeper
    count: int
    share: str
    per = "per sleeping thread and sample"

    @property
    def tools(self):
        return [Sampler(self.sampler)]

    def measure(self, guest, tool):
        if self.sampler == "module":
            Module(guest).reload()
        # The main thread runs between any two samples, so its process is never passed over.
        guest.spawn(f"exec thread_subject {self.kind} {self.count} {500 // HZ}").expect(
            "ready", timeout=PEER_TIMEOUT)
        guest.run("sleep 1")
        short_ns, few, threads, _ = tool.run(guest, FEW_SAMPLES, self.count)
        long_ns, many, _, peak_mib = tool.run(guest, FEW_SAMPLES + MORE_SAMPLES, self.count)
        Module(guest).unload()
        steady = (long_ns - short_ns) / (many - few) / threads
        return SamplingCost(steady, peak_mib, short_ns / threads - few * steady,
                            guest.accelerator == "icount")

    def verdicts(self, costs):
        cost = costs["oratrace"]
        yield f"getting to know a thread takes {cost.start:,.0f} once"
        if cost.is_instructions:
            ratio = cost.amount / XCAPTURE_INSTRUCTIONS
            yield (f"in all {ratio:.4f} of xcapture's {XCAPTURE_INSTRUCTIONS:,} (not run here); "
                   f"target {self.share}: {met(ratio <= Fraction(self.share))}")
