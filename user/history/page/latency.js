// SPDX-License-Identifier: GPL-2.0
/* global byId, data, element, joined, showCount, showPercent, Chart, columns, drawing, sum */
/* exported drawLatency, showLatency */
/* Heat maps. A map's row N holds the events from 2^(N-1) up to 2^N microseconds. */
"use strict";

const SHADES = 10;
const FEWEST_ROWS = 8;
const ROW_HEIGHT = 10;

function showLatency(ns) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"]].find(([limit]) => ns >= limit) || [1e3, "µs"];
  return `${(ns / size).toLocaleString("en", {maximumSignificantDigits: 3})} ${unit}`;
}

const rowStart = (row) => row ? 1000 * 2 ** (row - 1) : 0;
const roughly = (ns) => ns < 1e6 ? ns :
  Number(ns.toPrecision(ns < 1e7 || ns >= 1e9 && ns < 1e10 ? 1 : 2));
const showRate = (rate) => `${rate.toLocaleString("en", {maximumSignificantDigits: 3})}/s`;

function describeCell(map, slice, row) {
  const counts = map.slices[slice];
  const count = counts[row] || 0;
  if (!map.recorded[slice]) {
    return [element("p", "quiet", "Not recorded")];
  }
  return [element("p", "", `${showLatency(rowStart(row))} to ${showLatency(rowStart(row + 1))}`),
    element("p", "", joined(showCount(count, "event"), showRate(1000 * count / map.recorded[slice]),
      `${showPercent(count, sum(counts))} of the column`))];
}

function heatMap(map) {
  const edges = data.latency_edges;
  const cells = map.slices.flatMap((counts, slice) => counts.map((count, row) => (
    {slice, row, rate: 1000 * count / (map.recorded[slice] || Infinity)})))
    .filter((cell) => cell.rate);
  const highest = Math.max(0, ...cells.map((cell) => cell.row)) + 1;
  const lowest = Math.max(Math.min(highest - FEWEST_ROWS, ...cells.map((cell) => cell.row)), 0);
  const rows = Math.max(highest - lowest, FEWEST_ROWS);
  const hottest = Math.max(0, ...cells.map((cell) => cell.rate));
  const chart = new Chart(rows * ROW_HEIGHT, `Latency of ${map.title} over time`);
  /* By the square root, so that the few slow events stay in sight. */
  const shadeOf = (cell) => Math.round(SHADES * Math.sqrt(cell.rate / hottest));
  const boxes = (some) => some.map(({slice, row}) =>
    [edges[slice], edges[slice + 1], (row - lowest) / rows, (row + 1 - lowest) / rows]);

  for (let row = lowest; row <= lowest + rows; row++) {
    if (row % 2) {
      chart.addLevel((row - lowest) / rows, showLatency(roughly(rowStart(row))));
    }
  }
  chart.plot.append(drawing([columns(boxes(cells), "var(--cool)"),
    ...Array.from({length: SHADES}, (unused, i) => columns(
      boxes(cells.filter((cell) => shadeOf(cell) === i + 1)), "var(--hot)", (i + 1) / SHADES))]));
  chart.addGaps(map.gaps);
  chart.explain(edges, (slice, height) => describeCell(map, slice,
    lowest + Math.min(Math.max(Math.floor(height * rows), 0), rows - 1)));
  return element("figure", "", element("figcaption", "", element("h3", "", map.title),
    element("span", "quiet", joined(map.probe, showCount(map.count, "event"),
      ...["p50", "p99", "max"].map((name) => `${name} ${showLatency(map[name])}`))),
    element("span", "scale", "few", element("span", ""), showRate(hottest))), chart.element);
}

function drawLatency() {
  byId("latency").hidden = !data.latency.length;
  byId("latency").append(...data.latency.map(heatMap));
}
