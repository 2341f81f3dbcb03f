// Checks each launch of a substitute right after it ran, against the recorded kernel on the same memory. By the end of
// the window, a later launch may have overwritten what it got wrong.
#pragma once

#include "replayer/stepping/stepped_job.h"

namespace gpurr::inline replayer {

struct OutputCheck {
  // In launches.
  uint64_t identical = 0;
  uint64_t close = 0;
  uint64_t withinSpread = 0;  // of the recorded kernel, which does not repeat itself
  uint64_t unchecked = 0;
  uint64_t different = 0;

  std::optional<uint64_t> firstDifferent;  // a launch's index
  // By the types of the tolerances; without any, as each type would read the outputs.
  std::map<Tolerance::Type, double> largestErrors;
  Notes notes;

  uint64_t launches() const { return identical + close + withinSpread + unchecked + different; }
  bool isVerified() const { return different == 0 && unchecked == 0; }
};

// The job is interleaved. Every launch gets the inputs that the recorded kernels give it, so errors do not add up.
OutputCheck checkOutputs(SteppedJob& job, const Setting& setting);

}  // namespace gpurr::inline replayer
