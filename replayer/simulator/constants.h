// The numbers of the model that are fitted to the corpus. `corpus fit` finds them.
#pragma once

namespace gpurr::sim {

// Times are in nanoseconds.
struct KernelClass {
  double shortestWave;        // however little a block does
  double relief;              // the part of a wave's time that is due to other SMs' traffic
  double gpcsToSaturate;      // how many GPCs saturate the memory system
  double memoryWeight;        // memory counts for at most this much against the SMs
  double bytesForHalfWeight;  // and for half of that in a kernel that reaches this many bytes in each nanosecond
};

struct Constants {
  KernelClass streaming{620, 0.03, 1.5, 1.6, 88};
  KernelClass tiled{2700, 0.16, 2, 4.3, 7000};
  // The gap, the start and the drain of a kernel, which no partition changes.
  double kernelLatency = 2350;
  // The GPU starts at most one block in this time, however many SMs it has.
  double blockStart = 1.39;
  // A persistent kernel of this length has handed half its tiles to blocks in advance, and queues the rest.
  double halfQueued = 70'000;
  // A recording notes a call when it returns. An idle GPU began the work this much sooner than that suggests.
  double launchLead = 190;
  double graphLead = 3550;
  // Copies to or from the host, and work without a kernel within the GPU, take this besides the time of their bytes.
  double hostCopyLatency = 2500;
  double deviceWorkLatency = 1000;
  // Makes nine in ten predictions lie within their expected error.
  double errorScale = 2.6;
};

}  // namespace gpurr::sim
