#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Boots a guest, runs one shell command in it, and prints its output and new kernel messages.

oractl, the workloads and the stand-in are on PATH, and $ORATRACE_KO names the module. A part that
does not build is reported and left out.
"""

import argparse
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from harness import host, kernels, programs  # noqa: E402
from harness.channel import GuestError  # noqa: E402
from harness.guest import COMPLAINT, Guest  # noqa: E402


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default=kernels.selected(kernels.DEFAULT)[0],
                        help=f"one of {', '.join(kernels.KNOWN)}, or the path of a prebuilt tree")
    parser.add_argument("--icount", action="store_true",
                        help="one CPU, on which a nanosecond is an instruction")
    parser.add_argument("--without", action="append", choices=programs.PARTS, default=[],
                        help="do not build this part")
    parser.add_argument("--timeout", type=float, default=300, metavar="SECONDS")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()

    kernel = kernels.Kernel(options.kernel)
    files, errors = programs.available(kernel, set(programs.PARTS) - set(options.without))
    sys.stderr.writelines(errors)
    with Guest(kernel, files, "icount" if options.icount else None) as guest:
        result = guest.run("exec 2>&1\n" + " ".join(options.command), check=False,
                           timeout=options.timeout)
        messages = guest.new_messages()
    print(result.out, end="", flush=True)
    print(messages, end="", file=sys.stderr)
    return 1 if COMPLAINT.search(messages) else result.code


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (GuestError, host.HostError) as error:
        sys.exit(str(error))
