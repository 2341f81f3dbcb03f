// Time against the number of SMs.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gpu/topology.h"

namespace gpurr::inline analysis {

struct Target {
  std::optional<double> factor;      // of the time on the whole GPU
  Nanoseconds time{};                // otherwise
  std::optional<double> percentile;  // of the times that must meet it; by default a typical time must

  Nanoseconds given(Nanoseconds onWholeGpu) const;
  // The time that is held to it.
  Nanoseconds judgedOf(std::vector<Nanoseconds> times, Nanoseconds typical) const;
};

// "1.1x" or "5ms", or with a percentile "p99:5ms".
Target parseTarget(std::string_view text);

// About sixteen sizes in whole TPCs, all below the whole GPU's.
std::vector<uint32_t> usualSizes(const Topology& topology);

struct ScalingPoint {
  uint32_t sms = 0;
  Nanoseconds time{};
};

// The position of the point whose share of the largest partition's speed most exceeds its share of the SMs: beyond
// it, an SM adds less than its share. None if speed grows nearly in step with the SMs.
std::optional<size_t> kneeOf(std::span<const ScalingPoint> points);

double ratioOf(Nanoseconds time, Nanoseconds to);

}  // namespace gpurr::inline analysis
