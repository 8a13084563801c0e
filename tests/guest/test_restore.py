# SPDX-License-Identifier: GPL-2.0
"""oractl restore, once and as the service runs it."""

import signal

import pytest

from probing import add, reports

CONF = "/tmp/probes.conf"


def syncs(module):
    rows = module.report("waits")["rows"]
    return {row["key"]["instance"]: row["count"] for row in rows
            if row["key"]["event"] == "log file sync"}


def sync(instance, count):
    instance.run("wait", count=count, event="log file sync", us=250)


def wait_for(service, text):
    service.expect(text, stderr=True, timeout=300)


def test_a_failing_line_spares_the_others_and_a_second_run_keeps_counts(module):
    add(module, "syscall:getppid --name mine")
    module.put(CONF, "waits\nsyscall:sync --bye pid\nsyscall:sync\nsyscall:getpid --name mine\n")
    for _ in range(2):
        result = module.run(f"oractl restore {CONF}; status=$?; sync; exit $status", check=False)
        assert result.code == 1 and "3 of the 4 probes" in result.err
    for text in ["line 1: no Oracle instance", "line 2: unrecognized", "line 4: a probe named"]:
        assert text in result.err
    probes = reports(module)
    assert sorted(probes) == ["mine", "syscall:sync"] and probes["syscall:sync"]["hits"] == 2


@pytest.mark.exhaustive
def test_the_service_follows_instances_relinks_and_its_file(module, oracle):
    module.put(CONF, "waits\nsyscall:sync --name kept\nsyscall:getpid --name dropped\n")
    service = module.spawn(f"exec oractl restore --watch --interval 1 {CONF}")
    wait_for(service, "it will be tried again")
    wait_for(service, "dropped is attached")
    module.run("sync")

    orcl = oracle.start("19c", servers=1)
    wait_for(service, "waits is attached")
    sync(orcl, 10)
    second = oracle.start("19c", sid="second", servers=1)
    sync(second, 5)
    # Unlike oractl report, this shows names only once the service has given them to the module.
    module.run("until grep -q 'second.*log file sync' /proc/oratrace/histograms; do sleep 1; done",
               timeout=300)
    assert syncs(module) == {"orcl": 10, "second": 5}

    second.stop()
    orcl.stop()
    oracle.install("12.1", orcl.home)
    orcl = oracle.start(home=orcl.home, servers=1)
    wait_for(service, "waits starts again from zero")
    wait_for(service, "waits is attached")
    sync(orcl, 7)
    assert syncs(module) == {"orcl": 7} and module.report("waits")["state"] == "active"

    module.oractl("del-probe", "waits")
    wait_for(service, "waits was deleted")
    assert "oracle" not in module.run(f"ls -l /proc/{service.pid}/fd").out
    module.put(CONF, "syscall:sync  --name 'kept'\nwaits\n")
    module.run(f"kill -HUP {service.pid}")
    wait_for(service, "waits is attached")
    probes = reports(module)
    assert sorted(probes) == ["kept", "waits"] and probes["kept"]["hits"] == 1

    add(module, "syscall:getppid --name mine")
    service.kill(signal.SIGTERM)
    assert service.wait().code == 0 and list(reports(module)) == ["mine"]


@pytest.mark.exhaustive
def test_a_named_binary_is_probed_before_it_runs_and_its_home_can_be_freed(module, oracle):
    home = "/tmp/home"
    module.run(f"mkdir {home} && mount -t tmpfs tmpfs {home}")
    module.put(CONF, f"kcbzvb --binary {home}/bin/oracle\n")
    service = module.spawn(f"exec oractl restore --watch --interval 1 {CONF}")
    wait_for(service, "it will be tried again")
    oracle.install("19c", home)
    wait_for(service, "kcbzvb is attached")
    module.run(f"mv {home}/bin/oracle {home}/bin/oracleO")
    oracle.install("19c", home)
    wait_for(service, "kcbzvb is attached")
    assert module.report("kcbzvb")["state"] == "active"

    assert "busy" in module.run(f"umount {home}", check=False).err
    service.kill(signal.SIGTERM)
    service.wait()
    module.run(f"umount {home} && rmdir {home}")
