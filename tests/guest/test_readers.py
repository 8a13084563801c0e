# SPDX-License-Identifier: GPL-2.0
"""The group that may read aggregates without root."""

import json

from probing import add, add_all

READERS = 65534
MEMBER = f"setpriv --reuid 4242 --regid 4242 --groups {READERS}"
OUTSIDER = "setpriv --reuid 4242 --regid 4242 --clear-groups"
FILES = "/dev/oratrace /proc/oratrace/{histograms,probes,stats}"
NOTICE = "the reader group does not see it"


def rows_by_probe(module, who=""):
    probes = json.loads(module.run(f"{who} oractl report --format json").out)["probes"]
    return {probe["name"]: probe["rows"] for probe in probes}


def test_members_read_aggregates_but_no_traced_memory(module, oracle):
    module.reload(f"cpu_budget=100 reader_gid={READERS}")
    orcl = oracle.start("19c", servers=1)
    assert NOTICE not in add(module, "waits") + add(module, "kcbzvb")
    assert NOTICE in add(module, "opiprs --by sql --name secret_text")
    add_all(module, "", secret_key="kcbgtcr --by 'u64(arg0)'", secret_sum="kcbgtcr --sum %rdi",
            secret_filter="kcbgtcr --where 'u8(arg0) != 255'")
    orcl.run(count=20)
    orcl.pause()

    everything = rows_by_probe(module)
    assert len(everything) == 6 and all(everything.values())
    assert rows_by_probe(module, MEMBER) == {name: everything[name] for name in ("waits", "kcbzvb")}
    seen = module.run(f"{MEMBER} cat /proc/oratrace/* && {MEMBER} oractl list-probes --sites").out
    assert "db file sequential read" in seen and "secret" not in seen and "opiprs" not in seen
    assert "needs root" in module.run(f"{MEMBER} oractl del-probe waits", check=False).err

    refused = module.run(f"{OUTSIDER} cat {FILES}; {OUTSIDER} oractl report", check=False)
    assert refused.out == "" and "only root" in refused.err
    assert "/dev/oratrace: Operation not permitted" in refused.err
    assert int(module.run("raw_client reader").out) > 25
