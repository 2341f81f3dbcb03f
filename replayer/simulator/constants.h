// The numbers of the model that are fitted to the corpus. The corpus program fits them again without each program.
#pragma once

#include <compare>

namespace gpurr::sim {

// Times are in nanoseconds.
struct Constants {
  // A recording notes a call when it returns. An idle GPU began the work this much sooner than that suggests.
  double launchLead = 250;
  double graphLead = 6000;
  // Copies to or from the host, and work without a kernel within the GPU, take this besides the time of their bytes.
  double hostCopyLatency = 2500;
  double deviceWorkLatency = 1000;
  // However little a block does, its wave takes this long.
  double shortestStreamingWave = 750;
  double shortestTiledWave = 3000;
  // Memory holds a kernel up for at most this long for each MB that it can reach, since it may pass over them again.
  double memoryTimePerMegabyte = 1200;
  // Makes nine in ten predictions lie within their expected error.
  double errorScale = 1.8;

  auto operator<=>(const Constants&) const = default;
};

}  // namespace gpurr::sim
