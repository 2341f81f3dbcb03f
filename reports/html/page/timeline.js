// Draws a run with a row for each stream and SM, and time from left to right.
"use strict";

const GUTTER = 58;
const AXIS = 22;
const GAP = 3;
const STREAM_HEIGHT = 14;
const MOST_STREAM_ROWS = 16;
const MASKED = "#d3d7de";
const IDLE = "#f7f8fb";

const pixelOf = ([red, green, blue]) => ((255 << 24) | (blue << 16) | (green << 8) | red) >>> 0;

// The stretch of time that all timelines show, and the kernel that they pick out.
class View {
  constructor(total) {
    Object.assign(this, { total, from: 0, to: total, picked: null, listeners: [], isPending: false });
  }

  show(from, to) {
    const shortest = Math.min(200, this.total);
    const length = Math.min(this.total, Math.max(shortest, to - from));
    this.from = Math.max(0, Math.min(from, this.total - length));
    this.to = this.from + length;
    this.changed();
  }

  changed() {
    if (this.isPending) return;
    this.isPending = true;
    requestAnimationFrame(() => {
      this.isPending = false;
      for (const listener of this.listeners) listener();
    });
  }
}

class Timeline {
  constructor(canvas, run, kernels, view) {
    Object.assign(this, { canvas, run, kernels, view, drag: null, allowed: new Set(run.allowed) });
    this.layOutRows();
    this.listen();
    view.listeners.push(() => this.draw());
    new ResizeObserver(() => view.changed()).observe(canvas);
  }

  layOutRows() {
    const { run } = this;
    this.rows = [];
    this.groups = [];
    let top = AXIS;
    const addGroup = (name, rows, height) => {
      this.groups.push({ name, top, first: this.rows.length, count: rows.length, height: rows.length * height });
      for (const row of rows) {
        this.rows.push({ ...row, top, height });
        top += height;
      }
      top += GAP;
    };

    // If there are too many streams, the rest share the last row.
    this.rowOfStream = new Map(run.streams.map((stream, row) => [stream, Math.min(row, MOST_STREAM_ROWS - 1)]));
    run.streams.slice(0, MOST_STREAM_ROWS).forEach((stream, row) => {
      const isShared = row === MOST_STREAM_ROWS - 1 && run.streams.length > MOST_STREAM_ROWS;
      addGroup(isShared ? "others" : `stream ${stream}`, [{}], run.hasPlacement ? STREAM_HEIGHT : 2 * STREAM_HEIGHT);
    });
    this.rowOfSm = new Uint16Array(run.smCount);
    if (run.hasPlacement) {
      top += GAP;
      const height = Math.max(2, Math.min(12, Math.floor(420 / run.smCount)));
      for (const { name, sms } of run.gpcs) {
        sms.forEach((sm, index) => (this.rowOfSm[sm] = this.rows.length + index));
        addGroup(name, sms.map((sm) => ({ sm, gpc: name })), height);
      }
    }
    this.height = top;
    this.canvas.style.height = `${top}px`;
  }

  get plotWidth() {
    return Math.max(1, this.canvas.clientWidth - GUTTER);
  }

  timeAt(x) {
    return this.view.from + ((x - GUTTER) / this.plotWidth) * (this.view.to - this.view.from);
  }

  xOf(time) {
    return GUTTER + ((time - this.view.from) / (this.view.to - this.view.from)) * this.plotWidth;
  }

  listen() {
    const { canvas, view } = this;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.drag = [event.offsetX, event.offsetX];
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      showTip(event, this.drag ? [] : this.describeAt(event.offsetX, event.offsetY));
      if (!this.drag) return;
      this.drag[1] = event.offsetX;
      view.changed();
    });
    canvas.addEventListener("pointerup", () => {
      const [left, right] = (this.drag ?? [0, 0]).sort((one, other) => one - other);
      if (right - left > 4) view.show(this.timeAt(left), this.timeAt(right));
    });
    canvas.addEventListener("lostpointercapture", () => {
      this.drag = null;
      view.changed();
    });
    canvas.addEventListener("pointerleave", (event) => showTip(event, []));
    canvas.addEventListener("dblclick", () => view.show(0, view.total));
    canvas.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
  }

  // The wheel without a modifier key scrolls the page.
  turnWheel(event) {
    const { view } = this;
    if (event.ctrlKey || event.metaKey) {
      const pivot = this.timeAt(event.offsetX);
      const factor = Math.exp(Math.max(-0.5, Math.min(0.5, event.deltaY / 200)));
      view.show(pivot - (pivot - view.from) * factor, pivot + (view.to - pivot) * factor);
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      const shift = ((event.deltaX || event.deltaY) / this.plotWidth) * (view.to - view.from);
      view.show(view.from + shift, view.to + shift);
    } else {
      return;
    }
    event.preventDefault();
  }

  describeAt(x, y) {
    const { run } = this;
    const index = this.rows.findIndex((row) => y >= row.top && y < row.top + row.height);
    if (index < 0 || x < GUTTER) return [];
    const { sm, gpc } = this.rows[index];
    const isSm = sm !== undefined;
    const isHere = (work) => (isSm ? run.blocksOn(work, sm) > 0 : this.rowOfStream.get(run.stream[work]) === index);
    const found = run.workBetween(this.timeAt(x), this.timeAt(x + 1)).filter(isHere);
    const place = `SM ${sm} (${gpc})`;
    if (found.length === 0) return isSm ? [`${place}: ${this.allowed.has(sm) ? "idle" : "masked"}`] : [];

    const duration = (work) => run.end[work] - run.start[work];
    const work = found.reduce((longest, one) => (duration(one) > duration(longest) ? one : longest));
    const launch = run.launch[work] < 0 ? "" : `launch ${run.launch[work]}, `;
    return [
      this.kernels[run.kernel[work]].name,
      `${launch}stream ${run.stream[work]}: ${formatTime(duration(work))} from ${formatTime(run.start[work], 6)}`,
      run.shapes[run.shape[work]],
      isSm ? `${run.blocksOn(work, sm)} of them on ${place}` : "",
      found.length > 1 ? `and ${found.length - 1} more here` : "",
    ];
  }

  // Two pixels high for each row: the upper shows the first kernel there and the lower the last, so both of two that
  // share an SM are seen.
  paintWork(width) {
    const { run, view } = this;
    const image = new ImageData(width, 2 * this.rows.length);
    const pixels = new Uint32Array(image.data.buffer);
    const scale = width / (view.to - view.from);
    const colours = this.kernels.map(({ colour }, kernel) =>
      view.picked === null || view.picked === kernel ? colour : colour.map((channel) => 224 + (channel >> 3)));
    const fills = colours.map(pixelOf);
    const marks = colours.map((colour) => pixelOf(colour.map((channel) => channel * 0.72)));

    const paint = (row, start, end, fill) => {
      const left = Math.max(0, Math.round((start - view.from) * scale));
      const right = Math.min(width, Math.max(left + 1, Math.round((end - view.from) * scale)));
      const upper = 2 * row * width;
      for (let x = left; x < right; x++) {
        // Neighbours that meet in one pixel do not share the SM.
        if (x === left || pixels[upper + x] === 0) pixels[upper + x] = fill;
        pixels[upper + width + x] = fill;
      }
    };
    for (let work = 0; work < run.start.length; work++) {
      const start = run.start[work];
      const end = run.end[work];
      if (start > view.to || end < view.from) continue;
      const fill = fills[run.kernel[work]];
      paint(this.rowOfStream.get(run.stream[work]), start, end, fill);
      const stays = run.firstStay[work + 1] - run.firstStay[work];
      for (let stay = run.firstStay[work]; stay < run.firstStay[work + 1]; stay++) {
        paint(this.rowOfSm[run.staySm[stay]], start + run.stayStart[stay], end, fill);
      }

      // Starts are marked once there is room to tell them apart.
      const blocks = run.firstBlock[work + 1] - run.firstBlock[work];
      if ((end - start) * scale < Math.max(24, (3 * blocks) / stays)) continue;
      for (let block = run.firstBlock[work]; block < run.firstBlock[work + 1]; block++) {
        const x = Math.round((start + run.blockStart[block] - view.from) * scale);
        const at = 2 * this.rowOfSm[run.blockSm[block]] * width + x;
        if (x >= 0 && x < width) pixels[at] = pixels[at + width] = marks[run.kernel[work]];
      }
    }
    const layer = element("canvas", { width, height: image.height });
    layer.getContext("2d").putImageData(image, 0, 0);
    return layer;
  }

  drawAxis(context) {
    const { from, to } = this.view;
    const digits = Math.min(15, 3 + Math.ceil(Math.log10(to / (to - from))));
    context.textAlign = "left";
    for (const time of ticksBetween(from, to, Math.max(1, this.plotWidth / 90))) {
      const x = Math.round(this.xOf(time));
      const label = formatTime(time, digits);
      context.fillRect(x, AXIS - 14, 1, 12);
      if (x + 4 + context.measureText(label).width <= this.canvas.clientWidth) context.fillText(label, x + 4, AXIS - 9);
    }
  }

  draw() {
    const { canvas, plotWidth } = this;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { imageSmoothingEnabled: false, font: "11px system-ui, sans-serif", textBaseline: "middle" });

    for (const { sm, top, height } of this.rows) {
      context.fillStyle = sm === undefined || this.allowed.has(sm) ? IDLE : MASKED;
      context.fillRect(GUTTER, top, plotWidth, height);
    }
    const layer = this.paintWork(Math.max(1, Math.round(plotWidth * devicePixelRatio)));
    Object.assign(context, { fillStyle: "#626c7e", textAlign: "right" });
    for (const { name, top, first, count, height } of this.groups) {
      context.drawImage(layer, 0, 2 * first, layer.width, 2 * count, GUTTER, top, plotWidth, height);
      context.fillText(name, GUTTER - 6, top + height / 2);
    }
    this.drawAxis(context);
    if (!this.drag) return;
    context.fillStyle = "rgb(28 35 48 / 20%)";
    context.fillRect(this.drag[0], AXIS, this.drag[1] - this.drag[0], this.height - AXIS);
  }
}
