# SPDX-License-Identifier: GPL-2.0
"""oractl blocks, against the stand-in's log of reads and a plain LRU cache."""

import collections
import csv
import json
import signal

import pytest
from commanding import watch, watch_json
from standin import KNOWN_VERSIONS


def absorbed(blocks, buffers):
    cache, hits = collections.OrderedDict(), 0
    for block in blocks:
        hits += cache.pop(block, 0)
        cache[block] = 1
        if len(cache) > buffers:
            cache.popitem(last=False)
    return hits / len(blocks)


def assert_groups(rows, name, instance, field):
    truth = instance.breakdown("kcbzvb", field)
    assert {row[name]: (row["reads"], row["distinct"], row["repeated"]) for row in rows} == {
        key: (row["count"], row["distinct"], row["count"] - row["distinct"])
        for key, row in truth.items()}


def assert_counts(report, instance):
    assert_groups(report["files"], "file", instance, "file")
    assert_groups(report["objects"], "data_object", instance, "object")
    assert_groups(report["processes"], "tid", instance, "tid")


def assert_advice(advice, reads, block_size):
    blocks = [(read["file"], read["rdba"]) for read in reads]
    assert (advice["reads"], advice["distinct"]) == (len(blocks), len(set(blocks)))
    for size in advice["sizes"]:
        assert size["absorbed"] == pytest.approx(
            absorbed(blocks, size["cache_bytes"] // block_size), abs=1e-6)
    assert advice["sizes"][-1]["absorbed"] == pytest.approx(
        advice["repeated"] / len(blocks), abs=1e-6)


def test_each_version_and_block_size_has_its_own_exact_report(module, oracle):
    sizes = dict(zip(KNOWN_VERSIONS, [2048, 8192, 16384, 32768]))
    instances = {version: oracle.start(version, sid=f"db{size}", block_size=size, blocks=64,
                                       cache=16) for version, size in sizes.items()}

    def work():
        for seed, instance in enumerate(instances.values()):
            instance.run("mixed", count=60, pattern="mixed", seed=seed)

    result = watch_json(module, "blocks", work)
    assert not any(result["lost"].values())
    reports = {report["instance"]: report for report in result["instances"]}
    for version, instance in instances.items():
        report = reports[instance.sid]
        reads = [call for call in instance.truth(log=True)["log"] if call["call"] == "kcbzvb"]
        buffered = [read for read in reads if not read.get("direct")]
        assert 0 < len(buffered) < len(reads) == report["reads"]
        assert_counts(report, instance)
        assert {file["block_size"] for file in report["files"]} == {sizes[version]}
        assert_advice(report["storage_cache"], reads, sizes[version])
        assert_advice(report["buffer_cache"], buffered, sizes[version])
        heat = collections.Counter((read["file"], read["rdba"]) for read in reads)
        hottest = sorted(heat.items(), key=lambda item: (-item[1], item[0]))[:10]
        assert [((block["file"], block["rdba"]), block["reads"])
                for block in report["hottest"]] == hottest


@pytest.mark.parametrize("threaded,servers", [(True, 4), (False, 500)])
def test_threads_and_many_processes(module, oracle, threaded, servers):
    orcl = oracle.start(threaded=threaded, cache=0, blocks=8)
    orcl.connect(servers - 1, fork=not threaded)
    [report] = watch_json(module, "blocks", lambda: orcl.run("sequential", count=4))["instances"]
    assert_counts(report, orcl)
    assert {(row["pid"], row["tid"], row["comm"]) for row in report["processes"]} == {
        (server["pid"], server["tid"], server["comm"]) for server in orcl.servers}


def test_text_and_csv_show_a_loop_and_blocks_without_an_object(module, oracle):
    orcl = oracle.start(cache=0, blocks=32, bitmaps=True)

    def work():
        orcl.run("sequential", count=128, pattern="loop", file=4)

    lines = [line.split() for line in watch(module, "blocks", work).out.splitlines()]
    assert "orcl: 128 reads, 32 first-time and 96 repeated".split() in lines
    assert ["-", "8", "2", "6"] in lines
    assert ["4", "0x01000080", "128", "16777344", "4"] in lines
    assert lines.count(["192.0", "KiB", "0.0%"]) == 2
    assert lines.count(["256.0", "KiB", "75.0%", "#" * 38]) == 2

    rows = list(csv.DictReader(watch(
        module, "blocks --format csv --block-size 16k --where 'rdba % 2'", work).out.splitlines()))
    assert [(row["reads"], row["distinct"]) for row in rows if row["section"] == "total"] == [
        ("64", "16")]
    assert (rows[-1]["section"], rows[-1]["cache_bytes"], rows[-1]["absorbed"]) == (
        "buffer_cache_sizes", str(16 * 16384), "0.750000")


def test_a_stopped_reader_keeps_the_counts_and_withholds_the_advice(module, oracle):
    orcl = oracle.start(nowhere=True)
    module.reload("cpu_budget=100 memory_limit=16")
    command = module.spawn("exec oractl blocks --format json")
    command.expect("Ctrl-C", stderr=True)
    command.kill(signal.SIGSTOP)
    orcl.spin("blocks", 30000)
    command.kill(signal.SIGINT)
    command.kill(signal.SIGCONT)
    result = command.wait(check=True)
    output = json.loads(result.out)
    [report] = output["instances"]
    assert_groups(report["files"], "file", orcl, "file")
    assert report["lost_events"] == output["lost"]["ring_full"] > 0
    assert report["lost_events"] + report["processes"][0]["reads"] == 30000
    assert report["storage_cache"] is None and "too many for advice" in result.err


def test_an_unknown_version_needs_a_profile_and_works_with_one(module, oracle):
    orcl = oracle.start("unknown", cache=0)

    def work():
        orcl.zero()
        orcl.run("sequential", count=20)

    refused = watch(module, "blocks", work).out
    assert ": none" in refused and "lost 20 (mismatch)" in refused and "profile" in refused

    module.run("mkdir -p /etc/oratrace/profiles")
    module.put("/etc/oratrace/profiles/new.ini",
               "[kcbzvb]\nfile = ecx\nrdba = esi\ncheck = u32(rdx + 4) == rdba\n")
    try:
        result = watch(module, "blocks --format json", work)
    finally:
        module.run("rm -r /etc/oratrace")
    [report] = json.loads(result.out)["instances"]
    assert_groups(report["files"], "file", orcl, "file")
    assert [row["data_object"] for row in report["objects"]] == [None]
    assert "20 blocks did not tell their size, and count as 8.0 KiB" in result.err


@pytest.mark.exhaustive
def test_a_throttled_run_gives_no_advice(module, oracle):
    module.reload("")
    orcl = oracle.start("19c")
    result = watch(module, "blocks --format json", lambda: orcl.spin("blocks", 1_000_000))
    output = json.loads(result.out)
    assert output["paused_ns"] and output["instances"][0]["storage_cache"] is None
    assert "the probe was throttled" in result.err
