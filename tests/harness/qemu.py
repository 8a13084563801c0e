# SPDX-License-Identifier: GPL-2.0
"""QEMU's command line, and the choice between KVM and emulation."""

import os
import subprocess
from pathlib import Path

from . import host, kernels

ACCELERATORS = {
    "kvm": ["-accel", "kvm", "-cpu", "host"],
    # The CPUs take turns in one thread: see README.md. With SMAP, touching user memory without a
    # copy function is an oops, as on a real server.
    "tcg": ["-accel", "tcg,thread=single", "-cpu", "qemu64,+smep,+smap"],
    "tcg-parallel": ["-accel", "tcg,thread=multi", "-cpu", "qemu64,+smep,+smap"],
    # One guest nanosecond is one guest instruction.
    "icount": ["-accel", "tcg", "-icount", "shift=0,sleep=off"],
}
KVM_BOOT_SECONDS = 5
MEMORY_MIB = 2048


def command(kernel, accelerator, cpus):
    if accelerator not in ACCELERATORS:
        raise host.HostError(f"unknown accelerator {accelerator}: "
                             "set ORATRACE_ACCEL to kvm, tcg or tcg-parallel")
    # The default machine computes its interrupt routes in ACPI, which takes KASAN minutes.
    machine = ["-machine", "q35"] if kernel.name == kernels.DEBUG else []
    # A prebuilt kernel may lack ACPI, and the firmware's MP table lists one CPU per socket.
    topology = f"{cpus},sockets={cpus}" if kernel.is_prebuilt else str(cpus)
    return ["setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64", "-nodefaults", "-no-reboot",
            "-display", "none", "-nic", "none", "-m", str(MEMORY_MIB), "-smp", topology,
            *machine, *ACCELERATORS[accelerator], "-kernel", kernel.image]


def kvm_boots(kernel):
    """Some nested hypervisors offer /dev/kvm and then stop the guest, so boot one and see."""
    try:
        console = host.run(*command(kernel, "kvm", 2), "-append", "console=ttyS0 quiet panic=-1",
                           "-serial", "stdio", stdin=subprocess.DEVNULL, timeout=KVM_BOOT_SECONDS)
    except (host.HostError, subprocess.TimeoutExpired):
        return False
    return "Unable to mount root fs" in console


def best_accelerator(kernel):
    """ORATRACE_ACCEL, or else KVM if it works, which is tried once per boot of the host."""
    if os.environ.get("ORATRACE_ACCEL"):
        return os.environ["ORATRACE_ACCEL"]
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return "tcg"
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    verdict = host.CACHE / "accelerator"
    with host.locked(verdict):
        if not (verdict.exists() and verdict.read_text().startswith(boot_id)):
            verdict.write_text(f"{boot_id} {'kvm' if kvm_boots(kernel) else 'tcg'}\n")
        return verdict.read_text().split()[1]
