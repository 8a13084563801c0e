# SPDX-License-Identifier: GPL-2.0
"""Expressions in the kernel, against the same sums done here, and bad requests."""

from collections import Counter

from probing import COLOURS, SUBJECT, Subject, add_all, counts, losses, refusal, reports, rows

CALLS = range(120)


def result_of(number):
    return -1 if number % 3 == 0 else number % 5


def test_filters_keys_and_values(module):
    subject = Subject(module)
    add_all(
        module, f"--pid {subject.pid}",
        fields="handle --where 'arg0 >= 10 && arg0 % 2' --by 's16(arg1 + 12), str(arg2)'",
        sums="handle --sum 'u32(%rsi + 8)' --where 'contains(str(arg2), \"e\") && arg0 < 50'",
        results="handle --by '(int)retval, strn(arg2, 20)' --where '!startswith(str(arg2), \"g\")'",
        task="handle --by 'pid, tid, comm, func, hex(255)'",
        labels="handle --by 'arg0 < 100 ? \"low\" : \"high\"'",
        linear="handle --hist arg0 --linear 0,100,25",
        first="handle --count 7 --sum arg0",
        bad="handle --sum '100 / (arg0 % 4) + (arg0 == 1 ? u8(0) : 0)'")
    subject.do("work", len(CALLS))
    probes = reports(module)

    assert counts(probes["fields"]) == Counter(
        (i % 4 - 2, COLOURS[i % 3]) for i in CALLS if i >= 10 and i % 2)
    assert rows(probes["sums"])[()]["sum"] == sum(10 * i for i in range(50))
    assert counts(probes["results"]) == Counter(
        (result_of(i), COLOURS[i % 3]) for i in CALLS if i % 3 != 1)
    assert probes["task"]["rows"][0]["key"] == {
        "pid": subject.pid, "tid": subject.pid, "comm": "probe_subject", "func": "handle",
        "hex(255)": "0xff"}
    assert counts(probes["labels"]) == {"low": 100, "high": 20}
    buckets = rows(probes["linear"])[()]["buckets"]
    assert buckets[:4] == [[start, start + 25, 25] for start in range(0, 100, 25)]
    assert buckets[4][::2] == [100, 20]
    assert rows(probes["first"])[()]["sum"] == sum(range(7))
    assert losses(probes.pop("bad")) == {"division": 30, "unreadable": 1}
    assert not any(map(losses, probes.values()))


def test_bad_requests_name_their_cause(module):
    handle = f"handle --binary {SUBJECT}"
    lines = refusal(module, f"{handle} --where 'arg0 + retvl'").splitlines()
    assert "did you mean retval?" in lines[0]
    assert lines[2].index("^") == lines[1].index("retvl")
    for words, code, cause in [
        (f"handel --binary {SUBJECT}", 1, "did you mean handle"),
        (f"{handle} --by 1,2,3,4,5,6,7", 1, "at most 6 keys"),
        (f"{handle} --name 'a b'", 1, "no spaces"),
        (f"{handle} --linear 0,10,1", 1, "needs a histogram"),
        (f"{handle} --until handle", 1, "both the beginning and the end"),
        (f"{handle} --hist arg0 --linear 0,1000000,1", 2, "900 buckets"),
        (f"{handle} --latency --sum arg0", 2, "one of"),
        (f"{handle} --by arg0,", 2, "empty expression"),
        (f"{handle} --where 1 --where 2", 2, "twice"),
        ("kprobe:vfs_read", 1, "no kind of probe"),
        ("kernel:vfs_read --binary libc", 1, "in the kernel"),
        ("blockio --by 'u8(0)'", 1, "memory cannot be read"),
        ("blockio --where 'op == \"wirte\"'", 1, "op is never that"),
        ("syscall:getppid -- /no/such/program", 1, "cannot run"),
    ]:
        assert cause in refusal(module, words, code)
    assert reports(module) == {}
