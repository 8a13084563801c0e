# SPDX-License-Identifier: GPL-2.0
"""Calls of user functions and USDT probes, against the workload's own count."""

import json

from probing import (COLOURS, NAP_NS, SUBJECT, Subject, add, add_all, counts, follow, losses,
                     refusal, reports, rows)

ON_SUBJECT = f"--binary {SUBJECT}"


def test_latency_under_threads_recursion_longjmp_and_tail_calls(module):
    subject = Subject(module)
    add_all(module, ON_SUBJECT, threads="handle --latency", recursion="descend --latency --by arg0",
            leaps="maybe_leap --latency --by arg0",
            tails="'tail_*' --hist latency --by func,retval")
    calls = subject.do("threads", 300)
    subject.do("descend", 10)
    subject.do("leap", 5)
    subject.do("tail", 30)
    probes = reports(module)

    assert counts(probes["threads"]) == {(): calls}
    assert probes["threads"]["unit"] == "ns"
    assert counts(probes["recursion"]) == {depth: 1 for depth in range(1, 11)}
    times = [rows(probes["recursion"])[depth]["sum"] for depth in range(1, 11)]
    assert all(outer >= inner + NAP_NS for inner, outer in zip([0] + times, times))
    assert counts(probes["leaps"]) == {0: 5}
    assert rows(probes["leaps"])[0]["min"] < 10 * NAP_NS
    assert counts(probes["tails"]) == {("tail_outer", 41): 30, ("tail_inner", 41): 30}
    assert {name: losses(probe) for name, probe in probes.items()} == {
        "threads": {}, "recursion": {}, "leaps": {"no_return": 5}, "tails": {}}


def test_a_glob_counts_a_thousand_functions(module):
    probe = follow(module, "'many_*'", f"{SUBJECT} many 3")
    assert counts(probe) == {f"many_{n:03}": n % 3 + 1 for n in range(1000)}


def test_inside_a_function(module):
    assert counts(follow(module, "shaped+7 --by %rax", f"{SUBJECT} shape 9")) == {1000: 5, 1001: 4}
    assert "inside an instruction" in refusal(module, f"shaped+3 {ON_SUBJECT}")
    assert "name a register" in refusal(module, f"shaped+0x7 {ON_SUBJECT} --by arg0")
    assert "--until" in refusal(module, f"shaped+7 {ON_SUBJECT} --latency")


def test_a_library_function(module):
    probe = follow(module, "usleep --binary libc --latency --by arg0", f"{SUBJECT} descend 4")
    assert counts(probe) == {NAP_NS // 1000: 4}
    assert probe["rows"][0]["min"] >= NAP_NS


def test_usdt_sites_semaphores_and_operands(module):
    subject = Subject(module)
    assert subject.do("usdt", 30) == 0
    add_all(module, f"--pid {subject.pid}", items="usdt:subject:item --by 'str(arg0)' --sum arg1",
            forms="usdt:subject:forms --by arg0,arg1,arg2,arg3", all="'usdt:subject:[if]*'")
    assert subject.do("usdt", 30) == 30
    subject.do("forms", 1)
    probes = reports(module)

    assert {text: (row["count"], row["sum"]) for text, row in rows(probes["items"]).items()} == {
        "constant": (10, 0), "green": (10, -sum(range(1, 30, 3))),
        "light blue": (10, -sum(range(2, 30, 3)))}
    assert counts(probes["forms"]) == {(-77, -6, 0x12, -9): 1}
    assert counts(probes["all"]) == {"subject:item": 30, "subject:forms": 1}
    assert "arg4 is not available" in refusal(module, f"usdt:forms {ON_SUBJECT} --by arg4")
    module.oractl("del-probe", "--all")
    assert subject.do("usdt", 30) == 0


def test_latency_from_one_probe_to_another(module):
    span = "usdt:subject:begin --until usdt:subject:end --by 'str(arg0)'"
    add_all(module, ON_SUBJECT, outer=f"{span} --where 'str(arg0) != \"inner\"'", nested=span)
    module.run(f"{SUBJECT} spans 12")
    probes = reports(module)

    assert counts(probes["outer"]) == dict.fromkeys(COLOURS, 4)
    assert all(row["min"] >= NAP_NS for row in probes["outer"]["rows"])
    assert losses(probes["outer"]) == {}
    assert counts(probes["nested"]) == {"inner": 12}
    assert losses(probes["nested"]) == {"no_return": 12}


def test_return_probes_that_could_kill_are_refused(module):
    module.run(f"objcopy --add-section .go.buildinfo=/etc/passwd {SUBJECT} /tmp/like_go")
    assert "Go moves its stacks" in refusal(module, "handle --binary /tmp/like_go --by retval")
    assert "--force" in refusal(module, "_setjmp --binary libc --latency")
    assert "exceptions" in refusal(module, "thrower --binary probe_thrower --latency")
    assert reports(module) == {}

    assert counts(follow(module, "thrower", "probe_thrower a b")) == {(): 3}
    assert counts(follow(module, "thrower --latency --force", "probe_thrower")) == {(): 1}
    said = add(module, f"'[_t][sa][ti][al]*' {ON_SUBJECT} --latency")
    assert "1 of the matches" in said and "_start" in said and "tail_inner" in said
    module.run("rm /tmp/like_go")


def test_list_agrees_with_binutils(guest):
    def listed(words):
        return json.loads(guest.run(f"oractl list {words} --format json").out)["probes"]

    symbols = (line.split() for line in guest.run(f"nm {SUBJECT} | grep many_1").out.splitlines())
    assert {(entry["probe"], int(entry["address"], 16))
            for entry in listed(f"'many_1*' {ON_SUBJECT}")} == {
                (name, int(address, 16)) for address, _, name in symbols}
    notes = listed(f"'usdt:*' {ON_SUBJECT}")
    assert len(notes) == guest.run(f"readelf -n {SUBJECT}").out.count("Provider: subject")
    assert any(note["detail"].startswith("arg0: s32 setting(%rip), arg1: s16") for note in notes)
    assert "kernel:vfs_read" in guest.run("oractl list 'kernel:vfs_re*'").out
    assert "syscall:pread64,,number 17" in guest.run("oractl list 'syscall:pr*' --format csv").out
    assert guest.run(f"oractl list 'nothing*' {ON_SUBJECT}", check=False).code == 1
