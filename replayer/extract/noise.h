// Gives a result that varies from run to run, as sums of atomics do, a bound that a few lines of code can check.
#pragma once

#include "replayer/extract/capture.h"

namespace gpurr::inline replayer {

// The bound is this many times the largest difference that was seen.
constexpr int kNoiseMargin = 8;

// The samples are of one size, and not all equal. Nothing if no type reads them as numbers that vary only a little.
std::optional<Capture::Noise> noiseAmong(std::span<const Bytes> samples);

}  // namespace gpurr::inline replayer
