// Puts the page together.
"use strict";

const report = JSON.parse(byId("data").textContent);
const runs = report.runs.map((data) => new Run(data));
const labels = runs.length > 1 ? ["Base", "New"] : ["Run"];
const view = new View(Math.max(...runs.map((run) => run.total)));

const longer = (kernel) => Math.max(kernel.base, kernel.time);
[...report.kernels].sort((one, other) => longer(other) - longer(one))
  .forEach((kernel, rank) => (kernel.colour = colourOfRank(rank)));

document.title = `gpurr: ${report.word} ${report.detail}`;
byId("verdict").classList.add(report.tone);
byId("word").append(report.word);
byId("detail").append(report.detail);
for (const list of ["grounds", "notes"]) byId(list).append(...report[list].map((line) => element("li", {}, line)));

const timelines = runs.map((run, index) => {
  const tail = run.repetitions > 1 ? ` p99 ${formatTime(run.p99)}, largest ${formatTime(run.largest)}` : "";
  byId("figures").append(element("div", {},
    element("dt", {}, `${labels[index]}, on ${run.allowed.length} of ${run.smCount} SMs`),
    element("dd", {}, formatTime(run.total), element("small", {}, tail))));
  const canvas = element("canvas", { role: "img", ariaLabel: `Timeline of ${run.title}` });
  const caption = element("figcaption", { title: run.title }, element("b", {}, labels[index]), " ", run.title);
  byId("timelines").append(element("figure", {}, caption, canvas));
  return new Timeline(canvas, run, report.kernels, view);
});

byId("key").append(
  runs.some((run) => run.hasPlacement)
    ? "A row is an SM, and grey ones are masked. A bar runs from a launch's first block there to the launch's end; " +
      "dark marks are the starts of blocks. "
    : "",
  runs.every((run) => run.hasPlacement) ? "" : `A run has rows for SMs only if it was replayed with ${report.placementOption}.`);
byId("reset").addEventListener("click", () => view.show(0, view.total));
view.listeners.push(() => (byId("reset").disabled = view.to - view.from >= view.total));

byId("sweep").hidden = report.curves.length === 0;
if (report.curves.length > 0) drawCurves(byId("curve"), report.curves);
fillTable(byId("kernels"), report.kernels, runs.length > 1, view);
for (const listener of view.listeners) listener();
