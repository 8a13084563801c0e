// SPDX-License-Identifier: GPL-2.0
/* global byId, data, element, placeTooltip */
/* exported Chart, columns, drawing, median, showClock, showLength, showSpan, sum */
/* Charts over the report's time. Places are shares of the plot, so they fit any width or paper. */
"use strict";

const MINUTE = 60e3;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MOST_TICKS = 10;
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

const sum = (values) => values.reduce((total, value) => total + value, 0);
const median = (values) => [...values].sort((a, b) => a - b)[Math.floor((values.length - 1) / 2)];

/** Every reader sees the times of the zone in which the report was made. */
const offsetAt = (time) => data.offsets.filter(([from], i) => !i || from <= time).pop()[1];
const wallOf = (time) => new Date(time + offsetAt(time));
const showDay = (time) => `${wallOf(time).getUTCDate()} ${MONTHS[wallOf(time).getUTCMonth()]}`;
const showHour = (time, seconds) => wallOf(time).toISOString().slice(11, seconds ? 19 : 16);

function showClock(time, seconds = time % MINUTE !== 0) {
  const hasDays = showDay(data.from) !== showDay(data.to - 1) || data.to - data.from > 2 * DAY;
  return `${hasDays ? `${showDay(time)} ` : ""}${showHour(time, seconds)}`;
}

function showSpan(from, to) {
  const seconds = from % MINUTE !== 0 || to % MINUTE !== 0;
  return `${showClock(from, seconds)} to ${(to - from < DAY ? showHour : showClock)(to, seconds)}`;
}

/** In its two greatest units: "1 h 5 min". */
function showLength(ms) {
  const units = [[DAY, "d"], [HOUR, "h"], [MINUTE, "min"], [1000, "s"]];
  const first = units.findIndex(([size]) => ms + 500 >= size);
  if (first < 0) {
    return `${Math.round(ms)} ms`;
  }
  const shown = units.slice(first, first + 2);
  const least = shown[shown.length - 1][0];
  let rest = Math.round(ms / least) * least;
  return shown.map(([size, name]) => {
    const count = Math.floor(rest / size);
    rest -= count * size;
    return count ? `${count} ${name}` : "";
  }).join(" ").trim();
}

const across = (time) => Math.min(Math.max((time - data.from) / (data.to - data.from), 0), 1);

/** A rectangle for each [from, to, low, high]: two times, and two shares of the height. */
function columns(boxes, colour, opacity = 1) {
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.setAttribute("d", boxes.filter(([, , low, high]) => high > low).map(
    ([from, to, low, high]) => `M${1e3 * across(from)} ${1e3 * (1 - low)}H${1e3 * across(to)}` +
      `V${1e3 * (1 - high)}H${1e3 * across(from)}z`).join(""));
  path.style.fill = colour;
  path.style.opacity = opacity;
  return path;
}

function drawing(paths) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 1000 1000");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.append(...paths);
  return svg;
}

/** Round times on the wall clock. */
function ticks() {
  const length = data.to - data.from;
  const step = [1e3, 2e3, 5e3, 15e3, 30e3, ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE),
    ...[1, 2, 3, 6, 12].map((n) => n * HOUR)].find((size) => length / size <= MOST_TICKS) ||
    Math.ceil(length / MOST_TICKS / DAY) * DAY;
  const times = data.offsets.flatMap(([, offset]) => {
    const first = Math.ceil((data.from + offset) / step) * step - offset;
    return Array.from({length: MOST_TICKS + 1}, (unused, i) => first + i * step)
      .filter((time) => time <= data.to && offsetAt(time) === offset);
  });
  return [...new Set(times)].map((time) => [time,
    wallOf(time) % DAY ? showHour(time, step < MINUTE) : showDay(time)]);
}

class Chart {
  constructor(height, label) {
    this.plot = element("div", "plot");
    this.plot.style.height = `${height}px`;
    this.plot.setAttribute("role", "img");
    this.plot.setAttribute("aria-label", label);
    this.element = element("div", "chart", this.plot);
    ticks().forEach(([time, text], i) => this.addAt(time, i % 2 ? "tick minor" : "tick", text));
  }

  add(className, style, ...children) {
    const made = element("div", className, ...children);
    Object.assign(made.style, style);
    this.plot.append(made);
    return made;
  }

  addAt(time, className, text) {
    this.add(className, {left: `${100 * across(time)}%`}, text);
  }

  addLevel(height, text) {
    this.add("level", {bottom: `${100 * height}%`}, element("span", "", text));
  }

  static spanStyle(from, to) {
    return {left: `${100 * across(from)}%`, width: `${100 * (across(to) - across(from))}%`};
  }

  addGaps(gaps) {
    for (const [from, to] of gaps) {
      this.add("gap", Chart.spanStyle(from, to),
        across(to) - across(from) > 0.09 ? "not recorded" : "");
    }
  }

  /** Slices lie between the edges. `describe` gets one's number, and a share of the height. */
  explain(edges, describe) {
    const tooltip = byId("tooltip");
    const cursors = document.getElementsByClassName("cursor");
    this.add("cursor", {});
    this.plot.onmousemove = (event) => {
      const area = this.plot.getBoundingClientRect();
      const time = data.from + (data.to - data.from) * (event.clientX - area.left) / area.width;
      const slice = edges.slice(1, -1).filter((edge) => edge <= time).length;
      for (const cursor of cursors) {
        Object.assign(cursor.style, Chart.spanStyle(edges[slice], edges[slice + 1]));
      }
      tooltip.replaceChildren(element("p", "", showSpan(edges[slice], edges[slice + 1])),
        ...describe(slice, (area.bottom - event.clientY) / area.height));
      tooltip.hidden = false;
      placeTooltip(event);
    };
    this.plot.onmouseleave = () => {
      tooltip.hidden = true;
      for (const cursor of cursors) {
        cursor.style.width = "0";
      }
    };
  }
}
