# SPDX-License-Identifier: GPL-2.0
"""oractl export: the guest writes the files, and the real Prometheus on the host reads them."""

import json
import math
import re
import signal

import pytest

from harness import host, prometheus
from probing import SUBJECT, Subject, add

FOLDER = "/tmp/textfiles"
FILE = f"{FOLDER}/oratrace.prom"
EVENT = "log file sync"
DASHBOARD = json.loads((host.CHECKOUT / "packaging/grafana-dashboard.json").read_text())
# The slow host has the fleet's p99, but too few waits to show in a mean of the two hosts' own.
WAITS = {"quick": {"count": 1900, "us": 100, "us_max": 3000},
         "slow": {"count": 100, "us": 17000, "us_max": 32000}}


@pytest.fixture
def exporting(module):
    module.run(f"mkdir {FOLDER}")
    yield module
    module.kill_all()
    module.run(f"umount {FOLDER}; rm -r {FOLDER}")


def export(module):
    return module.run(f"oractl export --directory {FOLDER} 1 1 && cat {FILE}").out


def samples(text):
    lines = [line.rpartition(" ") for line in text.splitlines() if not line.startswith("#")]
    found = {name: float(value) for name, _, value in lines}
    assert len(found) == len(lines)
    return found


def wait_for(module, pattern):
    return module.run(f"until grep -qs '{pattern}' {FILE}; do sleep 0.2; done; cat {FILE}").out


def run_host(module, oracle, name):
    """Gives the file before and after the work, and each wait's true time in microseconds."""
    database = oracle.start("19c", sid=name)
    database.resume(tick=20)
    module.run("oractl add-probe waits && oractl add-probe blockio")
    database.pause()
    database.zero()
    files = []
    for waits in ({"count": 1, "us": 1024}, WAITS[name]):
        database.run("wait", event=EVENT, **waits)
        module.run("dd if=/dev/nullb0 of=/dev/null iflag=direct count=20")
        files.append(export(module))
    times = [us for us, count in database.events()[EVENT]["times_us"] for _ in range(count)]
    database.stop()
    module.reload("cpu_budget=100")
    return files, times


def dashboard_queries():
    for variable in DASHBOARD["templating"]["list"]:
        if match := re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]):
            yield "{{%s}}" % match[2], match[1]
    for panel in DASHBOARD["panels"]:
        for target in panel["targets"]:
            yield target["legendFormat"], target["expr"]


def fill_in(query):
    return re.sub(r"\$\w+", ".*", query.replace("$__rate_interval", "5m"))


def test_two_hosts_merge_into_one_p99(exporting, disks, oracle, tmp_path):
    disks.run("modprobe null_blk nr_devices=1 gb=1")
    hosts = {name: run_host(exporting, oracle, name) for name in WAITS}
    times = sorted(us for _, host_times in hosts.values() for us in host_times)
    true_p99 = times[math.ceil(0.99 * len(times)) - 1] / 1e6
    waits = f'oratrace_latency_seconds_bucket{{probe="waits",event="{EVENT}"}}'

    with prometheus.Fleet(tmp_path, list(hosts)) as fleet:
        for turn in (0, 1):
            fleet.serve({name: files[turn] for name, (files, _) in hosts.items()})
        prometheus.check_metrics(hosts["slow"][0][1])
        assert [value for _, value in fleet.query("node_textfile_scrape_error")] == [0, 0]

        buckets = {float(labels["le"]): count
                   for labels, count in fleet.query(f"sum by (le) ({waits})")}
        assert len(buckets) == 28
        assert buckets == {le: sum(us / 1e6 <= le for us in times) for le in buckets}
        [(_, total)] = fleet.query(f"sum({waits.replace('_bucket', '_sum')})")
        assert total == pytest.approx(sum(times) / 1e6, rel=1e-12)
        [(_, p99)] = fleet.query(f"histogram_quantile(0.99, sum by (le) ({waits}))")
        print(f"p99 {p99}, true {true_p99}")
        assert p99 == pytest.approx(true_p99, rel=0.1)

        for legend, query in dashboard_queries():
            results = fleet.query(fill_in(query))
            assert results and all(math.isfinite(value) for _, value in results), query
            for label in re.findall(r"{{(\w+)}}", legend):
                assert all(labels.get(label) for labels, _ in results), query
            if legend == "all hosts":
                assert results[0][1] == pytest.approx(true_p99, rel=0.15)


@pytest.mark.exhaustive
def test_series_are_bounded_private_and_never_go_back(exporting, oracle):
    orcl = oracle.start("19c")
    orcl.resume(tick=20)
    add(exporting, "waits --by sql_id")
    orcl.pause()
    add(exporting, "opiprs --by sql --name parses")
    exporter = exporting.spawn(f"exec oractl export --directory {FOLDER} --rows 3 0.2")
    assert "sql_id, which may be private" in exporter.expect("waits", stderr=True)

    # The later events are the heavier, and one that was folded comes back with still more.
    before, made = {}, 0
    for waits in [{"event": 170, "events": 4, "count": 4, "us": 10},
                  {"event": 172, "events": 5, "count": 50, "us": 90000}]:
        orcl.run("wait", **waits)
        made += waits["count"]
        orcl.run("parse", count=8)
        now = samples(wait_for(exporting, f'events_total.*parses.* {8 + 8 * bool(before)}$'))
        series = {name: value for name, value in now.items() if "latency_seconds" in name}
        counts = {name: value for name, value in series.items() if "_count{" in name}
        assert len(counts) == 4 and sum(counts.values()) == made
        assert all(series[name] >= value for name, value in before.items())
        before = series
    text = exporting.run(f"cat {FILE}", user="nobody").out
    for statement in orcl.truth()["statements"]:
        assert statement["sql_id"] not in text and "select" not in text.lower()

    # Another process gives the same numbers.
    report = "oractl report --format prometheus"
    assert before.items() <= samples(exporting.run(f"{report} --rows 3").out).items()
    included = exporting.run(f"{report} parses --include sql").out
    assert 'sql="select sysdate from dual"' in included
    assert included.count("\noratrace_events_total{") == 8
    prometheus.check_metrics(included)


@pytest.mark.exhaustive
def test_it_outlasts_faults_and_takes_its_file_along(exporting):
    subject = Subject(exporting)
    add(exporting, f"handle --binary {SUBJECT}")
    exporting.run(f"""
        mount -t tmpfs -o size=256k,uid=65534 none {FOLDER}
        echo mine >/tmp/victim && ln -s /tmp/victim {FILE}""")
    exporter = exporting.spawn(f"exec oractl export --directory {FOLDER} 0.01")
    exporter.expect("exporting to", stderr=True)
    assert exporting.run("cat /tmp/victim; rm /tmp/victim").out == "mine\n"
    made = subject.do("work", 7)
    whole = wait_for(exporting, f"events_total.* {made}$")
    lengths = exporting.run(f"for _ in {{1..200}}; do mapfile all <{FILE}; echo ${{#all[@]}}; done")
    assert set(lengths.out.split()) == {str(whole.count("\n"))}

    exporting.run(f"while :; do cat /dev/zero >>{FOLDER}/filler; done 2>&- & sleep 2; kill $!")
    exporter.expect("No space left", stderr=True)
    assert samples(exporting.read(FILE)).keys() == samples(whole).keys()
    exporting.run(f"rm {FOLDER}/filler; until rmmod oratrace; do :; done")
    assert "handle" not in wait_for(exporting, "^oratrace_up 0")
    exporting.load()
    wait_for(exporting, "^oratrace_up 1")
    exporter.kill(signal.SIGTERM)
    exporter.wait(check=True)
    assert exporting.run(f"ls -A {FOLDER}").out == ""

    for words, code, cause in [("export --directory /nowhere", 1, "No such file"),
                               ("export --directory /proc", 1, "cannot write"),
                               ("export --rows 5001", 2, "limit is 5000"),
                               ("report --format prometheus 5", 2, "oractl export"),
                               ("report --format xml", 2, "csv and prometheus")]:
        result = exporting.run(f"oractl {words}", check=False)
        assert result.code == code and cause in result.err
