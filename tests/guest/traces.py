# SPDX-License-Identifier: GPL-2.0
"""What probes leave in processes and in the kernel, seen without the module's help."""


def breakpoints(guest, pid):
    """How many bytes of the process's code differ from its file."""
    return int(guest.run(f"""
        while read -r range mode offset _ && [ $mode != r-xp ]; do :; done </proc/{pid}/maps
        start=$((0x${{range%-*}})) end=$((0x${{range#*-}}))
        cmp -l -i $start:$((0x$offset)) -n $((end - start)) /proc/{pid}/mem /proc/{pid}/exe |
            wc -l""").out)


def kprobes(guest):
    return guest.read("/sys/kernel/debug/kprobes/list").splitlines()


def stats(guest):
    """/proc/oratrace/stats, with numbers as numbers."""
    lines = (line.split() for line in guest.read("/proc/oratrace/stats").splitlines())
    return {name: int(value) if value.isdigit() else value for name, value, *_ in lines}


def set_parameter(guest, name, value, **options):
    return guest.run(f"echo {value} >/sys/module/oratrace/parameters/{name}", **options)
