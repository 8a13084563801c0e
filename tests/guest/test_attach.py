# SPDX-License-Identifier: GPL-2.0
"""Attaching to the right files and processes, and refusing what cannot fire or costs too much."""

import signal

import pytest

from probing import SUBJECT, Subject, add, counts, follow, refusal, reports

CONTAINER = f"""
    mkdir -p /tmp/box/{{image,upper,work,root}} && cp {SUBJECT} /tmp/box/image/server
    exec unshare --mount sh -c 'cd /tmp/box &&
        mount -t overlay -o lowerdir=image,upperdir=upper,workdir=work overlay root &&
        exec root/server'
"""

pytestmark = pytest.mark.aslr


@pytest.fixture
def scratch(module):
    yield
    module.run("rm -rf /tmp/box /tmp/server /tmp/server.new")


def test_running_and_later_processes_and_pid(module):
    early, chosen = Subject(module), Subject(module)
    said = add(module, f"handle --binary {SUBJECT} --by pid")
    assert "handle+0" in said and SUBJECT in said and "2 processes" in said
    add(module, f"handle --pid {chosen.pid} --by pid --name one")
    late = Subject(module)
    truth = {subject.pid: subject.do("threads", times)
             for subject, times in [(early, 3), (chosen, 5), (late, 7)]}
    probes = reports(module)
    assert counts(probes["handle"]) == truth
    assert counts(probes["one"]) == {chosen.pid: truth[chosen.pid]}


def test_a_command_does_not_write_into_the_json(module):
    assert counts(follow(module, "syscall:write", "echo hello")) == {(): 1}


def test_a_command_is_followed_alone_with_its_orphans(module):
    module.spawn(f"while :; do {SUBJECT} work 1000; sleep 0.1; done 2>/dev/null")
    script = f"sh -c '{SUBJECT} work 5; ( (sleep 0.1; exec {SUBJECT} work 7) & ) | cat'"
    assert counts(follow(module, f"handle --binary {SUBJECT}", script)) == {(): 12}
    assert reports(module) == {}


def test_a_replaced_binary_with_old_processes(module, scratch):
    module.run(f"cp {SUBJECT} /tmp/server")
    old = Subject(module, "/tmp/server")
    module.run(f"cp {SUBJECT} /tmp/server.new && mv /tmp/server.new /tmp/server")
    assert "(replaced)" in add(module, "handle --binary /tmp/server --latency --by pid")
    new = Subject(module, "/tmp/server")
    truth = {old.pid: old.do("work", 11), new.pid: new.do("work", 13)}
    probe = module.report("handle")
    assert counts(probe) == truth
    assert probe["state"] == "active"


def test_a_container_on_overlayfs(module, scratch):
    boxed = Subject(module, CONTAINER)
    assert module.run("ls /tmp/box/root").out == ""
    add(module, f"handle --pid {boxed.pid} --latency")
    add(module, f"usdt:subject:item --pid {boxed.pid} --binary /tmp/box/root/server --name items")
    calls, items = boxed.do("work", 17), boxed.do("usdt", 6)
    probes = reports(module)
    assert counts(probes["handle"]) == {(): calls}
    assert counts(probes["items"]) == {(): items} == {(): 6}


def test_a_site_that_cannot_fire_is_an_error(module):
    subject = Subject(module)
    subject.do("copy", 0)
    assert "cannot fire" in refusal(module, f"handle --pid {subject.pid}")
    assert "cannot fire" in refusal(module, f"handle --binary {SUBJECT}")


def test_many_processes_limit_the_sites(module):
    subject = Subject(module)
    subject.do("children", 500)
    assert "501000 visits" in refusal(module, f"'many_*' --binary {SUBJECT}")
    assert "501000 visits" in refusal(module, f"'many_*' --pid {subject.pid}")
    assert "501 processes" in add(module, f"'many_00?' --binary {SUBJECT} --name few")
    subject.do("many", 1)
    assert counts(module.report("few")) == {f"many_00{n}": 1 for n in range(10)}


def test_an_interrupted_attach_leaves_nothing(module):
    subject = Subject(module)
    subject.do("children", 40)
    attaching = module.spawn(f"exec oractl add-probe 'many_*' --binary {SUBJECT} --name big")
    module.run("until grep -q big /proc/oratrace/probes; do :; done")
    attaching.kill(signal.SIGINT)
    assert attaching.wait().code == -signal.SIGINT
    assert "big" not in module.read("/proc/oratrace/probes")
    assert subject.do("many", 1) == 1000
