// The kernels, in a table that can be sorted and filtered.
"use strict";

// A value of null is shown as nothing and sorts lowest.
function kernelColumns(isComparison) {
  const signed = (time) => (time > 0 ? "+" : "") + formatTime(time);
  const times = isComparison
    ? [
      { title: "Base", value: (kernel) => kernel.base || null, text: formatTime },
      { title: "New", value: (kernel) => kernel.time || null, text: formatTime },
      { title: "Change", value: (kernel) => kernel.time - kernel.base, text: signed },
      {
        title: "Ratio", className: "ratio", text: (ratio) => `${ratio.toFixed(2)}x`,
        value: (kernel) => (kernel.base && kernel.time ? kernel.time / kernel.base : null),
      },
    ]
    : [{ title: "Time", value: (kernel) => kernel.time || null, text: formatTime }];
  return [
    { title: "Kernel", className: "name", value: (kernel) => kernel.name },
    { title: "Launches", value: (kernel) => kernel.launches },
    ...times,
    { title: "p99 of one", value: (kernel) => kernel.p99 || null, text: formatTime },
    { title: "Registers", value: (kernel) => kernel.registers },
    { title: "Occupancy", value: (kernel) => kernel.occupancy, text: (share) => `${Math.round(100 * share)}%` },
    ...(isComparison ? [{ title: "What differs", className: "why", value: (kernel) => kernel.why }] : []),
  ];
}

function rowOfKernel(kernel, columns) {
  const cells = columns.map(({ className = "", value, text = String }) => {
    const shown = value(kernel) === null ? "" : text(value(kernel));
    return element("td", { className, title: className === "why" ? shown : "" }, shown);
  });
  const swatch = element("span", { className: "swatch" });
  swatch.style.background = cssColour(kernel.colour);
  cells[0].prepend(swatch);
  cells[0].title = kernel.fullName;
  return element("tr", { className: kernel.verdict }, ...cells);
}

function fillTable(table, kernels, isComparison, view) {
  const columns = kernelColumns(isComparison);
  const body = table.tBodies[0];
  const entries = kernels.map((kernel) => ({ kernel, row: rowOfKernel(kernel, columns) }));
  entries.forEach(({ row }, index) => {
    body.append(row);
    row.addEventListener("click", () => {
      view.picked = view.picked === index ? null : index;
      entries.forEach((entry, other) => entry.row.classList.toggle("picked", other === view.picked));
      view.changed();
    });
  });

  const headings = table.tHead.rows[0];
  for (const { title, className = "", value } of columns) {
    const heading = element("th", { className }, element("button", {}, title));
    headings.append(heading);
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
      for (const other of headings.cells) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const key = (entry) => value(entry.kernel) ?? -Infinity;
      const sorted = [...entries].sort((one, other) => sign * ((key(one) > key(other)) - (key(one) < key(other))));
      for (const { row } of sorted) body.append(row);
    });
  }
  byId("filter").addEventListener("input", ({ target }) => {
    const wanted = target.value.toLowerCase();
    for (const { kernel, row } of entries) row.hidden = !`${kernel.name} ${kernel.fullName}`.toLowerCase().includes(wanted);
  });
}
