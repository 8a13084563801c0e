// SPDX-License-Identifier: GPL-2.0
/* global CallTree, byId, data, element, joined, placeTooltip, swatch */
/* global showCount, showDuration, showPercent */
"use strict";

const ROW = 18;
const MARGIN = 8;
const NARROWEST = 0.4;
const HOTTEST = 40;
const LONGEST_NAME = 600;
const MATCH_COLOUR = "#f06bdc";
const KINDS = {
  user: {label: "user code", hue: 32, saturation: 90},
  kernel: {label: "kernel", hue: 208, saturation: 75},
  jit: {label: "Java", hue: 125, saturation: 48},
  key: {label: "grouping", hue: 220, saturation: 10},
};
const LAYER_HUES = [6, 168, 262, 52, 92, 338, 188, 236, 140, 288];
const OTHER_LAYERS = {label: "other Oracle layers", hue: 24, saturation: 28};

const tree = new CallTree(data);
const graph = byId("graph");
const canvas = byId("canvas");
const view = {root: 0, hovered: -1, boxes: [], matches: null};

const showWeight = (weight) => data.unit === "ns" ? showDuration(weight) :
  showCount(weight, "sample");

/** The mean number of CPUs or threads that a weight stands for, if the times are known. */
function showMean(weight) {
  const [ns, noun] = data.unit === "ns" ? [1, "threads"] : [data.period, "CPUs"];
  return ns && data.elapsed ? `${(weight * ns / data.elapsed).toFixed(2)} ${noun} on average` : "";
}

const colourOf = (group, shade) => `hsl(${group.hue + 3 * shade}, ${group.saturation}%, ` +
  `${77 + 3 * shade}%)`;

/** From -1 to 1, so that neighbours differ and a function looks the same everywhere. */
function shadeOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) {
    hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  }
  return hash % 21 / 10 - 1;
}

/** The layers that do the most work get colours of their own. Gives the groups that are in use. */
function assignColours() {
  const layers = new Map();
  for (const {frame, self, total} of tree.shares(0)) {
    if (frame.layer) {
      layers.set(frame.layer, (layers.get(frame.layer) || 0) + self + total / 10);
    }
  }
  const ranked = [...layers.keys()].sort((a, b) => layers.get(b) - layers.get(a));
  const groups = new Map(ranked.slice(0, LAYER_HUES.length).map(
    (label, i) => [label, {label, hue: LAYER_HUES[i], saturation: 62}]));
  for (const frame of tree.frames) {
    frame.group = frame.layer ? groups.get(frame.layer) || OTHER_LAYERS : KINDS[frame.kind];
    frame.colour = colourOf(frame.group, shadeOf(frame.name));
    frame.muted = colourOf({hue: frame.group.hue, saturation: frame.group.saturation / 3}, 1);
  }
  const used = new Set(tree.frames.slice(0, -1).map((frame) => frame.group));
  return [...groups.values(), OTHER_LAYERS, ...Object.values(KINDS)].filter((g) => used.has(g));
}

function boxOf(node, width) {
  const scale = width / (tree.total[view.root] || 1);
  const isCaller = node <= view.root;
  return {
    node,
    x: MARGIN + (isCaller ? 0 : (tree.start[node] - tree.start[view.root]) * scale),
    width: isCaller ? width : tree.total[node] * scale,
  };
}

/** The canvas is as large as the window, and shows the rows that are scrolled into it. */
function layOut() {
  const width = graph.clientWidth - 2 * MARGIN;
  view.boxes = tree.visible(view.root, tree.total[view.root] * NARROWEST / width)
    .map((node) => boxOf(node, width));
  const rows = view.boxes.reduce((most, box) => Math.max(most, tree.depth[box.node] + 1), 1);
  byId("extent").style.height = `${rows * ROW + 2 * MARGIN}px`;
  canvas.style.width = `${graph.clientWidth}px`;
  canvas.style.height = `${graph.clientHeight}px`;
  canvas.width = graph.clientWidth * devicePixelRatio;
  canvas.height = graph.clientHeight * devicePixelRatio;
}

const bottomEdge = () => graph.scrollHeight - graph.scrollTop - MARGIN;

function drawLabel(context, frame, x, y, room) {
  const fits = (text) => context.measureText(text).width <= room;
  let text = frame.name.slice(0, room / 3);
  if (!fits(text) || text !== frame.name) {
    text = text.slice(0, text.length * room / context.measureText(text).width);
    while (text && !fits(`${text}…`)) {
      text = text.slice(0, -1);
    }
    text = text.length > 1 ? `${text}…` : "";
  }
  context.fillStyle = "#171a21";
  context.fillText(text, x, y);
  if (frame.layer && fits(`${frame.name}   ${frame.layer}`)) {
    context.fillStyle = "#171a21a0";
    context.fillText(frame.layer, x + context.measureText(`${text}   `).width, y);
  }
}

function draw() {
  const context = canvas.getContext("2d");
  const bottom = bottomEdge();
  const height = graph.clientHeight;
  const topOf = (node) => bottom - (tree.depth[node] + 1) * ROW;

  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, graph.clientWidth, height);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  for (const {node, x, width} of view.boxes) {
    const y = topOf(node);
    if (y < -ROW || y > height) {
      continue;
    }
    const frame = tree.frameOf(node);
    const isMatch = view.matches && view.matches[tree.frame[node]];
    const isMuted = view.matches || node < view.root;
    context.fillStyle = isMatch ? MATCH_COLOUR : isMuted ? frame.muted : frame.colour;
    context.fillRect(x, y, width > 3 ? width - 1 : width, ROW - 1);
    if (node === view.hovered) {
      context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), ROW - 2);
    }
    if (width > 26) {
      drawLabel(context, frame, x + 4, y + ROW / 2, width - 8);
    }
  }
}

function showHottest() {
  const whole = tree.total[view.root];
  const shares = tree.shares(view.root).filter((share) => share.self)
    .sort((a, b) => b.self - a.self).slice(0, HOTTEST);
  byId("scope").textContent = view.root ? `Hottest in ${tree.frameOf(view.root).name}` : "Hottest";
  byId("hottest").replaceChildren(...shares.map(({frame, self, total}) => {
    const row = element("tr", "", element("td", "", swatch(frame.colour), frame.name),
      element("td", "", showPercent(self, whole)), element("td", "", showPercent(total, whole)));
    row.title = joined(frame.name, frame.layer);
    row.onclick = () => {
      byId("search").value = frame.name;
      highlight((other) => other === frame);
    };
    return row;
  }));
}

function showMatched() {
  const nodes = view.matches ? tree.outermost(view.root, view.matches) : [];
  const weight = nodes.reduce((sum, node) => sum + tree.total[node], 0);
  byId("matched").textContent = view.matches ?
    `${showPercent(weight, tree.total[view.root])} matched` : "";
}

/** Marks the frames that the test likes; with none, it clears the marks. */
function highlight(test, button) {
  view.matches = test && tree.frames.map((frame) => frame !== tree.frameOf(0) && test(frame));
  for (const other of byId("legend").children) {
    other.setAttribute("aria-pressed", other === button);
  }
  showMatched();
  draw();
}

function searchTest(text) {
  const pattern = /^\/(.+)\/$/.exec(text);
  if (!pattern) {
    const wanted = text.toLowerCase();
    return (frame) => `${frame.name}\n${frame.layer}`.toLowerCase().includes(wanted);
  }
  try {
    const expression = new RegExp(pattern[1]);
    return (frame) => expression.test(frame.name);
  } catch (error) {
    byId("search").setCustomValidity(error.message);
    byId("search").reportValidity();
    return null;
  }
}

function search() {
  const text = byId("search").value;
  byId("search").setCustomValidity("");
  highlight(text ? searchTest(text) : null);
}

/** Scrolls past the node's callers, or those that all stacks share, if the rest needs the room. */
function zoom(node) {
  view.root = node;
  byId("reset").disabled = !node;
  layOut();
  hover(-1);
  const trunk = view.boxes.filter((box) => tree.total[box.node] >= 0.98 * tree.total[node]).length;
  const hidden = Math.max((node ? tree.depth[node] : trunk) - 4, 0);
  graph.scrollTop = graph.scrollHeight - graph.clientHeight - hidden * ROW;
  showHottest();
  showMatched();
  draw();
}

function nodeAt(event) {
  const area = canvas.getBoundingClientRect();
  const x = event.clientX - area.left;
  const depth = Math.floor((bottomEdge() - (event.clientY - area.top)) / ROW);
  const found = view.boxes.find(
    (box) => tree.depth[box.node] === depth && x >= box.x && x < box.x + box.width);
  return found ? found.node : -1;
}

function describe(node) {
  const frame = tree.frameOf(node);
  const total = tree.total[node];
  return [
    element("p", "", frame.name.slice(0, LONGEST_NAME)),
    element("p", "quiet", swatch(frame.colour), frame.layer || frame.group.label),
    element("p", "", joined(showWeight(total), `${showPercent(total, tree.total[0])} of all`,
      showMean(total))),
    element("p", "", tree.self[node] ? `Self: ${showWeight(tree.self[node])}` : ""),
    element("p", "", tree.count[node] ? `${showCount(tree.count[node], "time")}, from ` +
      `${showDuration(tree.least[node])} to ${showDuration(tree.greatest[node])}` : ""),
  ];
}

function hover(node, event) {
  const tooltip = byId("tooltip");
  if (node !== view.hovered) {
    view.hovered = node;
    tooltip.hidden = node < 0;
    tooltip.replaceChildren(...node < 0 ? [] : describe(node));
    canvas.style.cursor = node < 0 ? "" : "pointer";
    draw();
  }
  if (node >= 0) {
    placeTooltip(event);
  }
}

function legendButton(group) {
  const button = element("button", "", swatch(colourOf(group, 0)), group.label);
  button.onclick = () => {
    byId("search").value = "";
    if (button.getAttribute("aria-pressed") === "true") {
      highlight(null);
    } else {
      highlight((frame) => frame.group === group, button);
    }
  };
  return button;
}

function pressKey(event) {
  if (event.key === "Escape") {
    byId("search").value = "";
    search();
    zoom(0);
  } else if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
}

document.body.classList.toggle("embedded", location.href === "about:srcdoc");
document.title = byId("title").textContent = data.title;
byId("summary").textContent = joined(showWeight(tree.total[0]),
  showCount(data.stacks.length, "stack"), data.elapsed && `over ${showDuration(data.elapsed)}`,
  showMean(tree.total[0]), data.time);
byId("legend").append(...assignColours().map(legendButton));
byId("search").oninput = search;
byId("reset").onclick = () => zoom(0);
canvas.onmousemove = (event) => hover(nodeAt(event), event);
canvas.onmouseleave = () => hover(-1);
canvas.onclick = (event) => {
  const node = nodeAt(event);
  if (node >= 0) {
    zoom(node);
  }
};
graph.onscroll = draw;
document.onkeydown = pressKey;
window.onresize = () => zoom(view.root);
zoom(0);
