# SPDX-License-Identifier: GPL-2.0
"""The Oracle stand-in in a guest; tests/standin/README.md has its options and its truth.

    def test_waits(oracle):
        orcl = oracle.start("19c", servers=2)
        orcl.run("wait", count=10, event="log file sync", us=250)
        assert orcl.events()["log file sync"]["sum_us"] == 5000
"""

import json
import math
import shlex

KNOWN_VERSIONS = ["11.2", "12.1", "19c", "23ai"]
VERSIONS = [*KNOWN_VERSIONS, "unknown", "alien"]
BUILT_HOMES = "/opt/oratrace/homes"
BASE = "/tmp/oracle"


def percentile(event, percent):
    """The exact percentile of a row of waits, in microseconds, by nearest rank."""
    rank = math.ceil(event["count"] * percent / 100)
    for time, count in event["times_us"]:
        rank -= count
        if rank <= 0:
            return time


class Instance:
    """Keyword arguments become the launcher's NAME=VALUE options."""

    def __init__(self, guest, directory, home, sid, user):
        self.guest = guest
        self.directory = directory
        self.home = home
        self.binary = f"{home}/bin/oracle"
        self.sid = sid
        self.user = user
        self.processes = []

    def command_line(self, name, **options):
        words = [f"{key}={int(value) if isinstance(value, bool) else value}"
                 for key, value in options.items()]
        return shlex.join(["standin", name, self.directory, *words])

    def command(self, name, **options):
        output = self.guest.run(self.command_line(name, **options), user=self.user).out
        return json.loads(output) if output else None

    @property
    def servers(self):
        """Every server that has connected, by number."""
        return [process for process in self.processes if "server" in process]

    def start(self, **options):
        self.processes = self.command("start", home=self.home, sid=self.sid, **options)

    def connect(self, servers=1, **options):
        started = self.command("connect", servers=servers, **options)
        self.processes += started
        return started

    def run(self, work="mixed", **options):
        self.command("run", work=work, **options)

    def spin(self, work, count, **options):
        """Returns the loop's nanoseconds."""
        return self.command("spin", work=work, count=count, **options)["elapsed_ns"]

    def finish(self, **options):
        self.command("finish", **options)

    def pause(self):
        self.command("pause")

    def resume(self, **options):
        self.command("resume", **options)

    def zero(self):
        self.command("zero")

    def stop(self):
        self.command("stop")

    def truth(self, log=False):
        return self.command("truth", log=log)

    def breakdown(self, call, *fields):
        """The rows of one call, keyed by the fields' value, or by a tuple of them if several."""
        rows = self.command("breakdown", call=call, by=",".join(fields))
        if len(fields) == 1:
            return {row[fields[0]]: row for row in rows}
        return {tuple(row[field] for field in fields): row for row in rows}

    def events(self):
        """The waits, by event name."""
        return {row["event"]: row for row in self.breakdown("kskthewt", "event_id").values()}


class Oracle:
    def __init__(self, guest):
        self.guest = guest
        self.homes = set()
        self.started = 0

    def install(self, version, home=None):
        """Copies a version into a home, and returns the home. A binary that is there already is
        replaced by a new inode, as a relink does."""
        home = home or f"{BASE}/product/{version}"
        self.guest.run(shlex.join(["install", "-D", f"{BUILT_HOMES}/{version}/bin/oracle",
                                   f"{home}/bin/oracle"]))
        self.homes.add(home)
        return home

    def start(self, version="19c", sid="orcl", home=None, user=None, **options):
        """Starts an instance, installing the version first unless the home is installed."""
        home = home or f"{BASE}/product/{version}"
        if home not in self.homes:
            self.install(version, home)
        self.started += 1
        instance = Instance(self.guest, f"{BASE}/instance{self.started}", home, sid, user)
        self.guest.run(f"install -d -o {user or 'root'} {instance.directory}")
        instance.start(**options)
        return instance

    def remove(self):
        self.guest.kill_all()
        binaries = [f"{home}/bin/oracle" for home in self.homes]
        self.guest.run(shlex.join(["rm", "-rf", BASE, *binaries]))
