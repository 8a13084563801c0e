# SPDX-License-Identifier: GPL-2.0
"""oractl runs as root, among processes and files that other users control."""

import json

import pytest

from probing import add

SUBJECT = "/opt/oratrace/bin/stack_subject"


@pytest.fixture
def oratab(guest):
    guest.run("install -o daemon -g daemon /dev/null /etc/oratab")
    yield
    guest.run("rm /etc/oratab")


def test_an_impostor_neither_names_nor_adds_waits(module, oracle, oratab):
    impostor = oracle.start("11.2", user="nobody", servers=1)
    orcl = oracle.start("19c", user="daemon", servers=1)
    said = add(module, "waits")
    assert f"{impostor.binary} is left out" in said
    impostor.run("wait", count=7, event="log file sync", us=100)
    orcl.run("wait", count=10, event="log file sync", us=100)
    rows = {row["key"]["event"]: row["count"] for row in module.report("waits")["rows"]}
    assert rows["log file sync"] == 10
    assert set(rows) <= set(orcl.events())


def test_a_library_is_emptied_and_a_program_replaced_by_a_pipe(module):
    module.run(f"""mkdir /tmp/theirs && cd /tmp/theirs && cp {SUBJECT} program &&
        cp $(ldd program | awk '/libc.so/ {{ print $3 }}') .""", user="nobody")
    run = module.spawn("exec oractl offcpu --where 'comm == \"program\"' --format json")
    run.expect("is attached", stderr=True)
    module.run("""cd /tmp/theirs && LD_LIBRARY_PATH=. ./program sleep 10 &&
        : >libc.so.6 && rm program && mkfifo program""", user="nobody")
    report = json.loads(run.interrupt().out)
    assert report["total"] >= 10 * 50e6 * 0.9
    module.run("rm -r /tmp/theirs")
