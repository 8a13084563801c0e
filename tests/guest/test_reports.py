# SPDX-License-Identifier: GPL-2.0
"""Reports and the commands around them, read by real parsers and checked against the workload."""

import collections
import csv
import io
import json
import signal

import pytest

from harness.waiting import until
from probing import SUBJECT, Subject, add_all, counts, reports, rows

ON_SUBJECT = f"--binary {SUBJECT}"


def read_csv(text):
    header, *lines = csv.reader(io.StringIO(text), strict=True)
    assert len(set(header)) == len(header)
    assert all(len(line) == len(header) for line in lines)
    return [dict(zip(header, line)) for line in lines]


def failure(guest, command, code=1, **options):
    result = guest.run(command, check=False, **options)
    assert (result.code, result.out) == (code, ""), result.err
    return result.err


def test_the_formats_agree(module):
    subject = Subject(module)
    add_all(module, ON_SUBJECT, spread="handle --hist 'arg0 - 100' --by 'str(arg2)'",
            each="handle --by arg0", naps="descend --latency")
    subject.do("work", 300)
    subject.do("descend", 1)
    probes = reports(module)
    table = read_csv(module.oractl("report", "--format", "csv").out)
    text = module.oractl("report").out

    red = rows(probes["spread"])["red"]
    values = range(-100, 200, 3)
    assert [red[name] for name in ("count", "sum", "min", "max")] == [100, sum(values), -100, 197]
    assert all(count == sum(low <= value < high for value in values)
               for low, high, count in red["buckets"])
    assert red["p50"] == pytest.approx(values[49], rel=0.04)
    [line] = [line for line in table if line["str(arg2)"] == "red"]
    assert all(int(line[name]) == red[name] for name in ("count", "sum", "min", "max", "p99"))
    assert collections.Counter(line["probe"] for line in table) == {
        "spread": 3, "each": 300, "naps": 1}
    assert counts(probes["each"]) == dict.fromkeys(range(300), 1)
    assert "left out: 250 rows below the top 50" in text
    assert ["red", "100", f"{sum(values):,}"] in [line.split()[:3] for line in text.splitlines()]
    assert "microseconds" in text
    [top] = json.loads(module.run("oractl report each --top 7 --format json").out)["probes"]
    assert (len(top["rows"]), top["omitted_rows"]) == (7, 293)


def test_traced_text_stays_text(module):
    texts = {b'a,"b";c': 'a,"b";c', b"two\r\nlines": "two\\x0d\\x0alines", b"=1+1": "'=1+1",
             b"\x1b[2J": "\\x1b[2J", b"\xff\xc3": "\\xff\\xc3", "é象".encode(): "é象"}
    module.put("/tmp/writer.py", "import os\nos.dup2(os.open('/dev/null', os.O_WRONLY), 99)\n"
               f"for text in {list(texts)!r}:\n    os.write(99, text)\n")
    add_all(module, "", writes="syscall:write --where 'arg0 == 99' --by 'str(arg1, arg2)'")
    module.run("python3 -S /tmp/writer.py && rm /tmp/writer.py")

    assert counts(module.report("writes")) == {
        text.decode(errors="backslashreplace"): 1 for text in texts}
    table = read_csv(module.oractl("report", "--format", "csv").out)
    assert {line["str(arg1, arg2)"] for line in table} == set(texts.values())
    text = module.run("LC_ALL=C oractl report").out
    assert text.replace("\n", "").isprintable()
    assert all(shown.lstrip("'") in text for shown in texts.values())


def test_intervals_add_up_while_the_probe_fires(module):
    subject = Subject(module)
    add_all(module, ON_SUBJECT, calls="handle --hist arg0 --by 'arg0 % 7'")
    subject.do("work", 50)
    module.oractl("reset")
    report = module.spawn("oractl report calls --format json 0.05")
    assert json.loads(report.readline())["probes"][0]["rows"] == []
    calls = subject.do("threads", 10000)
    intervals = [json.loads(line)["probes"][0] for line in report.interrupt().out.splitlines()]

    added = collections.Counter()
    for interval in intervals:
        for key, row in rows(interval).items():
            added.update({(key, "count"): row["count"], (key, "sum"): row["sum"]})
            added.update({(key, low): count for low, _, count in row["buckets"]})
    totals = collections.Counter()
    for key, row in rows(module.report("calls")).items():
        totals.update({(key, "count"): row["count"], (key, "sum"): row["sum"]})
        totals.update({(key, low): count for low, _, count in row["buckets"]})
    assert sum(bool(interval["rows"]) for interval in intervals) > 1
    assert added == totals
    assert sum(added[key, "sum"] for key in range(7)) == 4 * sum(range(10000))
    assert sum(interval["hits"] for interval in intervals) == calls


def test_csv_intervals_outlive_a_reset_and_a_new_probe(module):
    subject = Subject(module)
    add_all(module, ON_SUBJECT, calls="handle --by 'arg0 / 1000'")
    report = module.spawn("oractl report calls --format csv 0.1")
    report.expect("elapsed_ns")

    def work_and_see_it(calls):
        subject.do("work", calls)
        seen = 0
        for _ in until(lambda: seen >= calls):
            seen += int(report.readline().split(",")[5])

    work_and_see_it(30)
    module.oractl("reset", "calls")
    work_and_see_it(5)
    module.oractl("del-probe", "calls")
    add_all(module, ON_SUBJECT, calls="handle --by 'str(arg2)'")
    work_and_see_it(1)
    report.kill(signal.SIGTERM)
    result = report.wait(check=True)

    table = read_csv(result.out)
    assert sum(int(line["count"]) for line in table) == 36
    assert table[-1]["other_keys"] == "str(arg2)=red"
    assert "reset or added again" in result.err


def test_every_block_is_listed(module, oracle):
    orcl = oracle.start("12.1")
    module.oractl("add-probe", "kcbzvb")
    orcl.spin("blocks", 12000, blocks=100000, file=7)
    truth = {rdba: row["count"] for rdba, row in orcl.breakdown("kcbzvb", "rdba").items()}

    listed = "oractl report kcbzvb --blocks --format"
    table = read_csv(module.run(f"{listed} csv").out)
    assert len(table) == len(truth)
    assert {int(line["block"]): int(line["reads"]) for line in table} == truth
    [probe] = json.loads(module.run(f"{listed} json").out)["probes"]
    assert {block: reads for row in probe["rows"] for block, reads in row["blocks"]} == truth
    assert (probe["reads"], probe["distinct"]) == (12000, len(truth))
    assert all(blocks == sum(low <= reads < high for reads in truth.values())
               for low, high, blocks in probe["frequency"])
    assert sum(blocks for _, _, blocks in probe["frequency"]) == len(truth)
    assert len(module.run(f"{listed} text").out.splitlines()) == 1 + len(truth)
    assert f"12,000 reads, {len(truth):,} distinct" in module.oractl("report").out


def test_how_a_report_ends(module):
    add_all(module, ON_SUBJECT, calls="handle")
    assert len(module.run("oractl report --format json 100ms 3").out.splitlines()) == 3
    [probe] = json.loads(module.run("oractl report --format json --duration 0.5").out)["probes"]
    assert probe["elapsed_ns"] >= 0.5e9
    piped = module.run("set -o pipefail; oractl report 0.05 | head -1")
    assert piped.out.startswith("== calls: 0 hits") and piped.err == ""
    for words in "", "0.05":
        assert "No space left" in failure(module, f"oractl report {words} >/dev/full")


def test_listing_and_deleting(module):
    assert "oractl add-probe" in module.oractl("report").err
    assert reports(module) == {}
    subject = Subject(module)
    add_all(module, ON_SUBJECT, calls="handle", tails="'tail_*' --latency")
    subject.do("work", 12)

    listed = json.loads(module.oractl("list-probes", "--format", "json").out)["probes"]
    assert [[probe[name] for name in ("name", "state", "sites", "hits", "lost", "owner")]
            for probe in listed] == [["calls", "active", 1, 12, 0, None],
                                     ["tails", "active", 2, 0, 0, None]]
    sites = read_csv(module.oractl("list-probes", "--sites", "--format", "csv").out)
    assert sorted((site["name"], site["at"], site["file"]) for site in sites) == [
        ("handle+0", "entry", SUBJECT), ("tail_inner+0", "entry+exit", SUBJECT),
        ("tail_outer+0", "entry+exit", SUBJECT)]
    assert module.oractl("list-probes").out.splitlines()[1].split()[:4] == [
        "calls", "active", "1", "12"]

    for command in "report", "reset", "resume", "del-probe calls":
        assert "there are: calls, tails" in failure(module, f"oractl {command} cals")
    assert "is taken" in failure(module, f"oractl add-probe handle --name calls {ON_SUBJECT}")
    assert "does not count blocks" in failure(module, "oractl report calls --blocks")
    module.oractl("del-probe", "calls")
    assert list(reports(module)) == ["tails"]
    module.oractl("del-probe", "--all")
    assert reports(module) == {}


def test_a_throttled_probe_says_so_in_every_format(module):
    module.reload("cpu_budget=1")
    subject = Subject(module)
    add_all(module, ON_SUBJECT, calls="handle")
    for _ in range(30):
        subject.do("work", 50000)
        probe = module.report("calls")
        if probe["state"] != "active":
            break
    assert probe["state"] == "throttled"
    assert "throttled: probes took" in module.oractl("report").out
    assert "throttled: probes took" in module.oractl("report", "--format", "csv").err

    module.run("echo 100 >/sys/module/oratrace/parameters/cpu_budget && oractl resume calls")
    probe = module.report("calls")
    subject.do("work", 10)
    resumed = module.report("calls")
    assert (resumed["state"], resumed["hits"]) == ("active", probe["hits"] + 10)
    assert "that it spent paused" in module.oractl("report").out


def test_what_is_missing_comes_with_its_remedy(module):
    assert "with sudo" in failure(module, "oractl report", user="nobody")
    module.unload()
    assert "sudo modprobe oratrace" in failure(module, "oractl report")


def test_usage(guest):
    listing = guest.run("oractl --help").out.split("Commands:\n")[1].split("\n\n")[0]
    for command in (line.split()[0] for line in listing.splitlines()):
        assert f"  oractl {command} " in guest.run(f"oractl {command} --help").out.split(
            "Example")[1]
    assert guest.run("oractl --version").out.startswith("oractl ")
    for words, cause in {
            "reprot": "did you mean report", "report --format xml": "xml", "report 0": "INTERVAL",
            "report x 1 many": "COUNT", "report --top -1": "--top", "report --blocks": "name",
            "del-probe": "--all", "del-probe x --all": "--all", "resume": "name"}.items():
        assert cause in failure(guest, f"oractl {words}", code=2)
