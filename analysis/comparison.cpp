#include "analysis/comparison.h"

#include <algorithm>

#include "analysis/ranges.h"
#include "support/error.h"

namespace gpurr {
namespace {

const Run& lastRunOf(const Trace& trace) {
  if (trace.runs.empty() || trace.runs.back().typical() == nullptr) {
    throw badInput("{} has no times to compare", trace.name).advising("gpurr replay " + trace.name + " -o FILE");
  }
  return trace.runs.back();
}

Comparison::Side sideOf(const Trace& trace, const std::vector<KernelTime>& kernels) {
  const Run& run = lastRunOf(trace);
  Comparison::Side side{trace.name, run.info, trace.deviceOf(run).profile.name, run.typical()->total()};
  for (const KernelTime& kernel : kernels) side.work += kernel.time;
  return side;
}

std::vector<Comparison::Kernel> pairUp(const std::vector<KernelTime>& before, const std::vector<KernelTime>& after) {
  std::map<std::string, Comparison::Kernel> byName;
  for (const KernelTime& kernel : before) byName[kernel.name].before = kernel;
  for (const KernelTime& kernel : after) byName[kernel.name].after = kernel;
  std::vector<Comparison::Kernel> kernels;
  kernels.reserve(byName.size());
  for (const auto& [name, kernel] : byName) kernels.push_back({name, kernel.before, kernel.after});
  std::ranges::stable_sort(kernels, std::greater{},
                           [](const auto& kernel) { return std::chrono::abs(kernel.change()); });
  return kernels;
}

// A gate must not pass by accident.
void addDoubtsAbout(const Trace& trace, std::vector<std::string>& doubts) {
  if (!trace.gaps.none()) doubts.push_back(format("{} is incomplete: {}", trace.name, trace.gaps.describe().front()));
  const std::optional<Verification>& memory = lastRunOf(trace).info.memory;
  if (memory && memory->differs()) doubts.push_back(format("the replay in {} computed different results", trace.name));
}

}  // namespace

std::string_view nameOf(Verdict verdict) {
  switch (verdict) {
    case Verdict::same: return "same";
    case Verdict::faster: return "faster";
    case Verdict::slower: return "slower";
    case Verdict::inconclusive: break;
  }
  return "inconclusive";
}

Comparison compare(const Trace& before, const Trace& after, double threshold) {
  const std::vector<KernelTime> kernelsBefore = kernelTimes(before, lastRunOf(before));
  const std::vector<KernelTime> kernelsAfter = kernelTimes(after, lastRunOf(after));
  Comparison result{sideOf(before, kernelsBefore), sideOf(after, kernelsAfter), pairUp(kernelsBefore, kernelsAfter),
                    pairUp(rangeTimes(before, lastRunOf(before)), rangeTimes(after, lastRunOf(after)))};

  const Backend first = result.before.run.backend;
  const Backend second = result.after.run.backend;
  const bool includesHost = first == Backend::recording || second == Backend::recording;
  if (includesHost)
    result.notes.emplace_back("a recording's total includes the host's gaps, so the work is what is judged");
  if (result.before.gpu != result.after.gpu) result.notes.emplace_back("the runs are from different GPUs");

  addDoubtsAbout(before, result.doubts);
  addDoubtsAbout(after, result.doubts);
  if (first != second) {
    result.doubts.push_back(
        format("times from '{}' and from '{}' are not measured alike", nameOf(first), nameOf(second)));
  }
  const auto judged = [&](const Comparison::Side& side) {
    return static_cast<double>((includesHost ? side.work : side.total).count());
  };
  if (judged(result.before) == 0) throw badInput("the run in {} took no time", before.name);
  result.change = judged(result.after) / judged(result.before) - 1;

  if (!result.doubts.empty()) return result;
  result.verdict = Verdict::same;
  if (result.change > threshold) result.verdict = Verdict::slower;
  if (result.change < -threshold) result.verdict = Verdict::faster;
  return result;
}

}  // namespace gpurr
