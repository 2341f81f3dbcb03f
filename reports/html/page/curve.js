// Draws time against the number of SMs: a line for each trace and layout.
"use strict";

// The largest partition ends both lines of a curve.
function linesOf({ name, points }, isOneOfSeveral) {
  const isSpread = (point) => point.partition.endsWith("/spread");
  const smaller = points.slice(0, -1);
  return [["packed", smaller.filter((point) => !isSpread(point))], ["spread", smaller.filter(isSpread)]]
    .filter(([, some]) => some.length > 0)
    .map(([layout, some]) => ({
      label: isOneOfSeveral ? `${name}, ${layout}` : layout,
      points: [...some, points.at(-1)],
      reference: points.at(-1),
    }));
}

function drawCurves(svg, curves) {
  const [left, right, top, bottom] = [52, 506, 12, 186];
  const all = curves.flatMap((curve) => curve.points);
  const mostSms = Math.max(...all.map((point) => point.sms));
  const longest = Math.max(1, ...all.map((point) => point.time));
  const x = (sms) => left + (sms / mostSms) * (right - left);
  const y = (time) => bottom - (time / longest) * (bottom - top);

  for (const time of ticksBetween(0, longest, 5)) {
    svg.append(shape("line", { class: "grid", x1: left, x2: right, y1: y(time), y2: y(time) }),
      shape("text", { x: left - 6, y: y(time) + 4, "text-anchor": "end" }, formatTime(time)));
  }
  for (const sms of ticksBetween(0, mostSms, 8)) {
    svg.append(shape("text", { x: x(sms), y: bottom + 16, "text-anchor": "middle" }, sms === 0 ? "SMs" : sms));
  }
  curves.flatMap((curve) => linesOf(curve, curves.length > 1)).forEach(({ label, points, reference }, index) => {
    const colour = cssColour(colourOfRank(index));
    const row = top + 10 + 15 * index;
    svg.append(shape("polyline", { stroke: colour, points: points.map((one) => `${x(one.sms)},${y(one.time)}`).join(" ") }),
      shape("circle", { cx: right - 4, cy: row - 4, r: 4, fill: colour }),
      shape("text", { x: right - 14, y: row, "text-anchor": "end" }, label));
    for (const { sms, time, partition, isKnee } of points) {
      const dot = shape("circle", {
        cx: x(sms), cy: y(time), r: isKnee ? 5.5 : 3, fill: colour, stroke: "transparent", "stroke-width": 10,
      });
      const slowdown = `${formatTime(time)}, ${(time / reference.time).toFixed(2)}x the time of ${reference.partition}`;
      dot.addEventListener("pointermove", (event) => showTip(event, [partition, slowdown]));
      dot.addEventListener("pointerleave", (event) => showTip(event, []));
      svg.append(dot);
      if (isKnee) svg.append(shape("text", { class: "knee", x: x(sms) + 4, y: y(time) - 13 }, `knee: ${partition}`));
    }
  });
}
