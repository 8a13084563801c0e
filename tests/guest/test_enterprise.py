# SPDX-License-Identifier: GPL-2.0
"""Behaviour that differs on Enterprise Linux kernels, and the shortest use of the product."""

import json

from harness.waiting import wait_for
from probing import add, losses


def test_insmod_add_probe_and_cat_histograms(guest, oracle):
    instance = oracle.start("19c", servers=1)
    guest.run("insmod $ORATRACE_KO")
    guest.run("oractl add-probe kcbzvb")
    instance.run("mixed", count=40)
    blocks = instance.breakdown("kcbzvb", "file", "rdba")
    read_count = sum(row["count"] for row in blocks.values())
    assert read_count
    assert (f"{read_count} reads of {len(blocks)} distinct blocks"
            in guest.run("cat /proc/oratrace/histograms").out)


def test_a_build_for_another_kernel_is_refused(guest):
    """The loader ignores the release of a module with symbol versions, as for a weak module."""
    release = guest.kernel.release
    other_release = "3" + release[1:]
    image = guest.host_file("/opt/oratrace/oratrace.ko").read_bytes()
    guest.put("/tmp/other.ko", image.replace(release.encode(), other_release.encode()))
    result = guest.run("insmod /tmp/other.ko", check=False)
    assert result.code and "Invalid module format" in result.err
    assert (f"built for kernel {other_release}, not for {release}" if b"modversions" in image
            else "version magic") in guest.check_kernel()


def test_doctor_does_not_accept_a_weak_module(guest):
    def get_installation_finding(module_path):
        result = guest.run(f"""unshare --mount sh -c '
            mount -t tmpfs none /lib/modules && mkdir /lib/modules/$(uname -r) &&
            echo {module_path}: >/lib/modules/$(uname -r)/modules.dep &&
            oractl doctor --format json'""", check=False)
        [finding] = [item for item in json.loads(result.out)["findings"]
                     if item["subject"] == "installation"]
        return finding

    assert get_installation_finding("weak-updates/oratrace.ko.xz")["verdict"] == "problem"
    assert "is installed" in get_installation_finding("extra/oratrace.ko.xz")["finding"]


def test_a_page_fault_in_a_kprobe_handler_is_not_a_missed_hit(module):
    """The three probes share one address. 0x10000 is unmapped, and above the null page."""
    where = "--where 'comm == \"dd\"'"
    add(module, f"kernel:vfs_write {where} --by 'u64(0x10000)' --name counted")
    add(module, f"kernel:vfs_write {where} --latency --by 'u64(0x10000 + retval)' --name timed")
    add(module, f"kernel:vfs_write {where} --name plain")
    module.run("dd if=/dev/zero of=/dev/null bs=1 count=50 status=none")
    assert {name: losses(module.report(name)) for name in ("counted", "timed", "plain")} == {
        "counted": {"unreadable": 50}, "timed": {"unreadable": 50}, "plain": {}}


def test_wchan_is_the_innermost_function_of_the_kernel_stack(guest):
    sleeper = guest.spawn("exec /usr/bin/python3 -ISc 'import select; select.poll().poll()'")
    wait_for(lambda: "do_sys_poll" in guest.read(f"/proc/{sleeper.pid}/stack"))
    innermost = guest.read(f"/proc/{sleeper.pid}/stack").split()[1].partition("+")[0]
    report = json.loads(guest.run(f"oractl threads --pid {sleeper.pid} --state S --by wchan "
                                  "--duration 0.2 --format json").out)
    assert [row["key"]["wchan"] for row in report["rows"]] == [innermost]
