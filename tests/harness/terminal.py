# SPDX-License-Identifier: GPL-2.0
"""A program in a tmux server of its own, on the host or in a guest."""

import re
import shlex
import time


class Terminal:
    """run(command) runs a shell command and returns its output."""

    def __init__(self, run, socket, command):
        self.run, self.socket = run, socket
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", f'{command}; echo "status $?"; cat',
                  ";", "set", "status", "off")
        self.resize(80, 24)

    def tmux(self, *words):
        return self.run(shlex.join(["tmux", "-u", "-f", "/dev/null", "-S", str(self.socket),
                                    *words]))

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", str(columns), "-y", str(lines))

    def expect(self, *patterns, absent=None):
        """Returns the first screen that has all these regular expressions."""
        deadline = time.monotonic() + 90
        while True:
            screen = self.tmux("capture-pane", "-p")
            if (all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns)
                    and not (absent and re.search(absent, screen, re.MULTILINE))):
                print(screen)
                return screen
            assert time.monotonic() < deadline, f"waited for {patterns}, not {absent}:\n{screen}"
            time.sleep(0.1)

    def close(self):
        self.tmux("kill-server")
