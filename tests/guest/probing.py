# SPDX-License-Identifier: GPL-2.0
"""What the tests of ad hoc probes share."""

import json
import shlex

SUBJECT = "/opt/oratrace/bin/probe_subject"
NAP_NS = 2_000_000
COLOURS = ["red", "green", "light blue"]


class Subject:
    """A running tests/workloads/probe_subject.c."""

    def __init__(self, guest, command=SUBJECT):
        self.process = guest.spawn(command)
        self.pid = self.process.pid
        self.do("work", 0)

    def do(self, command, number):
        """Gives the calls that it counted itself."""
        self.process.write(f"{command} {number}\n")
        return int(self.process.readline(stderr=True, timeout=120).split()[1])


def add(module, words):
    """Gives what add-probe said."""
    return module.run(f"oractl add-probe {words}").err


def refusal(module, words, code=1):
    result = module.run(f"oractl add-probe {words}", check=False)
    assert result.code == code, result.err
    return result.err


def follow(module, words, command):
    """The report of a probe on one command."""
    result = module.run(f"oractl add-probe {words} --format json -- {command}")
    [probe] = json.loads(result.out)["probes"]
    return probe


def add_all(module, target, **probes):
    """One probe for each keyword, which names it."""
    module.run(" && ".join(f"oractl add-probe {words} --name {shlex.quote(name)} {target}"
                           for name, words in probes.items()))


def reports(module):
    probes = json.loads(module.oractl("report", "--format", "json").out)["probes"]
    return {probe["name"]: probe for probe in probes}


def rows(probe):
    """By key: the value itself for one column, else a tuple."""
    keys = (tuple(row["key"].values()) for row in probe["rows"])
    return {key[0] if len(key) == 1 else key: row for key, row in zip(keys, probe["rows"])}


def counts(probe):
    return {key: row["count"] for key, row in rows(probe).items()}


def losses(probe):
    return {cause: count for cause, count in probe["lost"].items() if count}
