# SPDX-License-Identifier: GPL-2.0
"""The flame graph's page, in headless Chromium."""

import random

import pytest

from browser import HOSTILE, visit


@pytest.fixture
def browse(draw, tmp_path):
    """Draws the stacks, and gives what the actions, a function's body, return."""
    def run(stacks, actions, *options):
        page = tmp_path / "flame.html"
        draw(stacks, "-o", page, *options)
        return visit(page, actions)

    return run


def test_tooltips_zoom_search_and_legend(browse):
    seen = browse("opiodr;kcbgtcr 70\nopiodr;pfrrun;lnxdiv 15\nopiodr;pfrrun;pfrrun 5\n"
                  "opiodr;read_[k] 10\n", """
        const seen = {summary: user.text("summary"), legend: user.text("legend")};
        seen.before = [user.hover(0.5, 2), user.hover(0.8, 2), user.hover(0.5, 3)];
        seen.colours = [user.colour(0.5, 2), user.colour(0.5, 3)];
        seen.matched = ["PFR", "/^(lnx|read)/", "number", "/(/", "kcb"].map(user.search);
        seen.colours.push(user.colour(0.5, 2));
        [...user.part("legend").children].find((b) => b.innerText === "kernel").click();
        seen.matched.push(user.text("matched"));
        user.click(0.8, 2);
        seen.zoomed = [user.hover(0.5, 3)[0], user.hottest()];
        user.press("Escape");
        seen.after = [user.hover(0.5, 2)[0], user.text("matched")];
        return seen;""")
    assert seen["summary"] == "100 samples · 4 stacks"
    assert "NUMBER arithmetic" in seen["legend"]
    assert seen["before"] == [
        ["kcbgtcr", "buffer cache", "70 samples · 70.0% of all", "Self: 70 samples"],
        ["pfrrun", "PL/SQL", "20 samples · 20.0% of all"], None]
    drawn, empty, marked = seen["colours"]
    assert (drawn[3], empty[3], marked[3]) == (255, 0, 255) and marked != drawn
    assert seen["matched"] == [f"{share}.0% matched" if share else ""
                               for share in (20, 25, 15, None, 70, 10)]
    assert seen["zoomed"] == ["lnxdiv", [["lnxdiv", "75.0%", "75.0%"],
                                         ["pfrrun", "25.0%", "100.0%"]]]
    assert seen["after"] == ["kcbgtcr", ""]


def test_hostile_names_stay_text(browse):
    names = sorted(HOSTILE + ["z\x1b\u202e\udcff"])
    seen = browse("".join(f"{name} 1\n" for name in names), f"""
        const tips = [...Array({len(names)}).keys()].map(
            (i) => user.hover((i + 0.5) / {len(names)}, 1)[0]);
        return [tips, user.hottest().map((row) => row[0]), document.title,
                document.images.length];""", "--title", HOSTILE[0])
    shown = names[:-1] + [r"z\x1b\xe2\x80\xae\xff"]
    assert seen == [shown, shown, HOSTILE[0], 0]


def test_a_hundred_thousand_stacks_and_a_very_deep_one(browse):
    chance = random.Random(1)
    names = [f"f{number}" for number in range(30)]
    stacks = [chance.choices(names, k=8) for _ in range(100_000)] + [["deep"] * 20_000]
    text = "".join(f"{';'.join(stack)} {100_000 if 'deep' in stack else 1}\n" for stack in stacks)
    seen = browse(text, """
        return [user.text("summary"), user.search("/^f7$/"), user.hottest()[0]];""")
    share = sum("f7" in stack for stack in stacks) / 2000
    assert seen == ["200,000 samples · 100,001 stacks", f"{share:.1f}% matched",
                    ["deep", "50.0%", "50.0%"]]
