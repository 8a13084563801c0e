# SPDX-License-Identifier: GPL-2.0
"""A QEMU guest that runs a distribution kernel over the host's files."""

import re
import shlex
import socket
import subprocess
import tempfile
from pathlib import Path

from . import host, initramfs, kernels, qemu, virtiofs
from .channel import OUTPUT, TIMEOUT, Channel, GuestError

KERNEL_ARGUMENTS = ("console=ttyS0 loglevel=5 panic=-1 oops=panic softlockup_panic=1 "
                    "no_timer_check cryptomgr.notests")
NINE_P_ARGUMENTS = [
    "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"]
COMPLAINT = re.compile(r"WARNING:|BUG:|Oops|Call Trace:|Kernel panic|UBSAN:|blocked for more than"
                       r"|detected (?:expedited )?stall")


class Guest:
    def __init__(self, kernel, files, accelerator=None, cpus=2, arguments=""):
        """files maps names under /opt/oratrace to files of the host; see programs.py."""
        self.kernel = kernel
        self.files = files
        self.arguments = arguments
        self.accelerator = accelerator or qemu.best_accelerator(kernel)
        self.cpus = 1 if self.accelerator == "icount" else cpus
        self.folder = tempfile.TemporaryDirectory(prefix="oratrace-guest-")
        self.console = Path(self.folder.name) / "console"
        host.make("tests", "agent")
        self.initramfs = initramfs.create(self.console.parent, kernel, files)
        self.qemu = None
        self.virtiofsd = None

    def __enter__(self):
        self.boot()
        return self

    def __exit__(self, *exception):
        self.power_off()
        self.folder.cleanup()

    def qemu_command(self, port):
        clock = " tsc=reliable clocksource=tsc" if self.accelerator != "kvm" else ""
        # Each command has its own session, and so its own autogroup. Beside busy loops in other
        # groups, the scheduler of RHEL 10.0 starves a group for minutes.
        scheduler = " noautogroup" if self.kernel.is_prebuilt else ""
        return [
            *qemu.command(self.kernel, self.accelerator, self.cpus), "-initrd", self.initramfs,
            "-append", f"{KERNEL_ARGUMENTS}{clock}{scheduler} {self.arguments}",
            "-serial", "stdio",
            "-device", "virtio-serial", "-chardev", f"socket,id=agent,fd={port}",
            "-device", "virtserialport,chardev=agent",
            *(self.virtiofsd.get_qemu_arguments() if self.virtiofsd else NINE_P_ARGUMENTS),
        ]

    def boot(self, timeout=TIMEOUT):
        ours, theirs = socket.socketpair()
        with theirs, self.console.open("wb") as console:
            descriptors = [theirs.fileno()]
            if self.kernel.uses_virtiofs:
                self.virtiofsd = virtiofs.Daemon(self.console.with_name("virtiofs"), console)
                descriptors.append(self.virtiofsd.connection.fileno())
            self.qemu = subprocess.Popen(self.qemu_command(theirs.fileno()), stdout=console,
                                         stderr=console, stdin=subprocess.DEVNULL,
                                         pass_fds=descriptors)
        self.console_read = 0
        self.channel = Channel(ours, lambda: self.console.read_text(errors="replace")[-16000:])
        try:
            self.channel.wait_until_idle(timeout * (5 if self.kernel.name == kernels.DEBUG else 1))
        except GuestError:
            self.power_off()
            raise
        self.new_messages()

    def power_off(self):
        if self.qemu:
            self.qemu.kill()
            self.qemu.wait()
            self.channel.connection.close()
            self.qemu = None
            if self.virtiofsd:
                self.virtiofsd.stop()

    def spawn(self, command, user=None):
        """Starts a bash command. With `exec`, or if it is a simple one, pid is the program's."""
        if user:
            command = (f"exec setpriv --reuid {user} --regid $(id -g {user}) --init-groups "
                       f"bash -c {shlex.quote(command)}")
        return self.channel.spawn(command)

    def run(self, command, check=True, timeout=TIMEOUT, user=None, stdin=b""):
        process = self.spawn(command, user)
        process.write(stdin)
        process.close_stdin()
        return process.wait(check, timeout)

    def put(self, path, content, mode=None):
        path = shlex.quote(str(path))
        self.run(f"cat >{path}" + (f" && chmod {mode:o} {path}" if mode else ""), stdin=content)

    def read_bytes(self, path):
        process = self.spawn(f"cat {shlex.quote(str(path))}")
        process.wait(check=True)
        return bytes(process.streams[OUTPUT])

    def read(self, path):
        return self.read_bytes(path).decode(errors="replace")

    def host_file(self, path):
        """The host's original of a file under /opt/oratrace."""
        return self.files[path.removeprefix("/opt/oratrace/")]

    def kill_all(self, timeout=60):
        """Ends every process of the guest but the agent."""
        self.channel.kill_all(timeout)

    def new_messages(self):
        """What the kernel has printed since the last call."""
        text = self.console.read_bytes()[self.console_read:]
        self.console_read += len(text)
        return text.decode(errors="replace").replace("\r", "")

    def check_kernel(self):
        """Raises if the kernel has complained since the last look; else returns its messages."""
        messages = self.new_messages()
        if COMPLAINT.search(messages):
            raise GuestError(f"the kernel complained:\n{messages}")
        return messages
