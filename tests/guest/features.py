# SPDX-License-Identifier: GPL-2.0
"""Queries of the guest kernel's features. With backports, its release number does not tell them."""

URING_EVENTS = "/sys/kernel/tracing/events/io_uring"


def has_symbol(guest, name):
    """Whether the kernel or a loaded module defines the symbol."""
    return guest.run(f"grep -qwF {name} /proc/kallsyms", check=False).code == 0


def has_uring(guest):
    return guest.run(f"test -d {URING_EVENTS}", check=False).code == 0


def has_uring_request_events(guest):
    """Whether an io_uring completion event identifies its request, and not just its user_data."""
    return " req;" in guest.read(f"{URING_EVENTS}/io_uring_complete/format")


def has_flush_statistics(guest):
    """Whether /proc/diskstats has the columns for flushes. The guest must have a disk."""
    return len(guest.read("/proc/diskstats").splitlines()[0].split()) > 18
