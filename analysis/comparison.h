// What changed between the last runs of two traces.
#pragma once

#include "analysis/kernel_times.h"

namespace gpurr {

enum class Verdict : uint8_t { same, faster, slower, inconclusive };
std::string_view nameOf(Verdict verdict);

struct Comparison {
  struct Side {
    std::string trace;
    RunInfo run;
    std::string gpu;
    Nanoseconds total{};  // from the first start to the last end
    Nanoseconds work{};   // all durations added up, whether they overlap or have gaps between them
  };
  struct Kernel {
    std::string name;
    KernelTime before;  // with a count of zero where the kernel is on one side only
    KernelTime after;

    Nanoseconds change() const { return after.time - before.time; }
  };

  Side before;
  Side after;
  std::vector<Kernel> kernels;  // largest change first, whichever its direction
  std::vector<Kernel> ranges;   // likewise, for NVTX ranges by name
  double change = 0;            // as a fraction, of what the verdict rests on
  Verdict verdict = Verdict::inconclusive;
  std::vector<std::string> doubts;  // why it is inconclusive
  std::vector<std::string> notes;
};

// Throws if a trace has no times.
Comparison compare(const Trace& before, const Trace& after, double threshold);

}  // namespace gpurr
