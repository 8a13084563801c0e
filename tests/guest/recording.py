# SPDX-License-Identifier: GPL-2.0
"""A running oractl record, and its files as sqlite3 reads them."""

import json
import shlex
import signal

from harness.waiting import wait_for

FOLDER = "/tmp/recordings"


class Recorder:
    def __init__(self, guest):
        self.guest = guest
        self.folder = FOLDER
        self.process = None

    def start(self, options="", attached=(), folder=FOLDER, environment=""):
        """Returns once the probes with these names are attached, in this order."""
        self.folder = folder
        self.process = self.guest.spawn(
            f"{environment} exec oractl record --dir {folder} {options}")
        self.expect("recording into")
        for name in attached:
            self.expect(f"record.{name} is attached")

    def expect(self, text):
        return self.process.expect(text, stderr=True)

    def stop(self):
        """Gives all that it said."""
        self.process.kill(signal.SIGTERM)
        return self.process.wait(check=True).err

    def rows(self, sql, user=None):
        """Of all files, as lists."""
        out = self.guest.run(f"""
            shopt -s nullglob
            for file in {self.folder}/*.db; do
                sqlite3 -readonly -json -cmd '.timeout 5000' $file {shlex.quote(sql)} || exit
            done""", user=user).out
        return [list(row.values()) for row in json.loads(out.replace("]\n[", ",") or "[]")]

    def total(self, sql):
        return sum(row[0] or 0 for row in self.rows(sql))

    def totals(self, sql):
        """The second column, added up by the first."""
        sums = {}
        for key, amount in self.rows(sql):
            sums[key] = sums.get(key, 0) + amount
        return sums

    def wait_for(self, sql, least=1):
        wait_for(lambda: self.total(sql) >= least, pause=0.5)

    def wait_for_ticks(self, count):
        ticks = "SELECT count(*) FROM ticks"
        self.wait_for(ticks, self.total(ticks) + count)

    def spans(self):
        """The covered times in seconds, joined where they meet, in the order of the files."""
        spans = []
        for start, end in self.rows("SELECT from_ms / 1e3, to_ms / 1e3 FROM coverage"):
            if spans and abs(start - spans[-1][1]) < 0.5:
                spans[-1][1] = end
            else:
                spans.append([start, end])
        return spans

    def notices(self, kind):
        return [row[0] for row in self.rows(f"SELECT message FROM notices WHERE kind = '{kind}'")]

    def check_files(self):
        assert {row[0] for row in self.rows("PRAGMA integrity_check")} == {"ok"}
