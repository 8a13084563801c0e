# SPDX-License-Identifier: GPL-2.0
"""The Tab key, in an interactive bash."""

import re
import subprocess

from harness import host

CASES = {
    "add-p\t": "add-probe",
    "help doc\t": "help doctor",
    "report --fo\tj\t": "report --format json",
    "profile --format=ht\t": "profile --format=html",
    "profile -o onl\t": "profile -o only.html",
    "trace --kind par\t": "trace --kind parse",
    "add-probe blo\t--lat\t": "add-probe blockio --latency",
    "add-probe sysc\tsync": "add-probe syscall:sync",
    "add-probe malloc --binary onl\t": "add-probe malloc --binary only.html",
    "add-probe malloc -- basenam\t": "add-probe malloc -- basename",
    "restore onl\t": "restore only.html",
    "del-probe syscall:s\t": "del-probe syscall:sync",
    "del-probe odd\t": "del-probe odd$(false)",
}
# Help is the real program's. Only a loaded module could list probes.
STAND_IN = """#!/bin/sh
case "$*" in
*--help) exec {oractl} "$@" ;;
"list-probes --format csv") printf '%s\\r\\n' name,state syscall:sync,active 'odd$(false),active' ;;
*) echo "ran: $*" ;;
esac
"""


def test_tab_completes_commands_options_and_values(oractl, tmp_path):
    (tmp_path / "only.html").touch()
    (tmp_path / "oractl").write_text(STAND_IN.format(oractl=oractl))
    (tmp_path / "oractl").chmod(0o755)
    typed = ["source /usr/share/bash-completion/bash_completion",
             f"source {host.CHECKOUT}/packaging/completion.bash",
             *(f"oractl {keys}" for keys in CASES), ""]
    done = subprocess.run(["bash", "--norc", "-i"], input="\n".join(typed), cwd=tmp_path, text=True,
                          env={"PATH": f"{tmp_path}:/usr/bin", "TERM": "dumb", "HOME": tmp_path},
                          capture_output=True, start_new_session=True)
    assert re.findall(r"^ran: (.*)", done.stdout, re.MULTILINE) == list(CASES.values()), done.stderr
