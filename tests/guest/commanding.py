# SPDX-License-Identifier: GPL-2.0
"""Runs a live command around some work."""

import json


def watch(module, words, work):
    """Gives the result of the command, which Ctrl-C ends once the work is done."""
    command = module.spawn(f"exec oractl {words}")
    command.expect("Ctrl-C", stderr=True)
    work()
    return command.interrupt()


def watch_json(module, words, work):
    return json.loads(watch(module, f"{words} --format json", work).out)


def watch_probe(module, words, work):
    [probe] = watch_json(module, words, work)["probes"]
    return probe


def by_keys(probe, *names):
    """The counts of a probe's rows, added up by these keys."""
    counts = {}
    for row in probe["rows"]:
        key = tuple(row["key"][name] for name in names)
        key = key if len(names) > 1 else key[0]
        counts[key] = counts.get(key, 0) + row["count"]
    return counts


def true_counts(instance, call, *fields):
    return {key: row["count"] for key, row in instance.breakdown(call, *fields).items()}
