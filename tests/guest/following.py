# SPDX-License-Identifier: GPL-2.0
"""What the tests of oractl trace and oractl waits --explain share."""

import json


class Follower:
    """A live command that has attached. It checks the session layouts of the instances, which
    are then silent, and begin their truth anew."""

    def __init__(self, module, words, *instances):
        for instance in instances:
            instance.resume(tick=20)
        self.process = module.spawn(f"exec oractl {words}")
        self.process.expect("is attached to", stderr=True)
        for instance in instances:
            instance.pause()
            instance.zero()

    def end(self):
        return self.process.interrupt()


def events_in(result):
    """The events of JSON lines, and their summary, which must add up."""
    *lines, summary = map(json.loads, result.out.split("\n")[:-1])
    events = [line for line in lines if "type" in line]
    lost = sum(summary["lost"].values())
    assert (summary["delivered"], summary["generated"]) == (len(events), len(events) + lost)
    assert f"{len(events):,} delivered, {lost:,} lost" in result.err
    return events, summary
