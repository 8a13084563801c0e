# SPDX-License-Identifier: GPL-2.0
"""Sources of events. start() returns a function that makes N events and returns their time."""

import json
from dataclasses import dataclass

LOOP = "/opt/oratrace/bin/bench_loop"
ORACLE_HOME = "/opt/oratrace/homes/19c"
ORACLE = f"{ORACLE_HOME}/bin/oracle"


def elapsed_ns(line, count):
    result = json.loads(line)
    assert result["count"] == count
    return result["elapsed_ns"]


@dataclass
class Loop:
    arguments: str
    setup: str = "true"
    program: str = LOOP

    def start(self, guest):
        guest.run(self.setup)
        process = guest.spawn(f"exec {self.program} {self.arguments}")

        def make_events(count):
            process.write(f"{count}\n")
            return elapsed_ns(process.readline(), count)

        return make_events


@dataclass
class OracleSpin:
    arguments: str

    def start(self, guest):
        guest.run(f"rm -rf /tmp/orcl && standin start /tmp/orcl home={ORACLE_HOME}")
        return lambda count: elapsed_ns(
            guest.run(f"standin spin /tmp/orcl {self.arguments} count={count}").out, count)
