# SPDX-License-Identifier: GPL-2.0
"""What restore and doctor can tell with no module."""

import json
import os
import subprocess

from harness import programs

LINES = {
    "My probes": "one word too many",
    "waits": None,
    "waits --by sql": "line 2 is named 'waits' too",
    "lio --bye object": "unrecognized option '--bye'",
    "lio --help": "unrecognized option '--help'",
    "lio --count none": "--count",
    "lio --where 'x": "not closed",
    "lio --pid 1": "does not last",
    "lio --duration 5": "these probes stay",
    "lio -- ls": "these probes stay",
    "oractl add-probe": "say what to probe",
    "blockio --where 'latency > 10ms'": None,
}


def run(*command, **environment):
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_each_bad_line_is_named_and_the_good_ones_are_listed(oractl, tmp_path):
    (tmp_path / "conf").write_text("\ufeff" + "\r\n".join(LINES))
    done = run(oractl, "restore", "--check", "--format", "json", tmp_path / "conf")
    assert done.returncode == 1
    listed = {probe["line"]: probe["arguments"] for probe in json.loads(done.stdout)["probes"]}
    messages = iter(done.stderr.splitlines())
    for number, (line, cause) in enumerate(LINES.items(), 1):
        assert listed.get(number) == (None if cause else line)
        if cause:
            message = next(messages)
            assert f"conf, line {number}: " in message and cause in message


def test_doctor_finds_a_homes_functions_and_keeps_its_path_to_itself(oractl, tmp_path):
    binary = tmp_path / "payroll/bin/oracle"
    binary.parent.mkdir(parents=True)
    whole = programs.standin()["homes/19c/bin/oracle"].read_bytes()
    binary.write_bytes(whole.replace(b"kcbzvb\0", b"absent\0"))
    home = {"ORACLE_HOME": str(binary.parents[1])}
    done = run(oractl, "doctor", "--format", "json", **home)
    findings = json.loads(done.stdout)["findings"]
    assert all(bool(item["remedy"]) == (item["verdict"] != "ok") for item in findings)
    found = {item["subject"]: item["finding"] for item in findings}
    assert found["home 1 kcbgtcr"].startswith("found") and found["home 1 kcbzvb"] == "not found"
    assert "payroll" not in done.stdout + done.stderr
    assert str(binary) in run(oractl, "doctor", "--names", **home).stdout
