# SPDX-License-Identifier: GPL-2.0
"""A Debian forky root: the newest kernel, the compiler that it needs, and the peer tracers."""

import re

from . import host

PACKAGES = ["linux-image-amd64", "linux-headers-amd64", "tiny-initramfs", "make", "gcc", "kmod",
            "bpftrace", "systemtap", "libbpf-tools", "linux-perf"]

# The mounts live in a namespace of their own and go with it.
ENTER = """
root=$1 build=$2; shift 2
for folder in proc dev; do mount --rbind "/$folder" "$root/$folder"; done
for folder in tmp opt; do mount -t tmpfs tmpfs "$root/$folder"; done
mkdir -p "$root$build"
mount --bind "$build" "$root$build"
exec chroot "$root" "$@"
"""


def bootstrap(folder):
    options = re.findall(r"^Acquire::(?:Check-|https?::).*", host.run("apt-config", "dump"),
                         re.MULTILINE)
    host.run(*host.AS_ROOT, "mmdebstrap", "--variant=apt", f"--include={','.join(PACKAGES)}",
             *(f"--aptopt={option}" for option in options), "forky", folder,
             host.debian_source("forky"))
    host.run(*host.AS_ROOT, "chown", "-R", f"--reference={host.CACHE}", folder)


def root():
    return host.cached("forky", bootstrap)


def run(*command, **options):
    """Runs a command inside the root, where the build folder has its usual path."""
    return host.run("unshare", "--map-root-user", "--mount", "sh", "-ec", ENTER, "sh", root(),
                    host.BUILD, *command, **options)
