# SPDX-License-Identifier: GPL-2.0
"""Small recordings, written from the documented schema alone."""

import json
import sqlite3
import time

from harness import host

START = 1_700_006_400  # 2023-11-15 00:00:00 UTC
WHO = ["user", "comm", "cmdline", "instance", "db_user"]
WHAT = ["state", "syscall", "file", "wchan", "kstack", "wait", "event"]
ZERO_BUCKET = 1024


def packed(items):
    return json.dumps(items, separators=(",", ":"))


def bucket_of(microseconds):
    """The first bucket of a power of two."""
    return ZERO_BUCKET + 16 * (microseconds.bit_length() + 6)


class Recording:
    """Times are seconds from START. Leaving a with block closes the file."""

    def __init__(self, folder, began=0, host_name="db1", name=None):
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(START + began))
        self.path = folder / (name or f"{host_name}-{stamp}.db")
        self.db = sqlite3.connect(self.path)
        self.db.executescript((host.CHECKOUT / "user/store/schema.sql").read_text().join(
            ["PRAGMA synchronous = OFF; BEGIN;",
             "PRAGMA application_id = 0x6f727472; PRAGMA user_version = 1; COMMIT;"]))
        self.ids = {}
        self.add("recording", host_name, "boot", "6.12", 4, "1.0", self.ms(began), 0)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.db.commit()
        self.db.close()

    @staticmethod
    def ms(second):
        return round(1000 * (START + second))

    def add(self, table, *values):
        self.db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values)

    def id_of(self, table, *values):
        known = self.ids.setdefault(table, {})
        if values not in known:
            known[values] = len(known) + 1
            self.add(table, known[values], *values)
        return known[values]

    def text(self, text):
        return text and self.id_of("texts", text)

    def sample(self, cells):
        pid = cells.get("pid", 1)
        thread = self.id_of("threads", pid, pid, cells.get("sid"), None,
                            *(self.text(cells.get(column)) for column in WHO))
        activity = self.id_of("activities",
                              *(self.text(({"state": "R"} | cells).get(name)) for name in WHAT))
        return [thread, activity, self.text(cells.get("sql")) or 0]

    def ticks(self, start, end, samples, hidden=None):
        listed = packed([self.sample(cells) for cells in samples])
        for second in range(start + 1, end + 1):
            self.add("ticks", self.ms(second), 1000, 100, listed)
        self.add("coverage", self.ms(start), self.ms(end), "proc", hidden)

    def stacks(self, start, end, stacks, hertz=1):
        """Each is (pid, comm, functions, samples)."""
        listed = []
        for pid, comm, functions, samples in stacks:
            call = self.id_of("calls", None, self.text(comm), self.text("key"))
            for function in functions:
                call = self.id_of("calls", call, self.text(function), self.text("user"))
            listed.append([call, pid, samples])
        self.add("stack_periods", None, self.ms(end), 1000 * (end - start), 10**9 // hertz,
                 packed(listed))

    def series(self, probe, key, table, idle):
        table = self.id_of("probe_tables", *map(self.text, [probe, table, "histogram"]), 1,
                           None, None, None)
        known = self.ids.setdefault("series", {})
        identity = (table, *key.items())
        if identity not in known:
            known[identity] = len(known) + 1
            self.add("series", known[identity], table, idle)
            for position, (name, value) in enumerate(key.items()):
                self.add("series_keys", known[identity], position, self.text(name),
                         self.text(value if value is None else str(value)), isinstance(value, int))
        return known[identity]

    def latencies(self, start, probe, key, microseconds, count, table="latency", idle=False):
        """So many events of a power of two, in the 15 seconds from start."""
        ns = 1000 * microseconds
        self.add("series_periods", self.ms(start), self.series(probe, key, table, idle), count,
                 count * ns, ns, ns, ns, ns, bucket_of(microseconds), packed([count]))
        self.db.execute("INSERT INTO probe_periods VALUES (?, ?, 15000, 0, ?3)"
                        " ON CONFLICT (time_ms, probe) DO UPDATE SET hits = hits + ?3",
                        (self.ms(start), self.text(probe), count))

    def notice(self, second, kind, message, probe=None, pid=None, latency_ns=None):
        self.add("notices", None, self.ms(second), kind, probe, pid, latency_ns, message)
