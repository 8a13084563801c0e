# SPDX-License-Identifier: GPL-2.0
"""oractl layout: from the stand-in's spool to session fields that equal its truth."""

import json
import re

import pytest
from commanding import by_keys, true_counts, watch_probe

FOLDER = "/etc/oratrace/profiles"
FIELDS = "sid serial container user sql_hash object p1 p2 p3"

pytestmark = pytest.mark.aslr


@pytest.fixture(autouse=True)
def no_profile_is_left(module):
    yield
    module.run("rm -rf /etc/oratrace")


def spool(instance, style="script"):
    return instance.guest.run(instance.command_line("spool", style=style)).out


def import_spool(module, text, words="", check=True):
    return module.run(f"oractl layout - {words}", stdin=text.encode(), check=check)


def layouts(module):
    return json.loads(module.run("oractl layout --check --format json").out)["layouts"]


def assert_fields_are_true(module, instance):
    def work():
        instance.pause()
        instance.zero()
        instance.run("mixed", count=10)

    waits = watch_probe(module, "waits --by sid,serial,container,object --where 'sid > 13' --idle",
                        work)
    assert by_keys(waits, "sid", "object") == true_counts(instance, "kskthewt", "sid", "object")
    assert set(by_keys(waits, "sid", "serial", "container")) == {
        (server["sid"], server["serial"], server["container"]) for server in instance.servers}


def test_an_unknown_version_gains_its_session_fields(module, oracle):
    orcl = oracle.start("unknown", tick=20, servers=2, blocks=32)
    refusal = module.run("oractl waits --by session", check=False)
    assert refusal.code == 1 and "sid is not available" in refusal.err
    assert "oractl layout" in refusal.err

    import_spool(module, spool(orcl, "plain"))
    [layout] = layouts(module)
    assert (layout["pointer"], layout["fields"]) == ("ksupga_ + 56", FIELDS)
    assert layout["profile"].startswith(FOLDER)
    profile = module.read(layout["profile"])
    assert "event = filler event 1000\n" in profile
    assert "\n252 = db file sequential read\n" in profile
    assert_fields_are_true(module, orcl)


def test_23ai_threads_without_ksupga_gain_serial_object_and_container(module, oracle):
    home = oracle.install("23ai")
    module.run(f"sed -i s/ksupga_/renamed/g {home}/bin/oracle")
    orcl = oracle.start("23ai", tick=20, servers=2, blocks=32, threaded=True)
    assert layouts(module)[0]["missing"] == "serial container sql_id object"
    import_spool(module, spool(orcl, "csv"))
    [layout] = layouts(module)
    assert layout["pointer"].startswith("fsbase - ") and layout["fields"] == FIELDS
    assert_fields_are_true(module, orcl)


@pytest.mark.exhaustive
def test_each_home_takes_its_own_spool_alone(module, oracle):
    instances = [oracle.start(version, sid=f"db{version[:2]}", tick=20, nowhere=True)
                 for version in ["11.2", "12.1", "19c"]]
    spools = [spool(instance) for instance in instances]
    for text, words, cause in [
            (spools[2], "", "--instance"),
            (spools[1], "--instance db19", "KSUSEOPC 1602"),
            (re.sub(r"(KSUSENUM +)2168", r"\g<1>2100", spools[2]), "--instance db19", "KSUSENUM"),
            (spools[2].replace("log file sync", "log file sink"), "--instance db19", "event 172")]:
        refusal = import_spool(module, text, words, check=False)
        assert refusal.code == 1 and cause in refusal.err
    module.run("test ! -e /etc/oratrace")

    for instance, text in zip(instances, spools):
        import_spool(module, text, f"--instance {instance.sid}")
    found = {layout["binary"]: layout for layout in layouts(module)}
    assert len({layout["profile"] for layout in found.values()}) == 3
    assert [found[instance.binary]["missing"] for instance in instances] == [
        "sql_id", "sql_id", None]


@pytest.mark.exhaustive
def test_a_second_import_keeps_what_the_site_wrote(module, oracle):
    orcl = oracle.start("19c", home="/tmp/oracle/odd [home]*", tick=20, nowhere=True)
    text = spool(orcl)
    path = import_spool(module, text).err.split()[-1]
    imported = module.read(path)
    module.put(path, imported + "# ours\n")
    assert f"kept as {path}.1" in import_spool(module, text).err
    assert (module.read(path), module.read(f"{path}.1")) == (imported, imported + "# ours\n")
    assert len(module.run(f"ls -A {FOLDER}").out.split()) == 2

    module.unload()
    assert "KSUSESER = 2172\n" in import_spool(module, text, "--dry-run").out
    assert "x$kqfco" in module.run("oractl layout", user="nobody").out
