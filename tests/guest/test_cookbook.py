# SPDX-License-Identifier: GPL-2.0
"""The recipes of docs/probes.md on the real PostgreSQL and JVM, each against their own count."""

import re
import subprocess
from pathlib import Path

import pytest

from probing import add, add_all, counts, losses, reports, rows

MONITORS = Path(__file__).parent.parent / "workloads" / "Monitors.java"
JAVA_NAP_NS = 20_000_000
SCRIPT = ["BEGIN;", "SELECT pg_sleep(0.005);", "COMMIT;", "START TRANSACTION;", "ROLLBACK;"]


def check_transactions_and_queries(module, postgres):
    add_all(module, f"--binary {postgres.binary}",
            ends="'usdt:postgresql:transaction__[ac]*' --by func,pid",
            queries="usdt:postgresql:query__start --until usdt:postgresql:query__done "
                    "--by 'str(arg0)'")
    result = postgres.pgbench("-f /dev/stdin -c 2 -t 15", stdin="\n".join(SCRIPT))
    done = int(re.search(r"actually processed: (\d+)", result.out)[1])
    probes = reports(module)

    ends = counts(probes["ends"])
    clients = [pid for func, pid in ends if func == "postgresql:transaction__abort"]
    assert sum(ends["postgresql:transaction__abort", pid] for pid in clients) == done
    # Logging in is a transaction too.
    assert sum(ends["postgresql:transaction__commit", pid] - 1 for pid in clients) == done
    assert counts(probes["queries"]) == dict.fromkeys(SCRIPT, done)
    assert rows(probes["queries"])[SCRIPT[1]]["min"] >= 5_000_000
    assert losses(probes["queries"]) == {}


def where_the_metapage_is_read(binary):
    """The offset in ginInsertCleanup that reads the list's head, and the page's register."""
    code = subprocess.run(["objdump", "--disassemble=ginInsertCleanup", "--no-show-raw-insn",
                           binary], check=True, capture_output=True, text=True).stdout
    start = re.search(r"^(\w+) <ginInsertCleanup", code, re.MULTILINE)[1]
    read = re.search(r"(\w+):\s+mov\s+0x18\((%\w+)\).*\n.*cmp\s+\$0xffffffff", code)
    return int(read[1], 16) - int(start, 16), read[2]


def check_gin_pending_list(module, postgres):
    insert = "INSERT INTO notes SELECT ARRAY[n, n + 1, n + 2] FROM generate_series(1, 1500) n;"
    postgres.sql("CREATE EXTENSION pageinspect; CREATE TABLE notes (tags int[]);"
                 "CREATE INDEX by_tag ON notes USING gin (tags);")
    offset, page = where_the_metapage_is_read(postgres.binary)
    add_all(module, f"--binary {postgres.binary}", cleanups="ginInsertCleanup --latency",
            executor="standard_ExecutorRun --latency",
            pending=f"ginInsertCleanup+{offset} --by 'u32({page} + 0x24)'")
    statements = [insert,
                  "SELECT n_pending_pages FROM gin_metapage_info(get_raw_page('by_tag', 0));",
                  "SELECT 0 * gin_clean_pending_list('by_tag');"]
    answers = postgres.sql("\n".join(statements + [insert] + statements)).split()
    probes = reports(module)

    assert counts(probes["pending"]) == {int(pages): 1 for pages in answers[::2]}
    assert counts(probes["cleanups"]) == {(): 2}
    assert counts(probes["executor"]) == {(): 2 * len(statements) + 1}
    assert rows(probes["executor"])[()]["sum"] > rows(probes["cleanups"])[()]["sum"]


def test_postgresql(module, postgres):
    check_transactions_and_queries(module, postgres)
    module.oractl("del-probe", "--all")
    check_gin_pending_list(module, postgres)


@pytest.mark.exhaustive
def test_jvm(module, tmp_path):
    subprocess.run(["javac", "-d", tmp_path, MONITORS], check=True)
    module.put("/tmp/Monitors.class", (tmp_path / "Monitors.class").read_bytes())
    java = module.spawn("exec java -Xint -XX:+UseSerialGC -XX:+DTraceMonitorProbes "
                        "-XX:+DTraceMethodProbes -cp /tmp Monitors")
    java.expect("ready", timeout=300)
    add_all(module, f"--pid {java.pid}",
            pauses="usdt:hotspot:gc__begin --until usdt:hotspot:gc__end",
            monitors="usdt:hotspot:monitor__contended__enter "
                     "--until usdt:hotspot:monitor__contended__entered --by 'str(arg2, arg3)'")
    said = add(module, f"usdt:hotspot:method__entry --until usdt:hotspot:method__return "
                       f"--pid {java.pid} --name method --linear 0,100ms,10ms "
                       "--where 'str(arg3, arg4) == \"nap\"' "
                       "--by 'str(arg1, arg2), str(arg3, arg4)'")
    assert "-XX:+DTraceMethodProbes" in said
    java.write("\n")
    rounds = int(java.expect("done", timeout=300).split()[1])
    probes = reports(module)
    module.run("rm /tmp/Monitors.class")

    assert counts(probes["pauses"]) == {(): rounds}
    assert counts(probes["monitors"])["Monitors"] == rounds
    assert counts(probes["method"]) == {("Monitors", "nap"): rounds}
    assert rows(probes["method"])["Monitors", "nap"]["min"] >= JAVA_NAP_NS
