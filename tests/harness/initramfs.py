# SPDX-License-Identifier: GPL-2.0
"""The guest's initramfs: busybox, the modules that reach the host's root, and the programs."""

import shutil

from . import host

BOOT_MODULES = ["virtio_pci", "virtio_console", "overlay"]


def busybox():
    """From the cache, since installing the static one would replace the host's own."""
    folder = host.cached("busybox", lambda empty: host.unpack_packages(["busybox-static"], empty))
    return folder / "bin/busybox"


def boot_modules(kernel):
    """The files of BOOT_MODULES and of what they need, in loading order."""
    root_modules = ["virtiofs"] if kernel.uses_virtiofs else ["9pnet_virtio", "9p"]
    plan = host.run("modprobe", "-d", kernel.tree, "-S", kernel.release, "-C", "/dev/null",
                    "--show-depends", "-a", *BOOT_MODULES, *root_modules)
    return dict.fromkeys(line.removeprefix("insmod ").strip() for line in plan.splitlines()
                         if line.startswith("insmod "))


def create(folder, kernel, files):
    """Writes folder/initramfs. files maps names under /opt/oratrace to files of the host."""
    tree = folder / "tree"
    contents = {"init": host.CHECKOUT / "tests/harness/init", "bin/busybox": busybox(),
                "programs/agent": host.BUILD / "agent"}
    contents.update({f"programs/{name}": path for name, path in files.items()})
    contents.update({f"modules/{position:02}-{path.rpartition('/')[2]}": path
                     for position, path in enumerate(boot_modules(kernel))})
    for name, path in contents.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tree / name)
    for packed in tree.glob("modules/*.xz"):
        host.run("unxz", packed)
    (tree / "kernel-modules").symlink_to(kernel.modules)
    (tree / "folders").write_text(f"{host.CHECKOUT}\n{host.BUILD}\n{host.CACHE}\n{kernel.tree}\n")
    (tree / "root-type").write_text("virtiofs" if kernel.uses_virtiofs else "9p")
    host.run("chmod", "-R", "a+rX", tree)
    host.run("sh", "-c", "find . | cpio -o -H newc -R 0:0 >../initramfs", cwd=tree)
    shutil.rmtree(tree)
    return folder / "initramfs"
