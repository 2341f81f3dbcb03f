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
  KernelClass streaming{2930, 537, 0.0978, 1.9};
  KernelClass tiled{2210, 3050, 0.143, 1};
  // How many GPCs saturate the memory system.
  double gpcsToSaturate = 2.11;
  // A persistent kernel of this length has handed half its tiles to blocks in advance, and queues the rest.
  double halfQueued = 64'800;

  // What can explain a kernel's time. Traffic of `cacheBytes` goes at a rate halfway between the cache's and memory's.
  double memoryRate = 2500;
  double cacheRate = 7170;
  double cacheBytes = 21.8e6;
  double rateOfSm = 36.3;
  double waveLatency = 649;
  double blockStart = 0.596;  // the GPU starts one block in this time, however many SMs it has
  // The odds that time which those do not explain is spent in the SMs.
  double oddsOfSms = 2.06;
  // Below this rate those odds grow, and other SMs' traffic no longer slows the kernel.
  double negligibleRate = 57.8;
  // A reach that would take more than this rate is an overestimate, and the usual rate is assumed instead.
  double implausibleRate = 2240;
  double usualRate = 1150;

  // A recording notes a call when it returns. An idle GPU began the work this much sooner than that suggests.
  double launchLead = 134;
  double graphLead = 4530;
  // Copies to or from the host, and work without a kernel within the GPU, take this besides the time of their bytes.
  double hostCopyLatency = 4950;
  double deviceWorkLatency = 1610;

  // The parts of the expected error, which nine in ten predictions are to lie within.
  struct Errors {
    // Of a kernel's whole time, on any partition where it was not measured.
    double ofNewPartition = 0.053;
    // Of the distance from a kernel's nearest measurement, by what is known of its bottleneck.
    double ofGuess = 0.462;
    double ofBoundBySms = 0.0101;
    double ofFit = 0.06;  // chosen, not fitted: a few programs of several streams would decide it
    // This part of the kernels' errors is common to all of them. The rest tends to cancel.
    double commonPart = 0.447;
    double ofDoubts = 0.421;
  } errors;
};

}  // namespace gpurr::sim
