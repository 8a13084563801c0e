# SPDX-License-Identifier: GPL-2.0
"""A name means all the calls of its function, once each, or the report says what is missing."""

import json
import re

from probing import add_all, counts, follow, refusal, reports

NAME_SUBJECT = "/opt/oratrace/bin/name_subject"
ITERATIONS = 10


def run_with_probes(module, **probes):
    """Returns the reports of persistent probes on one run of name_subject."""
    subject = module.spawn(f"exec {NAME_SUBJECT} wait")
    subject.expect("ready")
    add_all(module, f"--pid {subject.pid}", **probes)
    subject.write("\n")
    subject.expect("argc 2")
    return reports(module)


def test_clones_count_under_the_name_of_their_function(module):
    probes = run_with_probes(module, plain="scale --latency", glob="'sca*'",
                             clone="scale.constprop.0", arguments="scale --by arg0", part="split")
    assert counts(probes["plain"]) == {(): 3 * ITERATIONS} and "note" not in probes["plain"]
    assert counts(probes["glob"]) == {"scale": 3 * ITERATIONS}
    assert counts(probes["clone"]) == {(): ITERATIONS}
    assert counts(probes["arguments"]) == {7: ITERATIONS}
    assert re.search(r"1 of 2 reasons.*clone scale\.\S+ is left out", probes["arguments"]["note"])
    assert counts(probes["part"]) == {(): ITERATIONS}
    assert ".part clone" in probes["part"]["note"]


def test_cxx_names(module):
    probes = run_with_probes(
        module, overloads="shop::Cart::add", unscoped="parse_query", plus="'shop::Cart::operator+'",
        times="'shop::Cart::operator*'", glob="'shop::Cart::[a~]*'")
    assert {name: counts(probe) for name, probe in probes.items()} == {
        "overloads": {(): 2 * ITERATIONS}, "unscoped": {(): ITERATIONS}, "plus": {(): ITERATIONS},
        "times": {(): ITERATIONS},
        "glob": {"shop::Cart::add": 2 * ITERATIONS, "shop::Cart::~Cart": ITERATIONS}}


def test_an_ifunc_is_probed_at_its_implementation(module):
    marked = "--binary libc --where 'arg2 == 777'"
    probes = run_with_probes(module, own="selected", compare=f"memcmp {marked}")
    assert counts(probes["own"]) == counts(probes["compare"]) == {(): ITERATIONS}
    copies = follow(module, f"memcpy {marked}", NAME_SUBJECT)
    assert counts(copies) == {(): ITERATIONS} and "calls of memmove" in copies["note"]
    assert "IFUNC" in refusal(module, f"selected -- {NAME_SUBJECT}")
    assert "IFUNC" in refusal(module, "gettimeofday --binary libc")


def test_force_sets_no_return_probe_where_there_is_no_return_address(module):
    for name in ["_start", "outlined"]:
        assert "not entered by a call" in refusal(
            module, f"{name} --latency --force -- {NAME_SUBJECT}")
    result = module.run(f"oractl add-probe '*' --latency --force --format json -- {NAME_SUBJECT}")
    assert "argc 1\n" in result.err
    assert counts(json.loads(result.out)["probes"][0])["jump_out"] == ITERATIONS


def test_a_kernel_function_that_exists_only_as_a_clone(module):
    assert counts(follow(module, "kernel:finish_task_switch --by comm", "sleep 0.1"))["sleep"] > 0


def test_kernel_functions_that_share_a_name(module):
    """Each of these files is read by another static function named type_show."""
    files = ["/sys/devices/system/cpu/cpu0/cache/index0/type", "/sys/class/net/lo/type",
             "/sys/kernel/irq/0/type"]
    assert counts(follow(module, "kernel:type_show", f"cat {' '.join(files)}")) == {(): len(files)}


def test_a_library_name_covers_every_file_that_it_fits(module):
    module.run("""
        mkdir -p /tmp/twins/tmp/twins && cd /tmp/twins && for version in 1 2; do
            sed s/libaio.so.1/libtwi.so.$version/ /usr/lib/x86_64-linux-gnu/libaio.so.1 |
                tee libtwi.so.$version >tmp/twins/libtwi.so.$version
        done && ldconfig -r /tmp/twins -C /cache /tmp/twins
    """)
    listed = module.run("unshare --mount sh -c 'mount --bind /tmp/twins/cache /etc/ld.so.cache && "
                        "oractl list io_setup --binary libtwi --format json'; rm -r /tmp/twins")
    assert {entry["file"] for entry in json.loads(listed.out)["probes"]} == {
        "/tmp/twins/libtwi.so.1", "/tmp/twins/libtwi.so.2"}


def test_list_defaults_to_the_running_instance(module, oracle):
    oracle.start("19c")
    assert "kcbzvb" in module.oractl("list", "kcbz*").out
