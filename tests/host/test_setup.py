# SPDX-License-Identifier: GPL-2.0
"""packaging/setup, with mocks of uname and dkms."""

import pytest

from harness import host

# Ascending, by RPM's rule.
RELEASES = ["4.18.0-513.24.1.el8_9.x86_64", "4.18.0-553.el8_10.x86_64",
            "4.18.0-553.8.1.el8_10.x86_64", "4.18.0-553.66.1.el8_10.x86_64",
            "5.15.0-300.163.18.el8uek.x86_64"]


@pytest.mark.parametrize("running_index", range(len(RELEASES)))
def test_install_builds_for_the_running_kernel_and_newer_ones(running_index, tmp_path):
    for name, script in [("uname", f"echo {RELEASES[running_index]}"), ("dkms", 'echo "$@"')]:
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    for release in RELEASES:
        (tmp_path / "lib/modules" / release / "build").mkdir(parents=True)
        (tmp_path / "lib/modules" / release / "build/Makefile").touch()
    # An overlay, since a host without a kernel package has no /lib/modules to mount on.
    output = host.run("unshare", "--map-root-user", "--mount", "sh", "-ec", f"""
        mount -t overlay -o lowerdir={tmp_path}/lib:/usr/lib overlay /usr/lib
        mount --bind {tmp_path}/lib/modules /lib/modules
        mount -t tmpfs none /run
        PATH={tmp_path}:$PATH {host.CHECKOUT}/packaging/setup install 0""")
    built = [line.split()[-1] for line in output.splitlines() if line.startswith("install ")]
    assert sorted(built) == sorted(RELEASES[running_index:])
