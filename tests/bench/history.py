# SPDX-License-Identifier: GPL-2.0
"""oractl history over a day of recordings, and over ten. The status is 1 if a target is missed."""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from harness import host, programs

START, DAY = 1_700_006_400, 86_400
STAMP = "%Y%m%dT%H%M%SZ"
TARGET_SECONDS = 2
GROUPINGS = ["", "--by wait,sql", "--by pid,sid,comm", "--by sql --match event=db*"]
OTHERS = ["--format html", "--show histograms", "--format folded", "--by wait --interval 1m",
          "--format pylatencymap --probe waits", "--show notices"]
MANY_GROUPS = ["--by pid,sql,wait"]  # more than a day of them is over the limit
TIMES = {"recording": ["began_ms"], "coverage": ["from_ms", "to_ms"], **dict.fromkeys(
    ["ticks", "stack_periods", "probe_periods", "series_periods", "notices"], ["time_ms"])}


def copy_later(path, days):
    """The same work so many days later, by other processes."""
    name, stamp = path.stem.split("-")
    later = datetime.strptime(stamp, STAMP) + timedelta(days)
    copy = shutil.copy(path, path.with_stem(f"{name}-{later:{STAMP}}"))
    with closing(sqlite3.connect(copy, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        db.execute("UPDATE threads SET pid = pid + ?1, tid = tid + ?1", [days * 10**6])
        for table, columns in TIMES.items():
            changes = ", ".join(f"{column} = {column} + ?1" for column in columns)
            db.execute(f"UPDATE {table} SET {changes}", [1000 * DAY * days])


def measure(command):
    """The CPU seconds and the peak MiB."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run(folder, days, tally):
    command = [programs.oractl()["bin/oractl"], "history", folder, "--from", "start"]
    rows = json.loads(host.run(*command, "--by", "wait", "--format", "json"))["rows"]
    is_met = {row["key"]["wait"]: row["time_ns"] / 10**9 / days for row in rows} == tally["wait"]
    size = sum(path.stat().st_size for path in folder.iterdir())
    print(f"\n{days} d: {days * sum(tally['wait'].values()):,} samples, {len(tally['sql']):,} "
          f"statements, {days * tally['stacks']:,} stacks, {size >> 20:,} MiB; "
          f"the sums are {'right' if is_met else 'WRONG'}", flush=True)
    for options in GROUPINGS + OTHERS + MANY_GROUPS * (days == 1):
        seconds, mib = measure(command + options.split())
        is_missed = options not in OTHERS and seconds > days * TARGET_SECONDS
        print(f"  {options or '(the default groups)':40}{seconds:7.2f} s of CPU{mib:7,.0f} MiB"
              f"{'   MISSED' * is_missed}", flush=True)
        is_met &= not is_missed
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=100, help="active on average")
    parser.add_argument("--days", type=int, default=10, help="of the second run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tally = json.loads(host.run(programs.incident(), folder, START, DAY, options.sessions))
        is_met = run(folder, 1, tally)
        copies = [(path, days) for path in folder.glob("*.db") for days in range(1, options.days)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda copy: copy_later(*copy), copies))
        return int(not (run(folder, options.days, tally) and is_met))


if __name__ == "__main__":
    sys.exit(main())
