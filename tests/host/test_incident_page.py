# SPDX-License-Identifier: GPL-2.0
"""The incident report, in headless Chromium."""

import pytest

from browser import HOSTILE, visit
from recordings import START, Recording

LOCK = "enq: TX - row lock contention"
CLOCKS_GO_BACK = 1_698_541_200 - START  # 2023-10-29 03:00 CEST


@pytest.fixture
def browse(history, tmp_path):
    def run(actions, *options, **more):
        history(".", "-o", "incident.html", *options, **more)
        return visit(tmp_path / "incident.html", actions)

    return run


def test_an_incident_in_words_tables_and_charts(browse, tmp_path):
    usual = [{"wait": "on CPU", "sql": "calm", "comm": "ora"}] * 2
    with Recording(tmp_path) as recording:
        recording.ticks(0, 240, usual)
        recording.ticks(240, 360, usual + [{"wait": LOCK, "sql": "hot", "pid": 9, "sid": 5}] * 6)
        recording.ticks(360, 480, usual)
        recording.ticks(540, 600, usual)
        recording.stacks(0, 5, [(1, "ora", ["opiodr", "kcbgtcr"], 7)])
        recording.notice(250, "slow", "a write took long", "blockio")
        for second in [*range(0, 480, 15), *range(540, 600, 15)]:
            recording.latencies(second, "blockio", {"device": "sda"},
                                8192 if 240 <= second < 360 else 256, 30)
    seen = browse("""
        const [chart, map] = document.querySelectorAll(".plot");
        const flame = user.part("flame").contentDocument;
        const extent = (path) => [path.getBBox().x, path.getBBox().y, path.getBBox().height];
        return {findings: user.lines("findings"), figures: user.lines("figures"),
                tables: ["waits", "sql", "groups", "events"].map(user.table),
                layers: [...chart.querySelectorAll("path")].map(extent),
                gap: [chart, map].map((plot) => plot.querySelector(".gap").style.left),
                tips: [user.point(chart, 0.501, 0.5), user.point(chart, 0.854, 0.5),
                       user.point(map, 0.51, 0.95), user.point(map, 0.854, 0.5)],
                flame: flame.getElementById("hottest").rows[0].title};""")
    assert seen["findings"] == [
        "From 00:04 to 00:06, activity was at least twice its median of 2.00. "
        "It peaked at 00:04 with 8.00 active threads.",
        f"At the peak, 75.0% of the activity was {LOCK}, and 75.0% came from the statement hot.",
        "The mean latency of sda was 8.19 ms then, against a median of 256 µs."]
    assert seen["figures"][1:3] == ["3.33", "over the 9 min recorded"]
    assert seen["figures"][-2:] == ["90.0%", "1 gap, 1 min in all"]
    assert seen["tables"] == [
        [["on CPU", "2.00", "2.00", "60.0%"], [LOCK, "1.33", "6.00", "40.0%"]],
        [["calm", "on CPU", "2.00", "2.00", "60.0%"], ["hot", LOCK, "1.33", "6.00", "40.0%"]],
        [["ora", "1", "–", "2.00", "2.00", "60.0%"], ["–", "9", "5", "1.33", "6.00", "40.0%"]],
        [["00:04:10", "slow · blockio", "a write took long"],
         ["00:08:00", "gap", "Nothing was recorded for 1 min, until 00:09:00."]]]
    assert seen["layers"] == [[0, 750, 250], [400, 0, 750]]
    assert seen["gap"] == ["80%", "80%"]
    assert seen["tips"] == [
        ["00:05:00 to 00:05:05", "Active threads 8.00", f"{LOCK} 6.00", "on CPU 2.00"],
        ["00:08:30 to 00:08:35", "Not recorded"],
        ["00:05:00 to 00:05:15", "8.19 ms to 16.4 ms", "30 events · 2/s · 100.0% of the column"],
        ["00:08:30 to 00:08:45", "Not recorded"]]
    assert seen["flame"] == "kcbgtcr · buffer cache"


def test_too_few_cpus_and_a_late_sample(browse, tmp_path):
    with Recording(tmp_path) as recording:
        recording.ticks(0, 10, [{"wait": "on CPU", "pid": pid} for pid in [7, 7, 7, 8, 9]])
        recording.db.execute("DELETE FROM ticks WHERE time_ms = ?", [recording.ms(5)])
        recording.db.execute("UPDATE ticks SET weight_ms = 2000 WHERE time_ms = ?",
                             [recording.ms(6)])
    assert browse("""
        return [user.lines("findings")[2], user.table("groups"),
                document.querySelector("path").isPointInFill(new DOMPoint(450, 500))];""",
                  "--top", "1", "--by", "pid") == [
        "5.00 threads were running or ready to run then, which is more than the host's 4 CPUs.",
        [["7", "3.00", "3.00", "60.0%"]], True]


def test_hostile_texts_stay_text(browse, tmp_path):
    names = HOSTILE + ["z\x1b\u202e"]
    with Recording(tmp_path, host_name=HOSTILE[0], name="x.db") as recording:
        recording.ticks(0, 15, [{"wait": name, "sql": name, "comm": name} for name in names])
        recording.stacks(0, 5, [(1, "a", [name], 1) for name in names])
        for name in names:
            recording.notice(1, name, name)
            recording.latencies(0, name, {name: name}, 1, 1)
    seen = browse("""
        const flame = user.part("flame").contentDocument;
        const firsts = (id) => user.table(id).map((row) => row[0]);
        return {lists: [firsts("waits"), firsts("sql"), firsts("groups"),
                        user.table("events").map((row) => row[2]),
                        [...document.querySelectorAll("h3")].map((title) => title.textContent),
                        [...flame.getElementById("hottest").rows].map((row) => row.title)],
                titles: [document.title, flame.title],
                images: document.images.length + flame.images.length};""", "--title", HOSTILE[3])
    assert list(map(sorted, seen["lists"])) == [sorted(HOSTILE + [r"z\x1b\xe2\x80\xae"])] * 6
    assert (seen["titles"], seen["images"]) == ([f"{HOSTILE[3]} · {HOSTILE[0]}", "On CPU"], 0)


def test_an_idle_host_without_the_module_when_the_clocks_go_back(browse, tmp_path):
    with Recording(tmp_path, CLOCKS_GO_BACK - 3600, name="x.db") as recording:
        recording.ticks(CLOCKS_GO_BACK - 3600, CLOCKS_GO_BACK + 3600, [])
    seen = browse("""
        return [user.text("scope"), user.lines("findings"), user.lines("remarks").length,
                [...document.querySelectorAll("section:not([hidden])")].map((part) => part.id),
                [...document.querySelectorAll(".tick")].map((tick) => tick.textContent)];""",
                  "--from", "start", zone="Europe/Berlin")
    assert seen == ["db1 · 2023-10-29 02:00:00 CEST to 03:00:00 CET", ["No thread was active."], 2,
                    ["summary", "activity", "events"],
                    ["02:00", "02:15", "02:30", "02:45"] * 2 + ["03:00"]]
