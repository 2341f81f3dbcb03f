// The numbers of the model that are fitted to the corpus. `corpus fit` finds them.
#pragma once

namespace gpurr::sim {

// Times are in nanoseconds, and rates in bytes for each of those.
struct KernelClass {
  double latency;       // the gap, the start and the drain of a kernel, which no partition changes
  double shortestWave;  // however little a block does
  double relief;        // the part of a wave's time that is due to other SMs' traffic
  double traffic;       // for each byte in its reach
};

struct Constants {
  KernelClass streaming{2920, 536, 0.105, 1.11};
  KernelClass tiled{2220, 3060, 0.136, 1.03};
  // How many GPCs saturate the memory system.
  double gpcsToSaturate = 2.24;
  // A persistent kernel of this length has handed half its tiles to blocks in advance, and queues the rest.
  double halfQueued = 67'400;

  // What can explain a kernel's time. Traffic of `cacheBytes` goes at a rate halfway between the cache's and memory's.
  double memoryRate = 2390;
  double cacheRate = 7360;
  double cacheBytes = 26.1e6;
  double rateOfSm = 35.5;
  double waveLatency = 509;
  double blockStart = 0.592;  // the GPU starts one block in this time, however many SMs it has
  // The odds that time which those do not explain is spent in the SMs.
  double oddsOfSms = 1.9;
  // Below this rate those odds grow, and other SMs' traffic no longer slows the kernel.
  double negligibleRate = 64.5;
  // A reach that would take more than this rate is an overestimate, and the usual rate is assumed instead.
  double implausibleRate = 3380;
  double usualRate = 1570;

  // A recording notes a call when it returns. An idle GPU began the work this much sooner than that suggests.
  double launchLead = 133;
  double graphLead = 4460;
  // Copies to or from the host, and work without a kernel within the GPU, take this besides the time of their bytes.
  double hostCopyLatency = 6090;
  double deviceWorkLatency = 2230;

  // The parts of the expected error, which nine in ten predictions are to lie within.
  struct Errors {
    // Of a kernel's whole time, on any partition where it was not measured.
    double ofNewPartition = 0.0625;
    // Of the distance from a kernel's nearest measurement, by what is known of its bottleneck.
    double ofGuess = 0.477;
    double ofBoundBySms = 0.0971;
    double ofFit = 0.06;  // chosen, not fitted: a few programs of several streams would decide it
    // This part of the kernels' errors is common to all of them. The rest tends to cancel.
    double commonPart = 0.428;
    double ofDoubts = 0.278;
  } errors;
};

}  // namespace gpurr::sim
