# SPDX-License-Identifier: GPL-2.0
"""oractl doctor, on instances whose layouts do and do not hold."""

import json

import pytest

CHECKED = ["kcbgtcr", "kcbgcur", "kcbzgb", "kcbzvb", "opiprs"]


def examine(module, **options):
    result = module.oractl("doctor", "--format", "json", check=False, timeout=600, **options)
    assert "payroll" not in result.out + result.err
    return {item["subject"]: item for item in json.loads(result.out)["findings"]}


def verdicts(findings, *names):
    return {findings[f"home 1 {name}"]["verdict"] for name in names}


def start_busy(oracle, version):
    instance = oracle.start(version, sid="payroll", home="/tmp/oracle/payroll", servers=1)
    instance.run(count=0)


def test_a_known_version_is_sound_and_is_not_named(module, oracle):
    start_busy(oracle, "19c")
    findings = examine(module)
    assert "19c holds" in findings["home 1 session"]["finding"]
    for name in CHECKED:
        assert findings[f"home 1 {name}"]["finding"] == "found; its layout holds"
    assert verdicts(findings, "events", "kskthewt") == {findings["module"]["verdict"]} == {"ok"}
    assert "probes 0" in module.read("/proc/oratrace/stats")

    findings = examine(module, user="nobody")
    assert findings["module"]["verdict"] == "ok" and "sudo" in findings["homes"]["remedy"]


@pytest.mark.exhaustive
def test_layouts_that_do_not_hold_are_found(module, oracle):
    start_busy(oracle, "alien")
    findings = examine(module)
    assert verdicts(findings, "session", "kcbzvb") == {"warning"}
    assert "oractl layout" in findings["home 1 session"]["remedy"]
    assert "/tmp/oracle/payroll/bin/oracle" in module.oractl("doctor", "--names", timeout=600).out
