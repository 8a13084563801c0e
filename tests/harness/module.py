# SPDX-License-Identifier: GPL-2.0
"""oratrace.ko and oractl in a guest."""

import json
import shlex

EXACT_COUNTS = "cpu_budget=100"


class Module:
    """A guest that can load oratrace.ko; run(), spawn() and the rest are the guest's."""

    def __init__(self, guest):
        self.guest = guest

    def __getattr__(self, name):
        return getattr(self.guest, name)

    def load(self, parameters=EXACT_COUNTS):
        self.guest.run(f"insmod $ORATRACE_KO {parameters}")

    def unload(self):
        self.guest.run("[ ! -d /sys/module/oratrace ] || rmmod oratrace")

    def reload(self, parameters=EXACT_COUNTS):
        self.unload()
        self.load(parameters)

    def oractl(self, *arguments, **options):
        """Each argument is one word; options are those of run()."""
        return self.guest.run(shlex.join(["oractl", *map(str, arguments)]), **options)

    def report(self, name, *options):
        output = self.oractl("report", name, "--format", "json", *options).out
        [probe] = json.loads(output)["probes"]
        return probe
