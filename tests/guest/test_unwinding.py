# SPDX-License-Identifier: GPL-2.0
"""Unusual frames and changing code, in both unwinders: the module's rules and oractl's."""

import json
import re
from collections import Counter

import pytest

from harness.waiting import wait_for
from probing import add, counts, follow

SHAPES = "/opt/oratrace/bin/stack_shapes"
ALPHA = "/opt/oratrace/bin/stack_plugin run_alpha"
BRAVO = "/opt/oratrace/bin/stack_plugin_twin run_bravo"
ON_SIGNAL_STACK = "take_stack <- handle_signal <- .* <- raise_on_stack"
# The outermost frames of a thread have names only where the C library has its symbols.
EXPECTED_FRAMES = {
    r"take_stack <- run_thread <- (start_thread|\[libc\S*) <- (\w*clone3?|\[libc\S*)": 1,
    f"{ON_SIGNAL_STACK} <- use_static_signal_stack <- make_frames <- main": 2,
    f"{ON_SIGNAL_STACK} <- use_local_signal_stack <- make_frames <- main": 1,
    "take_stack <- realign_stack <- make_frames <- main": 1,
    "take_stack <- clobber_bx <- call_with_cfa_in_bx <- make_frames <- main": 1,
    "take_stack <- clobber_bx <- call_with_cfa_in_memory <- make_frames <- main": 1,
}

pytestmark = pytest.mark.aslr


def count_blocked_stacks(module, command):
    """The user stacks that oractl unwinds from copies, with the number of sleeps in each."""
    result = module.run(f"oractl offcpu --histograms --format json -- {command}")
    stacks = Counter()
    for row in json.loads(result.out)["probes"][0]["rows"]:
        kernel_stack, user_stack = row["key"]["kstack"], row["key"]["ustack"]
        if "nanosleep" in kernel_stack or re.match("_*vfork ", user_stack):
            stacks[user_stack] += row["count"]
    return stacks


def count_matches(stacks, pattern):
    return sum(count for stack, count in stacks.items() if re.search(f"{pattern}$", stack))


def assert_expected_frames(stacks):
    assert {pattern: count_matches(stacks, pattern)
            for pattern in EXPECTED_FRAMES} == EXPECTED_FRAMES, stacks
    assert not count_matches(stacks, r"\[cut\]"), stacks


def test_module_unwinds_unusual_frames(module):
    assert_expected_frames(counts(follow(module, "take_stack --by ustack", f"{SHAPES} frames")))
    # The first calls of mprotect come from the dynamic linker's entry point.
    for syscall in ("vfork", "mprotect"):
        stacks = counts(follow(module, f"syscall:{syscall} --by ustack", f"{SHAPES} frames"))
        assert count_matches(stacks, "make_frames <- main"), stacks
        assert not count_matches(stacks, r"\[cut\]"), stacks


def test_oractl_unwinds_unusual_frames(module):
    stacks = count_blocked_stacks(module, f"{SHAPES} frames")
    assert_expected_frames(stacks)
    assert count_matches(stacks, "vfork <- wait_in_vfork <- make_frames <- main"), stacks


def test_module_unwinds_plt_entries(module):
    subject = module.spawn(f"exec {SHAPES} plt")
    subject.expect("ready", stderr=True)
    add(module, f"timer:499 --pid {subject.pid} --by ustack --name samples")
    # Samples from before the module has read the mappings have no rules.
    wait_for(lambda: count_matches(counts(module.report("samples")), "main"))
    baseline = Counter(counts(module.report("samples")))

    def get_new_stacks():
        return Counter(counts(module.report("samples"))) - baseline

    # PLT entries have no symbol.
    wait_for(lambda: count_matches(get_new_stacks(), r"^\[stack_shapes\] <- .*") >= 5)
    stacks = get_new_stacks()
    assert count_matches(stacks, "call_through_plt <- main") == sum(stacks.values()), stacks


def test_library_replaces_another_at_the_same_address(module):
    command = f"{SHAPES} swap {ALPHA} {BRAVO} {BRAVO} {BRAVO} {ALPHA}"
    addresses = module.run(command).err.splitlines()
    assert len(addresses) == 5 and len(set(addresses)) == 1
    for stacks in (count_blocked_stacks(module, command),
                   counts(follow(module, "take_stack --by ustack", command))):
        assert [count_matches(stacks, f"clobber_bx <- {function} <- .*")
                for function in ("run_alpha", "run_bravo")] == [2, 3], stacks
