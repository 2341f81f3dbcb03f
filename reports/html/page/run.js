// One run's work and blocks, in typed arrays.
"use strict";

function unpack(Type, base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Type(bytes.buffer);
}

class Run {
  constructor(data) {
    Object.assign(this, data);
    const types = {
      start: Float64Array, end: Float64Array, launch: Int32Array, stream: Uint32Array, kernel: Uint32Array,
      shape: Uint32Array, firstBlock: Uint32Array, blockSm: Uint16Array, blockStart: Float32Array,
    };
    for (const [column, Type] of Object.entries(types)) this[column] = unpack(Type, data[column]);
    this.streams = [...new Set(this.stream)].sort((one, other) => one - other);
    this.smCount = this.gpcs.reduce((count, gpc) => count + gpc.sms.length, 0);
    this.hasPlacement = this.blockSm.length > 0;
    this.findStays();
  }

  // A stay is a launch on one SM, from its first block there. Drawing these, and not blocks, keeps a frame short.
  findStays() {
    const most = Math.min(this.blockSm.length, this.start.length * this.smCount);
    this.firstStay = new Uint32Array(this.start.length + 1);
    this.staySm = new Uint16Array(most);
    this.stayStart = new Float32Array(most).fill(Infinity);
    this.stayBlocks = new Uint32Array(most);
    const latestOnSm = new Int32Array(this.smCount).fill(-1);
    let stays = 0;
    for (let work = 0; work < this.start.length; work++) {
      for (let block = this.firstBlock[work]; block < this.firstBlock[work + 1]; block++) {
        const sm = this.blockSm[block];
        if (latestOnSm[sm] < this.firstStay[work]) latestOnSm[sm] = stays++;
        const stay = latestOnSm[sm];
        this.staySm[stay] = sm;
        this.stayStart[stay] = Math.min(this.stayStart[stay], this.blockStart[block]);
        this.stayBlocks[stay]++;
      }
      this.firstStay[work + 1] = stays;
    }
  }

  // The work that ran at some time between these.
  workBetween(from, to) {
    const found = [];
    for (let work = 0; work < this.start.length; work++) {
      if (this.start[work] <= to && this.end[work] >= from) found.push(work);
    }
    return found;
  }

  blocksOn(work, sm) {
    const stay = this.staySm.subarray(this.firstStay[work], this.firstStay[work + 1]).indexOf(sm);
    return stay < 0 ? 0 : this.stayBlocks[this.firstStay[work] + stay];
  }
}
