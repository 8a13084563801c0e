// SPDX-License-Identifier: GPL-2.0
/* exported data, element, joined, placeTooltip, swatch, showCount, showDuration, showPercent */
/* What every page uses. */
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** Names are traced text, so they enter the page as text nodes and in no other way. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

function showDuration(ns) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([limit]) => ns >= limit) ||
    [1, "ns"];
  return `${(ns / size).toLocaleString("en", {maximumSignificantDigits: 4})} ${unit}`;
}

const showCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const showPercent = (weight, whole) => `${(100 * weight / (whole || 1)).toFixed(1)}%`;
const joined = (...parts) => parts.filter(Boolean).join(" · ");

function placeTooltip(event) {
  const tooltip = byId("tooltip");
  const below = event.clientY + 18;
  tooltip.style.left = "0";
  tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 24)}px`;
  tooltip.style.top = `${below + tooltip.offsetHeight < innerHeight ? below :
    Math.max(event.clientY - tooltip.offsetHeight - 8, 0)}px`;
}
