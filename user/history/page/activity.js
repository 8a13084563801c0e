// SPDX-License-Identifier: GPL-2.0
/* global byId, data, element, showCount, showPercent, swatch */
/* global Chart, columns, drawing, showLength, sum */
/* exported activity, drawActivity, drawRanking */
/* The thread samples: the chart of activity, and the rankings. All amounts are milliseconds. */
"use strict";

/** The hues that DBAs know from Oracle's own charts. The first family that fits is taken. */
const FAMILIES = [
  [/^on CPU$/, ["#3fa55b"]],
  [/^log file sync/, ["#f08c2e"]],
  [/^enq:|^row lock|lock_|locks_|flock|fcntl/, ["#d6403a", "#f0908a"]],
  [/latch|mutex|^cursor:|^library cache|buffer busy|futex/, ["#8c2f4b", "#c76b8a"]],
  [/^log file|^control file|^db file parallel write/, ["#35b3c4", "#97dbe3"]],
  [/^db file|^direct path|^cell |^read by|disk|io_|blk|folio|page|pread|pwrite/,
    ["#2f6fd0", "#86b4f2", "#1d3f8a"]],
];
const SPARE_COLOURS = ["#8a63c9", "#e3c13b", "#1f8a7d", "#a9744a", "#e07bc0", "#a5c94e", "#c0a8ec",
  "#6b7a2a", "#f3c29a", "#53618c"];
const OTHER_COLOUR = "#aab1bd";
const TITLES = {sql: "SQL ID", comm: "Process", pid: "PID", tid: "TID", sid: "SID",
  db_user: "DB user"};
const NARROW = ["pid", "tid", "sid", "serial", "state", "instance", "user", "db_user"];

function colourWaits(waits) {
  const spare = [...SPARE_COLOURS];
  const families = FAMILIES.map(([pattern, colours]) => ({pattern, unused: [...colours]}));
  for (const wait of waits) {
    const family = families.find(({pattern}) => pattern.test(wait.name));
    wait.colour = wait.is_rest ? OTHER_COLOUR : family && family.unused.shift() || spare.shift();
  }
}

const activity = {
  edges: data.edges,
  waits: data.waits,
  recorded: sum(data.recorded),
  total: sum(data.waits.flatMap((wait) => wait.slices)),
  /* One that was mostly a gap has too few samples to be called a peak. */
  fullSlices: [...data.recorded.keys()].filter(
    (slice) => data.recorded[slice] >= Math.max(...data.recorded) / 2),
  inSlice: (amount, slice) => amount / (data.recorded[slice] || Infinity),
  /* A late sample stands for the slices before it, too. */
  spanOf: (slice) => [data.recorded[slice - 1] ? data.edges[slice] :
    Math.min(data.edges[slice], data.edges[slice + 1] - data.recorded[slice]),
  data.edges[slice + 1]],
  threadsIn: (slice) => activity.inSlice(sum(data.waits.map((wait) => wait.slices[slice])), slice),
  showThreads: (count) => count > 0 && count < 0.005 ? "<0.01" :
    count.toFixed(count < 9.995 ? 2 : 1),
};
colourWaits(activity.waits);

/** The CPU is the lowest layer, so that it can be read against the number of CPUs. */
const layers = [...activity.waits].sort((a, b) => (b.name === "on CPU") - (a.name === "on CPU"));

/** 1, 2 or 5 times a power of ten, so that the chart has up to six levels. */
function levelStep(top) {
  const power = 10 ** Math.floor(Math.log10(top / 6));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => top / step <= 6);
}

function describeSlice(slice) {
  const [from, to] = activity.edges.slice(slice);
  const recorded = data.recorded[slice];
  const row = (label, threads) => element("p", "row", element("span", "", ...label),
    activity.showThreads(threads));
  const waits = activity.waits.filter((wait) => wait.slices[slice])
    .sort((a, b) => b.slices[slice] - a.slices[slice]);
  const notices = data.notices.filter(({time}) => time >= from && time < to);
  return [
    recorded ? row(["Active threads"], activity.threadsIn(slice)) :
      element("p", "quiet", "Not recorded"),
    ...waits.map((wait) => row([swatch(wait.colour), wait.name],
      activity.inSlice(wait.slices[slice], slice))),
    element("p", "quiet", recorded && recorded < to - from - 2000 ?
      `Over the ${showLength(recorded)} recorded` : ""),
    ...notices.slice(0, 3).map(({message}) => element("p", "notice", `▼ ${message}`)),
  ];
}

function drawActivity() {
  const chart = new Chart(280, "Active threads over time, by wait");
  const peak = Math.max(...data.recorded.map((unused, slice) => activity.threadsIn(slice))) || 1;
  const highest = data.cpus < 2 * peak ? Math.max(peak, data.cpus * 1.1) : peak;
  const step = levelStep(highest);
  const levels = Math.ceil(highest / step);
  const top = levels * step;
  const showsCpus = data.cpus && data.cpus < top;
  const heights = data.recorded.map(() => 0);

  for (let level = 0; level <= levels; level++) {
    chart.addLevel(level / levels, Number((level * step).toPrecision(3)).toLocaleString("en"));
  }
  chart.plot.append(drawing(layers.map((wait) => columns(wait.slices.map((amount, i) => {
    const low = heights[i];
    heights[i] += activity.inSlice(amount, i) / top;
    return [...activity.spanOf(i), low, heights[i]];
  }), wait.colour))));
  chart.addGaps(data.gaps);
  if (showsCpus) {
    chart.add("limit", {bottom: `${100 * data.cpus / top}%`});
  }
  for (const {time} of data.notices) {
    chart.addAt(time, "notice", "▼");
  }
  chart.explain(activity.edges, describeSlice);

  const key = (mark, text) => element("span", "", mark, text);
  byId("activity").querySelector("p").append("Threads that were working or waiting, by what " +
    `they waited for. Each column is the average of ${showLength(data.step)}.`);
  byId("activity").append(chart.element, element("div", "legend",
    ...layers.map((wait) => key(swatch(wait.colour), wait.name)),
    ...showsCpus ? [key(element("span", "limit"), showCount(data.cpus, "CPU"))] : [],
    ...data.gaps.length ? [key(element("span", "swatch gap"), "not recorded")] : [],
    ...data.notices.length ? [key(element("span", "notice", "▼ "), "notice")] : []));
}

function shareBar(row, widest) {
  return element("div", "bar", ...layers.map((wait) => {
    const i = activity.waits.indexOf(wait);
    const part = element("span", "");
    part.style.width = `${100 * row.waits[i] / widest}%`;
    part.style.background = wait.colour;
    part.title = `${wait.name}: ${showPercent(row.waits[i], sum(row.waits))}`;
    return part;
  }));
}

function trend(row, colour) {
  const threads = row.slices.map(activity.inSlice);
  const peak = Math.max(...threads);
  return drawing([columns(data.gaps.map((gap) => [...gap, 0, 1]), "var(--line)", 0.5),
    columns(threads.map((count, i) => [...activity.spanOf(i), 0, count / peak]), colour)]);
}

const usedColumns = (ranking) => [...ranking.columns.keys()].filter(
  (i) => !i || ranking.rows.some((row) => row.cells[i]));

function rankedRow(ranking, row) {
  const amount = sum(row.waits);
  const main = activity.waits[row.waits.indexOf(Math.max(...row.waits))];
  const peak = Math.max(...activity.fullSlices.map((i) => activity.inSlice(row.slices[i], i)));
  const cells = usedColumns(ranking).map((i) => {
    const cell = element("td", ranking.columns[i] === "sql" ? "code" : "", row.cells[i] || "–");
    cell.title = row.cells[i] || "";
    return cell;
  });
  if (ranking === data.top_waits) {
    cells[0].prepend(swatch(main.colour));
  } else if (ranking === data.top_sql) {
    cells.push(element("td", "", swatch(main.colour), main.name));
  }
  return element("tr", "", ...cells,
    element("td", "number", activity.showThreads(amount / activity.recorded)),
    element("td", "number", activity.showThreads(peak)),
    element("td", "number", showPercent(amount, activity.total)),
    element("td", "share", shareBar(row, sum(ranking.rows[0].waits))),
    element("td", "trend", trend(row, main.colour)));
}

function drawRanking(section, ranking) {
  const heading = (name) => element("th", NARROW.includes(name) ? "narrow" : "",
    TITLES[name] || name);
  const names = usedColumns(ranking).map((i) => ranking.columns[i]);
  section.hidden = !ranking.rows.length;
  section.append(element("table", "",
    element("thead", "", element("tr", "", ...names.map(heading),
      ...ranking === data.top_sql ? [heading("main wait")] : [],
      ...["average", "peak", "share"].map((title) => element("th", "number", title)),
      element("th", "share", ranking === data.top_waits ? "" : "by wait"),
      element("th", "trend", "over time"))),
    element("tbody", "", ...ranking.rows.map((row) => rankedRow(ranking, row)))));
  if (ranking.omitted) {
    section.append(element("p", "quiet", `${ranking.omitted.toLocaleString("en")} more, with ` +
      `${showPercent(ranking.omitted_ms, activity.total)} of the activity.`));
  }
}
