// SPDX-License-Identifier: GPL-2.0
/* global byId, data, element, joined, showCount, showPercent */
/* global activity, drawActivity, drawLatency, drawRanking */
/* global median, showClock, showLatency, showLength, showSpan, sum */
"use strict";

const NOTABLE = 2; /* times the median */

const strong = (text) => element("strong", "", text);

function findPeak() {
  const slices = activity.fullSlices;
  const threads = Math.max(...slices.map(activity.threadsIn));
  const slice = slices.find((each) => activity.threadsIn(each) === threads);
  return {slice, threads, usual: median(slices.map(activity.threadsIn))};
}

function describePeak({slice, threads, usual}) {
  const isHigh = (each) => data.recorded[each] && activity.threadsIn(each) >= NOTABLE * usual;
  const peak = ["peaked at ", strong(showClock(activity.edges[slice])), " with ",
    strong(`${activity.showThreads(threads)} active threads`), "."];
  let [first, last] = [slice, slice];
  if (!usual || !isHigh(slice)) {
    return ["Activity ", ...peak];
  }
  while (isHigh(first - 1)) {
    first--;
  }
  while (isHigh(last + 1)) {
    last++;
  }
  return ["From ", strong(showSpan(activity.edges[first], activity.edges[last + 1])),
    `, activity was at least twice its median of ${activity.showThreads(usual)}. It `, ...peak];
}

/** The row with the most in a slice, and its share of the slice. */
function leader(rows, slice) {
  const [row] = [...rows].sort((a, b) => b.slices[slice] - a.slices[slice]);
  return row && row.slices[slice] && {row, share: showPercent(
    activity.inSlice(row.slices[slice], slice), activity.threadsIn(slice))};
}

function describeLeaders({slice}) {
  const wait = leader(activity.waits.filter((each) => !each.is_rest), slice);
  const sql = leader(data.top_sql.rows, slice);
  return !wait ? [] : [`At the peak, ${wait.share} of the activity was `, strong(wait.row.name),
    ...sql ? [`, and ${sql.share} came from the statement `, strong(sql.row.cells[0])] : [], "."];
}

function describeCpus({slice}) {
  const cpu = activity.waits.find((wait) => wait.name === "on CPU");
  const threads = cpu ? activity.inSlice(cpu.slices[slice], slice) : 0;
  return threads <= data.cpus ? [] : [`${activity.showThreads(threads)} threads were running or ` +
    "ready to run then, which is ", strong(`more than the host's ${showCount(data.cpus, "CPU")}`),
  "."];
}

/** Of each probe, the heat map with the most time, if it was slow at the peak. */
function describeLatency({slice}) {
  const column = data.latency_edges.filter((edge) => edge <= activity.edges[slice]).length - 1;
  const firsts = data.latency.filter((map, i) => !i || map.probe !== data.latency[i - 1].probe);
  return firsts.flatMap((map) => {
    const usual = median(map.means.filter((mean) => mean > 0));
    return map.means[column] >= NOTABLE * usual ? [["The mean latency of ", strong(map.title),
      " was ", strong(showLatency(map.means[column])),
      ` then, against a median of ${showLatency(usual)}.`]] : [];
  });
}

function findings(peak) {
  if (!activity.total) {
    return [[activity.recorded ? "No thread was active." : "No thread samples were recorded."]];
  }
  return [describePeak(peak), describeLeaders(peak), describeCpus(peak), ...describeLatency(peak)]
    .filter((parts) => parts.length);
}

function drawSummary() {
  const peak = findPeak();
  const [wait] = data.top_waits.rows;
  const length = data.to - data.from;
  const figure = (label, value, note) => element("div", "", element("p", "quiet", label),
    element("p", "figure", value), element("p", "quiet", note));

  byId("findings").append(...findings(peak).map((parts) => element("p", "", ...parts)));
  if (activity.total) {
    byId("figures").append(
      figure("Average active threads", activity.showThreads(activity.total / activity.recorded),
        `over the ${showLength(activity.recorded)} recorded`),
      figure("Peak", activity.showThreads(peak.threads),
        showSpan(activity.edges[peak.slice], activity.edges[peak.slice + 1])),
      figure("Top wait", showPercent(sum(wait.waits), activity.total), wait.cells[0] || "unknown"));
  }
  byId("figures").append(figure("Recorded", showPercent(length - data.missing, length),
    data.gap_count ? `${showCount(data.gap_count, "gap")}, ${showLength(data.missing)} in all` :
      `all of the ${showLength(length)}`));
  byId("remarks").append(...data.remarks.map((remark) => element("li", "", remark)));
}

function drawEvents() {
  const gaps = data.gaps.map(([time, to]) => ({time, kind: "gap",
    message: `Nothing was recorded for ${showLength(to - time)}, until ${showClock(to, true)}.`}));
  const events = [...gaps, ...data.notices].sort((a, b) => a.time - b.time);
  const omitted = data.notice_count + data.gap_count - events.length;
  const row = (tag, time, kind, message) => element("tr", "", element(tag, "when", time),
    element(tag, "kind", kind), element(tag, "message", message));

  byId("events").append(!events.length ? element("p", "quiet", "There were none.") :
    element("table", "", element("thead", "", row("th", "time", "kind", "message")),
      element("tbody", "", ...events.map(({time, kind, probe, message}) =>
        row("td", showClock(time, true), joined(kind, probe), message)))));
  if (omitted) {
    byId("events").append(element("p", "quiet", `${omitted.toLocaleString("en")} more are left ` +
      "out. oractl history --show notices and --show gaps list them all."));
  }
}

document.title = joined(data.title, data.host);
byId("title").textContent = data.title;
byId("scope").textContent = joined(data.host, data.period, data.selection);
drawSummary();
drawActivity();
drawRanking(byId("waits"), data.top_waits);
drawRanking(byId("sql"), data.top_sql);
drawRanking(byId("groups"), data.top_groups);
byId("groups").querySelector("h2").textContent = data.top_groups.is_default ? "Top processes" :
  `By ${data.top_groups.columns.join(", ")}`;
drawLatency();
byId("cpu").hidden = !data.flame;
byId("flame").srcdoc = data.flame || "";
drawEvents();
byId("colophon").textContent = `Made by oractl ${data.version} from a recording of ${data.host}. ` +
  "Averages are over the time that was recorded. Thread samples are an estimate; latencies count " +
  "each event.";
