# SPDX-License-Identifier: GPL-2.0
"""The guests' kernels, from the cache or from a prebuilt tree, and modules built for them."""

import fnmatch
import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

from . import debug_kernel, forky, host

DEFAULT = ["6.12", "6.1"]
NEWEST = "7.2"
ALL = [*DEFAULT, NEWEST, "5.10"]
DEBUG = "debug"
KNOWN = [*ALL, DEBUG]
# Exact versions leave the archive; these names stay.
METAPACKAGE_SUFFIXES = {"6.1": "amd64", "6.12": "6.12-amd64", "5.10": "amd64"}
OTHER_SUITES = {"5.10": "bullseye"}
BUILD_PRODUCTS = ["*.o", "*.ko", "*.mod", "*.mod.c", ".*", "Module.symvers", "modules.order",
                  "detected", "detected.h"]


def selected(default):
    return os.environ.get("ORATRACE_KERNELS", "").replace(",", " ").split() or default


def kernel_dependencies(package, apt_options):
    listing = host.run("apt-cache", *apt_options, "depends", package)
    return re.findall(r"^  Depends: (linux-(?:image|headers|kbuild)-\S+)(?<!-unsigned)$", listing,
                      re.MULTILINE)


def unpack(name, tree):
    options = host.apt_options_for(OTHER_SUITES[name], tree / "apt") if name in OTHER_SUITES else []
    [image] = kernel_dependencies(f"linux-image-{METAPACKAGE_SUFFIXES[name]}", options)
    headers = image.replace("-image-", "-headers-")
    host.unpack_packages({image, headers, *kernel_dependencies(headers, options)}, tree, options)
    makefile = tree / "usr/src" / headers / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{tree}/usr/src/"))
    host.run("depmod", "-b", tree, image.removeprefix("linux-image-"))


def source_files(folder):
    for path in folder.iterdir():
        if not any(fnmatch.fnmatch(path.name, pattern) for pattern in BUILD_PRODUCTS):
            yield from source_files(path) if path.is_dir() else [path]


def mirror(source, copy):
    """Copies only what changed, so that make rebuilds only that."""
    wanted = {copy / path.relative_to(source): path for path in source_files(source)}
    copy.mkdir(parents=True, exist_ok=True)
    for path in set(source_files(copy)) - set(wanted):
        path.unlink()
    for path, original in wanted.items():
        content = original.read_bytes()
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        path.chmod(original.stat().st_mode)


class Kernel:
    def __init__(self, name):
        """name is one of KNOWN, or the path of a prebuilt tree: see README.md."""
        self.name = name
        self.is_prebuilt = self.uses_virtiofs = "/" in name
        # Directories that precede PATH when a module is built.
        self.toolchain_path = ""
        if self.is_prebuilt:
            self.locate_prebuilt(Path(name).resolve())
        elif name in KNOWN:
            self.locate_cached(name)
        else:
            raise host.HostError(f"unknown kernel {name}: choose from {', '.join(KNOWN)}, "
                                 "or give the path of a prebuilt tree")

    def locate_prebuilt(self, tree):
        images = list(tree.glob("lib/modules/*/vmlinuz"))
        if len(images) != 1:
            raise host.HostError(f"{tree} has {len(images)} files lib/modules/RELEASE/vmlinuz, "
                                 "expected 1")
        self.tree, self.image, self.modules = tree, images[0], images[0].parent
        for required in (self.modules / "modules.dep", self.modules / "build/Makefile",
                         tree / "toolchain/gcc"):
            if not required.exists():
                raise host.HostError(f"the prebuilt kernel tree lacks {required}")
        self.release = self.modules.name
        self.headers = (self.modules / "build").resolve()
        self.build = host.BUILD / f"kernel-{self.release}"
        self.toolchain_path = f"{tree}/toolchain:"
        self.run_toolchain = functools.partial(
            host.run, "env", f"PATH={self.toolchain_path}{host.SYSTEM_PATH}")

    def locate_cached(self, name):
        if name in METAPACKAGE_SUFFIXES or name == DEBUG:
            self.tree = (debug_kernel.tree() if name == DEBUG
                         else host.cached(f"kernel-{name}", lambda tree: unpack(name, tree)))
            self.run_toolchain, toolchain_view = host.run, self.tree
        else:
            self.tree = forky.root()
            self.run_toolchain, toolchain_view = forky.run, Path("/")
        [self.image] = self.tree.glob("boot/vmlinuz-*")
        self.release = self.image.name.removeprefix("vmlinuz-")
        self.modules = self.tree / "lib/modules" / self.release
        self.headers = toolchain_view / f"usr/src/linux-headers-{self.release}"
        self.build = host.BUILD / f"kernel-{name}"

    def make(self, folder, *arguments):
        """Runs make on this kernel's own copy of a folder of the checkout; returns its output."""
        if self.name in OTHER_SUITES:
            arguments += ("CC=gcc",)
        with host.locked(self.build):
            for source in (folder, "include"):
                mirror(host.CHECKOUT / source, self.build / source)
            shutil.copy(host.CHECKOUT / "dkms.conf", self.build)
            return self.run_toolchain(*host.MAKE, "-C", self.build / folder, f"KDIR={self.headers}",
                                      *arguments, stderr=subprocess.STDOUT)

    def build_module(self, folder="kmod"):
        self.make(folder)
        [module] = (self.build / folder).glob("*.ko")
        return module
