# SPDX-License-Identifier: GPL-2.0
"""Measures floor, peers and oratrace in one guest. The status is 1 if a run was invalid."""

import argparse
import sys

from harness import host, kernels, programs, qemu
from harness.channel import GuestError
from harness.guest import Guest

from .measure import InvalidRun
from .rows import ROWS
from .tools import mount_peer_root

UNITS = {"instructions": "instructions", "real": "ns"}
CAVEATS = {
    "icount": "Counted instructions, which leave out cache misses and understate a trap.",
    "kvm": "Real time under KVM, the best of several runs.",
    "tcg": "Real time under emulation, which says little about real hardware.",
}


def parse_options():
    def some_of(known):
        def parse(text):
            names = text.split(",")
            if not set(names) <= set(known):
                raise argparse.ArgumentTypeError(f"choose from {', '.join(known)}")
            return names

        return {"type": parse, "default": known, "metavar": ",".join(known)}

    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--rows", **some_of([row.name for row in ROWS]))
    parser.add_argument("--tools", **some_of(sorted({t.name for row in ROWS for t in row.tools})))
    parser.add_argument("--clock", choices=UNITS,
                        help="default: instructions, and real time too where KVM works")
    return parser.parse_args()


def describe(tool, cost, costs):
    text = f"{cost.amount:15,.0f}"
    if "floor" in costs and tool.name != "floor":
        text += f"   own cost {cost.amount - costs['floor'].amount:6,.0f}"
    if cost.peak_mib:
        text += f"   peak {cost.peak_mib:.1f} MiB"
    return text


def run_row(guest, row, tools, unit):
    """Prints the row; returns whether every run was valid."""
    print(f"\n{row.name}: {row.title} ({unit} {row.per})", flush=True)
    costs = {}
    for tool in tools:
        label = getattr(tool, "label", tool.name)
        try:
            costs[label] = row.measure(guest, tool)
            guest.kill_all()
            guest.check_kernel()
            print(f"  {label:28}{describe(tool, costs[label], costs)}", flush=True)
        except (InvalidRun, GuestError, host.HostError) as error:
            print(f"  {label:28}INVALID: {error}", flush=True)
            costs.pop(label, None)
            guest.power_off()
            guest.boot()
            prepare(guest)
    if len(costs) < len(tools):
        return False
    for verdict in filter(None, row.verdicts(costs)):
        print(f"  => {verdict}", flush=True)
    return True


def prepare(guest):
    mount_peer_root(guest)
    # Work left over from booting would count against the first tool.
    guest.run("sleep 5")


def main():
    options = parse_options()
    kernel = kernels.Kernel(kernels.NEWEST)
    files = programs.workloads() | programs.standin()
    files["floor.ko"] = kernel.build_module("tests/bench/floor")
    if "oratrace" in options.tools:
        files |= programs.module(kernel) | programs.oractl()

    accelerators = {"instructions": "icount", "real": qemu.best_accelerator(kernel)}
    default_clocks = list(UNITS) if accelerators["real"] == "kvm" else ["instructions"]
    valid = True
    for clock in [options.clock] if options.clock else default_clocks:
        caveat = CAVEATS[accelerators[clock].removesuffix("-parallel")]
        print(f"Linux {kernel.release}, one CPU. {caveat}\n"
              "The floor is an empty handler on the same source; own cost is what lies above it.")
        with Guest(kernel, files, accelerators[clock], cpus=1) as guest:
            prepare(guest)
            for row in ROWS:
                tools = [tool for tool in row.tools if tool.name in options.tools]
                if row.name in options.rows and tools:
                    valid &= run_row(guest, row, tools, UNITS[clock])
    return int(not valid)


try:
    sys.exit(main())
except (GuestError, host.HostError) as error:
    sys.exit(str(error))
