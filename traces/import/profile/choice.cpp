#include "traces/import/profile/choice.h"

#include <algorithm>
#include <unordered_set>

#include "support/diagnostics.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr::inline traces {
namespace {

struct Part {
  ProcessEvents* process = nullptr;
  int64_t gpu = 0;
  uint64_t kernels = 0;
};

std::vector<Part> partsOf(ProfileEvents& profile) {
  std::vector<Part> parts;
  for (ProcessEvents& process : profile.processes) {
    std::map<int64_t, uint64_t> kernelsOn;
    for (const ProcessEvents::Work& work : process.work) {
      if (std::holds_alternative<Launch>(work.action)) ++kernelsOn[work.gpu];
    }
    for (const auto& [gpu, kernels] : kernelsOn) parts.push_back({&process, gpu, kernels});
  }
  std::ranges::stable_sort(parts, {}, &Part::gpu);
  return parts;
}

// Processes are named only where the GPU's number does not tell the parts apart.
bool hasSharedGpu(const std::vector<Part>& parts) {
  return std::ranges::adjacent_find(parts, {}, &Part::gpu) != parts.end();
}

std::string listed(const std::vector<Part>& parts, bool namesProcesses) {
  constexpr size_t kMostListed = 16;
  std::vector<std::string> items;
  for (const Part& part : std::span(parts).first(std::min(parts.size(), kMostListed))) {
    items.push_back(format("{} on GPU {}", counted(part.kernels, "kernel"), part.gpu));
    if (namesProcesses) items.back() += " from process " + printable(part.process->name);
  }
  if (parts.size() > kMostListed) items.push_back(format("and {} more", parts.size() - kMostListed));
  return joined(items);
}

// The call that goes with such a wait does not name its GPU.
void dropWaitsOfOtherGpus(std::vector<ProcessEvents::Wait>& waits, int64_t gpu) {
  const auto isElsewhere = [&](const ProcessEvents::Wait& wait) { return wait.gpu != gpu && wait.gpu != kUnknownId; };
  std::unordered_set<int64_t> calls;
  for (const ProcessEvents::Wait& wait : waits) {
    if (isElsewhere(wait) && wait.correlation != kUnknownId) calls.insert(wait.correlation);
  }
  std::erase_if(waits, [&](const auto& wait) { return isElsewhere(wait) || calls.contains(wait.correlation); });
}

}  // namespace

ChosenPart choosePart(ProfileEvents& profile, const ImportOptions& options, Notes& notes) {
  const std::vector<Part> all = partsOf(profile);
  if (all.empty()) throw badInput("it holds no kernels").advising(profile.adviceForKernels);
  std::vector<Part> parts = all;
  std::erase_if(parts, [&](const Part& part) {
    return part.gpu != options.gpu.value_or(part.gpu) || (options.process && part.process->name != *options.process);
  });
  if (parts.empty()) {
    throw badInput("it has none{}{}, but {}", options.gpu ? format(" on GPU {}", *options.gpu) : "",
                   options.process ? " from process " + printable(*options.process) : "",
                   listed(all, options.process || hasSharedGpu(all)));
  }
  const Part busiest = *std::ranges::max_element(parts, {}, &Part::kernels);
  if (hasSharedGpu(parts)) {
    notes.push_back(diagnostics::profileHasSeveralProcesses(listed(parts, true), printable(busiest.process->name),
                                                            busiest.gpu, Option::process));
  } else if (parts.size() > 1) {
    notes.push_back(diagnostics::profileHasSeveralGpus(listed(parts, false), busiest.gpu, Option::gpu));
  }

  ChosenPart chosen{std::move(*busiest.process), busiest.gpu};
  std::erase_if(chosen.events.work, [&](const ProcessEvents::Work& work) { return work.gpu != chosen.gpu; });
  dropWaitsOfOtherGpus(chosen.events.streamWaits, chosen.gpu);
  dropWaitsOfOtherGpus(chosen.events.hostWaits, chosen.gpu);
  profile.processes.clear();
  return chosen;
}

}  // namespace gpurr::inline traces
