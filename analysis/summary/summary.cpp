#include "analysis/summary/summary.h"

#include <algorithm>

namespace gpurr {
namespace {

class Summarizer {
 public:
  explicit Summarizer(Summary& summary) : summary_(summary) {}

  void operator()(const Origin& origin) { summary_.origin = origin; }
  void operator()(const Device& device) { summary_.device = device; }
  void operator()(const Stream& /*stream*/) { ++summary_.streams; }
  void operator()(const Range& range) { ++summary_.ranges[range.name]; }
  void operator()(const RunInfo& run) { summary_.runs.push_back({run, {}}); }

  void operator()(const Module& module) {
    summary_.modules.push_back(module);
    summary_.codeBytes += module.image.size;
  }

  // A kernel is one line, whatever settings it was launched with; namesakes from other modules are others.
  void operator()(const Function& function) {
    const auto [entry, isNew] = kernelNamed_.try_emplace({function.module, function.name}, summary_.kernels.size());
    if (isNew)
      summary_.kernels.push_back(
          {function.name, function.module ? summary_.modules[number(*function.module)].file : ""});
    kernelOfFunction_.push_back(entry->second);
  }

  void operator()(const Allocation& allocation) {
    ++summary_.allocations;
    summary_.allocatedBytes += allocation.range.size;
  }

  void operator()(const Operation& operation) {
    ++summary_.operations;
    if (operation.as<Copy>() != nullptr && !operation.isUntimed) ++summary_.copies;
    if (operation.as<GraphLaunch>() != nullptr) ++summary_.graphLaunches;
    if (operation.as<Fill>() != nullptr) ++summary_.fills;
    if (const auto* launch = operation.as<Launch>()) {
      ++summary_.launches;
      if (operation.isGraphNode) ++summary_.launchesInGraphs;
      if (!operation.qmds.empty()) ++summary_.launchesWithQmd;
      ++summary_.kernels[kernelOfFunction_[number(launch->function)]].launches;
    }
  }

  void operator()(const Times& times) {
    std::vector<Nanoseconds>& totals = summary_.runs[number(times.run)].totals;
    if (times.repetition == totals.size()) totals.emplace_back();
    for (const auto& interval : times.intervals) {
      if (interval) totals[times.repetition] = std::max(totals[times.repetition], interval->end);
    }
  }

  void operator()(const auto& /*detail*/) {}

 private:
  Summary& summary_;
  std::map<std::pair<std::optional<ModuleId>, std::string>, size_t> kernelNamed_;
  std::vector<size_t> kernelOfFunction_;
};

}  // namespace

Summary summarize(File file) {
  Summary summary{.fileBytes = file.size()};
  TraceReader reader(std::move(file), TraceReader::CheckBlobs::whilePassing);
  Summarizer summarizer(summary);
  while (const std::optional<Record> record = reader.next()) std::visit(summarizer, *record);
  summary.gaps = reader.gaps();
  std::ranges::stable_sort(summary.kernels, std::greater{}, &Summary::Kernel::launches);
  return summary;
}

}  // namespace gpurr
