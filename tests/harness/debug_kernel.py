# SPDX-License-Identifier: GPL-2.0
"""A kernel with every checker on, built from Debian's source and laid out like the others."""

import shutil
import zlib

from . import host
from .channel import GuestError

SOURCE = "linux-source-6.12"
CONFIG = host.CHECKOUT / "tests/harness/debug.config"

# kmemleak reports nothing younger.
LEAK_AGE_SECONDS = 5


def options(config):
    return {line for line in config.read_text().splitlines() if line.startswith("CONFIG_")}


def unpack(tree):
    host.unpack_packages([SOURCE], tree)
    archive = tree / f"usr/src/{SOURCE}.tar.xz"
    host.run("tar", "-xf", archive, "-C", archive.parent)
    archive.unlink()
    return archive.parent / SOURCE


def build(source, tree):
    # Only TCP uses this file, and in 6.12.122 it does not link without TCP.
    makefile = source / "net/core/Makefile"
    makefile.write_text(makefile.read_text().replace(" request_sock.o", ""))

    def make(*arguments):
        return host.run(*host.MAKE, "-s", "-C", source, *arguments)

    make("allnoconfig", f"KCONFIG_ALLCONFIG={CONFIG}")
    if dropped := options(CONFIG) - options(source / ".config"):
        raise host.HostError(f"{SOURCE} dropped {', '.join(sorted(dropped))}: "
                             f"add what they depend on to {CONFIG}")
    make("bzImage", "modules")
    make("modules_install", f"INSTALL_MOD_PATH={tree}")
    release = make("kernelrelease").strip()
    (tree / "boot").mkdir()
    shutil.copy(source / "arch/x86/boot/bzImage", tree / f"boot/vmlinuz-{release}")
    (source.parent / f"linux-headers-{release}").symlink_to(SOURCE)


def tree():
    """Other options make another kernel."""
    digest = zlib.crc32("".join(sorted(options(CONFIG))).encode())
    return host.cached(f"kernel-debug-{digest:08x}", lambda empty: build(unpack(empty), empty))


def check_leaks(guest):
    """Raises for memory that nothing points to. The first scan only notes what to compare."""
    leaks = guest.run(f"""
        cd /sys/kernel/debug
        echo scan >kmemleak && sleep {LEAK_AGE_SECONDS} && echo scan >kmemleak &&
            cat kmemleak && echo clear >kmemleak""", timeout=900).out
    if leaks:
        raise GuestError(f"the kernel leaked:\n{leaks[:8000]}")


def check_lockdep(guest):
    """It turns itself off for good when one of its tables is full."""
    guest.run("grep -q 'debug_locks: *1' /proc/lockdep_stats")
