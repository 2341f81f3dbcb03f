#include "analysis/summary/summary.h"

#include <algorithm>

#include "traces/format/limits.h"

namespace gpurr::inline analysis {
namespace {

class Summarizer {
 public:
  explicit Summarizer(Summary& summary) : summary_(summary) {}

  void operator()(const Origin& origin) { summary_.origin = origin; }
  void operator()(const Device& device) { summary_.device = device; }
  void operator()(const Stream& stream) {
    ++summary_.streams;
    if (stream.smCount > 0) summary_.greenContextSms.insert(stream.smCount);
  }
  void operator()(const Range& range) { ++summary_.ranges[range.name]; }
  void operator()(const Saving& saving) { summary_.savings.push_back(saving); }
  void operator()(const StandIn& standIn) {
    Summary::Exchanges& sum = summary_.exchanges[{standIn.exchange.communicator, standIn.exchange.kind}];
    sum = {sum.count + 1, sum.bytes + standIn.bytes(), std::min(sum.time + standIn.time, kMaxTime)};
  }
  void operator()(const RunInfo& run) { summary_.runs.push_back({run, {}}); }

  void operator()(const Module& module) {
    summary_.modules.push_back(module);
    summary_.codeBytes += module.image.size;
  }

  // A kernel gets one line, whatever settings it was launched with. Kernels of one name in two modules get two.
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
    operation.visit([&](const Launch& launch) { addLaunch(launch, operation); },
                    [&](const Copy&) { summary_.copies += operation.isUntimed ? 0 : 1; },
                    [&](const Fill&) { ++summary_.fills; }, [&](const GraphLaunch&) { ++summary_.graphLaunches; },
                    [](const OneOf<RecordEvent, WaitForEvent, HostWait, Allocate, Free, Check> auto&) {});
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
  void addLaunch(const Launch& launch, const Operation& operation) {
    ++summary_.launches;
    if (operation.isGraphNode) ++summary_.launchesInGraphs;
    if (!operation.qmds.empty()) ++summary_.launchesWithQmd;
    ++summary_.kernels[kernelOfFunction_[number(launch.function)]].launches;
  }

  Summary& summary_;
  std::map<std::pair<std::optional<ModuleId>, std::string>, size_t> kernelNamed_;
  std::vector<size_t> kernelOfFunction_;
};

}  // namespace

Summary summarize(File file) {
  Summary summary{.name = file.name(), .fileBytes = file.size()};
  TraceReader reader(std::move(file), TraceReader::CheckBlobs::whilePassing);
  Summarizer summarizer(summary);
  while (const std::optional<Record> record = reader.next()) std::visit(summarizer, *record);
  summary.gaps = reader.gaps();
  std::ranges::stable_sort(summary.kernels, std::greater{}, &Summary::Kernel::launches);
  return summary;
}

}  // namespace gpurr::inline analysis
