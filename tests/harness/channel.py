# SPDX-License-Identifier: GPL-2.0
"""The host's end of the line to agent.c, and the commands that run over it."""

import os
import signal
import struct
import threading
from dataclasses import dataclass

INPUT, OUTPUT, ERRORS, SPAWN, STARTED, SIGNAL, EXITED, KILL_ALL, IDLE = range(9)
FRAME = struct.Struct("<IiiI")
TIMEOUT = 120


class GuestError(Exception):
    """A command failed or took too long, or the guest died."""


@dataclass
class Result:
    code: int  # negative: the signal that ended the command
    out: str
    err: str


class Process:
    """A command in the guest."""

    def __init__(self, channel, command):
        self.channel = channel
        self.command = command
        self.pid = None
        self.code = None
        self.streams = {OUTPUT: bytearray(), ERRORS: bytearray()}
        self.lines_end = {OUTPUT: 0, ERRORS: 0}

    @property
    def out(self):
        return self.streams[OUTPUT].decode(errors="replace")

    @property
    def err(self):
        return self.streams[ERRORS].decode(errors="replace")

    def failure(self, what):
        return GuestError(f"`{self.command}` {what}\n{self.out[-4000:]}{self.err[-4000:]}")

    def write(self, data):
        if data:
            self.channel.send(INPUT, self.pid, data=data.encode() if type(data) is str else data)

    def close_stdin(self):
        self.channel.send(INPUT, self.pid)

    def kill(self, signal_number=signal.SIGKILL):
        """Signals the command's process group."""
        self.channel.send(SIGNAL, self.pid, signal_number)

    def wait(self, check=False, timeout=TIMEOUT):
        if not self.channel.wait_for(lambda: self.code is not None, timeout):
            raise self.failure(f"still runs after {timeout} s")
        if check and self.code:
            raise self.failure(f"ended with status {self.code}")
        return Result(self.code, self.out, self.err)

    def interrupt(self, timeout=TIMEOUT):
        """Ctrl-C, which must end it well."""
        self.kill(signal.SIGINT)
        return self.wait(check=True, timeout=timeout)

    def readline(self, timeout=TIMEOUT, stderr=False):
        """The next line, without its newline."""
        stream = ERRORS if stderr else OUTPUT
        data, start = self.streams[stream], self.lines_end[stream]
        self.channel.wait_for(lambda: data.find(b"\n", start) >= 0 or self.code is not None,
                              timeout)
        end = data.find(b"\n", start)
        if end < 0:
            raise self.failure(f"printed no further line within {timeout} s" if self.code is None
                               else f"ended with status {self.code} before the expected line")
        self.lines_end[stream] = end + 1
        return data[start:end].decode(errors="replace")

    def expect(self, text, **options):
        """Reads on to the first line that contains text, and returns it."""
        while text not in (line := self.readline(**options)):
            pass
        return line


class Channel:
    def __init__(self, connection, last_words):
        self.connection = connection
        self.last_words = last_words
        self.changed = threading.Condition()
        self.alive = True
        self.idle = False
        self.starting = []
        self.running = {}
        threading.Thread(target=self.receive, daemon=True).start()

    def receive(self):
        try:
            with self.connection.makefile("rb") as stream:
                while True:
                    kind, pid, value, size = FRAME.unpack(stream.read(FRAME.size))
                    data = stream.read(size)
                    with self.changed:
                        self.dispatch(kind, pid, value, data)
                        self.changed.notify_all()
        except (struct.error, OSError):
            with self.changed:
                self.alive = False
                self.changed.notify_all()

    def dispatch(self, kind, pid, value, data):
        if kind == IDLE:
            self.idle = True
        elif kind == STARTED:
            self.running[pid] = self.starting.pop(0)
            self.running[pid].pid = pid
        elif kind == EXITED:
            self.running.pop(pid).code = os.waitstatus_to_exitcode(value)
        else:
            self.running[pid].streams[kind] += data

    def death(self):
        return GuestError(f"the guest died:\n{self.last_words()}")

    def send(self, kind, pid=0, value=0, data=b""):
        try:
            self.connection.sendall(FRAME.pack(kind, pid, value, len(data)) + data)
        except OSError:
            raise self.death() from None

    def wait_for(self, condition, timeout):
        """False on a timeout."""
        with self.changed:
            self.changed.wait_for(lambda: condition() or not self.alive, timeout)
            if not condition() and not self.alive:
                raise self.death()
            return condition()

    def wait_until_idle(self, timeout):
        if not self.wait_for(lambda: self.idle, timeout):
            raise GuestError(f"the guest hangs: no answer in {timeout} s\n{self.last_words()}")

    def spawn(self, command):
        process = Process(self, command)
        self.starting.append(process)
        self.send(SPAWN, data=command.encode())
        if not self.wait_for(lambda: process.pid, TIMEOUT):
            raise process.failure(f"did not start: the guest hangs\n{self.last_words()}")
        return process

    def kill_all(self, timeout):
        self.idle = False
        self.send(KILL_ALL)
        self.wait_until_idle(timeout)
