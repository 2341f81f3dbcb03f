// Draws the page of a sweep: each member's time against the split. Times span a wide range, so their scale is logarithmic.
"use strict";

const sweep = JSON.parse(byId("data").textContent);
const [LEFT, RIGHT, TOP, BOTTOM] = [56, 556, 14, 286];

function logarithmicTicks(from, to) {
  if (to / from < 6) return ticksBetween(from, to, 6);
  const ticks = [];
  for (let power = 10 ** Math.floor(Math.log10(from)); power <= to; power *= 10) ticks.push(power, 2 * power, 5 * power);
  return ticks.filter((tick) => tick >= from && tick <= to);
}

// The error is a part of the true time.
const boundsOf = ({ time, error }) => [time / (1 + error), time / (1 - Math.min(error, 0.9))];

function scalesOf({ dots, levels }) {
  const times = [...dots.flatMap(boundsOf), ...levels.map((level) => level.time)].map((time) => Math.max(1, time));
  const [shortest, longest] = [Math.min(...times) / 1.1, Math.max(...times) * 1.1];
  const mostSms = Math.max(1, ...dots.map((dot) => dot.sms)) * 1.03;
  return {
    shortest, longest, mostSms,
    x: (sms) => LEFT + (sms / mostSms) * (RIGHT - LEFT),
    y: (time) => BOTTOM - (Math.log(Math.max(1, time) / shortest) / Math.log(longest / shortest)) * (BOTTOM - TOP),
  };
}

function drawAxes(svg, { shortest, longest, mostSms, x, y }) {
  for (const time of logarithmicTicks(shortest, longest)) {
    svg.append(shape("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y(time), y2: y(time) }),
      shape("text", { x: LEFT - 6, y: y(time) + 4, "text-anchor": "end" }, formatTime(time)));
  }
  for (const sms of ticksBetween(0, mostSms, 8)) {
    svg.append(shape("text", { x: x(sms), y: BOTTOM + 16, "text-anchor": "middle" }, sms));
  }
  svg.append(shape("text", { x: (LEFT + RIGHT) / 2, y: BOTTOM + 34, "text-anchor": "middle" }, sweep.axis));
}

// A label that would cover the one above it moves down.
function drawLevels(svg, levels, { y }) {
  let labelY = -Infinity;
  for (const { kind, label, time } of [...levels].sort((one, other) => other.time - one.time)) {
    labelY = Math.max(y(time) + 4, labelY + 12);
    const group = shape("g", { class: `level ${kind}` });
    group.append(shape("line", { x1: LEFT, x2: RIGHT, y1: y(time), y2: y(time) }),
      shape("text", { x: RIGHT + 6, y: labelY }, label));
    svg.append(group);
  }
}

function drawSeries(group, dots, { x, y }) {
  group.append(shape("polyline", { points: dots.map((dot) => `${x(dot.sms)},${y(dot.time)}`).join(" ") }));
  for (const { partition, sms, time, error, isChosen, isMeasured } of dots) {
    const [cx, cy] = [x(sms), y(time)];
    if (error > 0) {
      const [y1, y2] = boundsOf({ time, error }).map(y);
      group.append(shape("line", { class: "error", x1: cx, x2: cx, y1, y2 }));
    }
    const dot = shape("circle", { class: `dot ${isMeasured ? "measured" : "predicted"}`, cx, cy, r: 3.5 });
    const figure = formatTime(time) + (error > 0 ? ` \u00b1 ${Math.round(100 * error)}%` : "");
    dot.addEventListener("pointermove", (event) => showTip(event, [partition, figure]));
    dot.addEventListener("pointerleave", (event) => showTip(event, []));
    group.append(dot);
    if (isChosen) group.append(shape("circle", { class: "chosen", cx, cy, r: 8 }));
  }
}

function drawPlot(plot) {
  const card = byId("plot").content.firstElementChild.cloneNode(true);
  const svg = card.querySelector("svg");
  card.querySelector("h2").append(plot.title);
  svg.ariaLabel = `Time of ${plot.title} against ${sweep.axis}`;
  const scales = scalesOf(plot);
  drawAxes(svg, scales);
  drawLevels(svg, plot.levels, scales);
  // The whole GPU has no layout, and ends both lines.
  const hasLayout = (dot, layout) => dot.partition.endsWith(`/${layout}`);
  const layouts = ["packed", "spread"].filter((layout) => plot.dots.some((dot) => hasLayout(dot, layout)));
  (layouts.length > 0 ? layouts : ["all"]).forEach((layout, rank) => {
    const group = shape("g", { class: `series ${plot.dots.every((dot) => dot.isMeasured) ? "measured" : "predicted"}` });
    group.style.color = cssColour(colourOfRank(rank));
    drawSeries(group, plot.dots.filter((dot) => dot.partition === "all" || hasLayout(dot, layout)), scales);
    const [x, y] = [(LEFT + RIGHT) / 2 + 70 * rank, TOP + 4];
    group.append(shape("rect", { x, y: y - 5, width: 12, height: 3, fill: "currentcolor" }), shape("text", { x: x + 16, y }, layout));
    svg.append(group);
  });
  return card;
}

document.title = `gpurr: ${sweep.answer}`;
byId("verdict").classList.add(sweep.hasAnswer ? "same" : "inconclusive");
byId("answer").append(sweep.answer);
const allDots = sweep.plots.flatMap((plot) => plot.dots);
byId("key").append(
  allDots.some((dot) => dot.isMeasured) ? `Filled points were measured on ${sweep.gpu}. ` : "",
  allDots.some((dot) => !dot.isMeasured)
    ? `Hollow points are predicted for ${sweep.gpu}. Bars show the expected error, where it is known. `
    : "",
  sweep.hasAnswer ? "The ring marks the chosen point." : "");
byId("commands").append(...sweep.commands.map((command) => element("code", {}, command)));
byId("plots").append(...sweep.plots.map(drawPlot));
