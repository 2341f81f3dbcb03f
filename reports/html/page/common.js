// What the parts of the pages share. Text from a trace enters a page only through `element` and `shape`, as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const SVG = "http://www.w3.org/2000/svg";

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function shape(tag, attributes, text = "") {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

function formatTime(nanoseconds, digits = 3) {
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]];
  const [scale, unit] = units.find(([size]) => Math.abs(nanoseconds) >= size) ?? [1, "ns"];
  return nanoseconds === 0 ? "0" : `${Number((nanoseconds / scale).toPrecision(digits))} ${unit}`;
}

// At most about `count` round values from `from` to `to`.
function ticksBetween(from, to, count) {
  const rough = (to - from) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(1, power * [1, 2, 5, 10].find((factor) => factor * power >= rough));
  const ticks = [];
  for (let index = Math.ceil(from / step); index * step <= to; index++) ticks.push(index * step);
  return ticks;
}

const PALETTE = [
  [66, 116, 212], [240, 150, 54], [58, 166, 132], [220, 90, 96], [146, 108, 204], [226, 194, 62],
  [78, 184, 216], [224, 128, 182], [132, 184, 78], [168, 120, 86], [52, 82, 140], [30, 118, 118],
];

// The kernels that take longest get the clearest colours; the others get paler ones.
function colourOfRank(rank) {
  const paleness = [0, 0.35, 0.55][Math.floor(rank / PALETTE.length) % 3];
  return PALETTE[rank % PALETTE.length].map((channel) => Math.round(channel + (255 - channel) * paleness));
}

const cssColour = (colour) => `rgb(${colour.join(" ")})`;

// No lines hide it.
function showTip(event, lines) {
  const tip = byId("tip");
  tip.hidden = lines.length === 0;
  tip.replaceChildren(...lines.map((line) => element("div", {}, line)));
  tip.style.left = "0";
  const beside = (at, size, room) => `${Math.max(0, at + size + 24 > room ? at - size - 12 : at + 14)}px`;
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
  tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
}
