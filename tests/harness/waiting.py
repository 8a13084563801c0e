# SPDX-License-Identifier: GPL-2.0
"""Loops that fail a test where they would hang it."""

import time

from .channel import TIMEOUT


def until(condition):
    """Yields while the condition is false."""
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, f"still waiting after {TIMEOUT} s"
        yield


def wait_for(condition, pause=0.1):
    for _ in until(condition):
        time.sleep(pause)
