# SPDX-License-Identifier: GPL-2.0
"""oractl profile --input, and the formats that other programs read."""

import csv
import io
import json
import os
import re

import pytest

from harness import host

STACKS = """\
main;opiodr;opifch2;qerhjFetch;qertbFetch;kcbgtcr 70
main;opiodr;pfrrun;opiodr;pfrrun;lnxdiv 20
main;opiodr;pread;vfs_read_[k] 10
"""


def test_json_ranks_functions_and_layers(draw):
    report = json.loads(draw(STACKS, "--format", "json", "--inside", "pfr*", "--stacks"))
    functions = {row["name"]: (row["self"], row["total"], row["kind"], row["layer"])
                 for row in report["functions"]}
    assert list(functions)[:3] == ["kcbgtcr", "lnxdiv", "vfs_read"]
    assert functions["lnxdiv"] == (20, 20, "user", "NUMBER arithmetic")
    assert functions["opiodr"] == (0, 100, "user", "server calls")
    assert functions["vfs_read"] == (10, 10, "kernel", None)
    assert [(row["name"], row["self"]) for row in report["layers"][:3]] == [
        ("buffer cache", 70), ("NUMBER arithmetic", 20), ("server calls", 10)]
    assert [row["total"] for row in report["inside"]] == [20, 80]
    assert [row["total"] for row in report["stacks"]] == [70, 20, 10]


def test_text_shows_the_top_and_says_what_it_leaves_out(draw):
    text = draw(STACKS, "--top", "1", "--title", "Night batch")
    assert text.startswith("Night batch: 100 samples\n")
    assert re.search(r"70 +70.0% +70 +70.0% +user +kcbgtcr +buffer cache\n\(9 more", text)
    assert re.search(r"70.0% +TABLE ACCESS\n", draw(STACKS, "--plan"))
    assert draw(STACKS, "--plain", "--format", "folded") == STACKS


def test_names_stay_text_in_tables(draw):
    stacks = 'main;=cmd(),"x"\x1b[2J\udcff 1\n'
    rows = list(csv.DictReader(io.StringIO(draw(stacks, "--format", "csv"))))
    assert rows[0]["name"] == r"""'=cmd(),"x"\x1b[2J\xff"""
    assert "\x1b" not in draw(stacks) + draw(stacks, "--stacks")


def test_a_title_that_has_the_form_of_a_stack_is_pointed_out(draw):
    assert "if it is a title, put # before it" in draw(f"Night run 2030\n{STACKS}")


def test_times_keep_their_fractions(draw):
    report = json.loads(draw("a 1.25\nb 2\n", "--unit", "ms", "--format", "json"))
    assert (report["unit"], report["total"]) == ("ns", 3_250_000)


def test_a_site_extends_and_overrides_the_names(draw, tmp_path):
    frames = tmp_path / "frames.ini"
    frames.write_text("\ufeff[Layers]\r\n  lnx = sums\r\nkcbgt* = -\r\n"
                      "[row sources]\r\nqertb = SCAN\r\n")
    annotated = draw(STACKS, "--format", "folded", frames=frames)
    assert ";lnxdiv [sums] 20" in annotated and ";kcbgtcr 70" in annotated
    assert "HASH JOIN;SCAN 70" in draw(STACKS, "--plan", "--format", "folded", frames=frames)
    frames.write_text("[layer]\nlnx = sums\n")
    assert "line 2: this belongs under [layers]" in draw(STACKS, frames=frames, status=1)


@pytest.mark.parametrize("options, status, cause", [
    (["--format", "svg"], 2, "not one of text"),
    (["-o", "flame.svg"], 2, "end the name in .html"),
    (["-o", "in.folded"], 2, "would overwrite"),
    (["--format", "html", "--top", "3"], 2, "--top is for text"),
    (["-o", "missing/flame.html"], 1, "No such file"),
    (["-o", "/dev/full"], 1, "No space left"),
])
def test_mistakes_name_their_cause(draw, options, status, cause):
    assert cause in draw(STACKS, *options, status=status)


def test_an_old_file_is_replaced_only_by_a_report(draw, tmp_path):
    old = tmp_path / "old.folded"
    old.write_text("precious" * 100)
    assert "no stack" in draw("", "-o", old, status=1)
    assert old.read_text() == "precious" * 100
    draw("a 1\n", "-o", old)
    assert old.read_text() == "a 1\n"


@pytest.mark.skipif(os.geteuid(), reason="only root can give a link away")
def test_another_users_link_is_not_followed(draw, tmp_path):
    (tmp_path / "victim").write_text("precious")
    (tmp_path / "flame.html").symlink_to("victim")
    os.lchown(tmp_path / "flame.html", 65534, 65534)
    assert "another user's" in draw(STACKS, "-o", "flame.html", status=1)
    assert (tmp_path / "victim").read_text() == "precious"


@pytest.mark.parametrize("unit, shown", [("samples", ""), ("ms", "ms")])
def test_the_real_pprof_reads_the_profile(draw, tmp_path, unit, shown):
    draw(STACKS, "--unit", unit, "-o", "out.pb.gz")
    top = host.run("go", "tool", "pprof", "-top", tmp_path / "out.pb.gz")
    rows = {words[5]: (words[0], words[3]) for words in map(str.split, top.splitlines())
            if len(words) == 6 and words[1].endswith("%")}
    assert rows["kcbgtcr"] == (f"70{shown}", f"70{shown}")
    assert rows["pfrrun"] == ("0", f"20{shown}")
    assert rows["main"] == ("0", f"100{shown}")
