# SPDX-License-Identifier: GPL-2.0
"""The host's root over virtiofs, for kernels without 9p."""

import socket
import subprocess

from . import host, qemu

# virtiofsd has no read-only mode, so it runs in a mount namespace whose mounts are all read-only.
DAEMON_COMMAND = [*host.AS_ROOT, "bwrap", "--ro-bind", "/", "/", "--cap-add", "ALL",
                  "/usr/lib/qemu/virtiofsd", "--fd=0", "--rlimit-nofile=0",
                  "-o", "source=/,sandbox=chroot,cache=always,log_level=err"]


class Daemon:
    """One virtiofsd. It exits when `connection` is closed here and in QEMU."""

    def __init__(self, socket_path, log):
        self.connection = socket.socket(socket.AF_UNIX)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(socket_path))
            listener.listen()
            self.connection.connect(str(socket_path))
            socket_path.unlink()
            self.process = subprocess.Popen(DAEMON_COMMAND, stdin=listener, stdout=log, stderr=log)

    def get_qemu_arguments(self):
        return ["-object", f"memory-backend-memfd,id=memory,size={qemu.MEMORY_MIB}M,share=on",
                "-machine", "memory-backend=memory",
                "-chardev", f"socket,id=virtiofs,fd={self.connection.fileno()}",
                "-device", "vhost-user-fs-pci,chardev=virtiofs,tag=host"]

    def stop(self):
        self.connection.close()
        self.process.wait()
