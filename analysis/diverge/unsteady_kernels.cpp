// Finds the kernels of one trace whose results vary from run to run, or with the partition.

#include "analysis/diverge/divergence.h"
#include "support/diagnostics.h"

namespace gpurr::inline analysis {
namespace {

struct Unsteadiness {
  bool dependsOnPartition = false;
  std::string detail;
};

std::optional<Unsteadiness> tryLaunch(PausedReplay& replay, const std::vector<std::string>& partitions,
                                      uint32_t repeats) {
  std::vector<PieceChecksums> bySetting(partitions.size());
  // The first setting comes last, so that the replay can go on from its run.
  for (auto setting = static_cast<uint32_t>(partitions.size()); setting-- > 0;) {
    bySetting[setting] = replay.outputChecksums({.setting = setting});
    for (uint32_t run = 1; run < repeats; ++run) {
      if (replay.outputChecksums({.setting = setting}) != bySetting[setting])
        return Unsteadiness{false, "its results vary from run to run in partition " + partitions[setting]};
    }
  }
  for (size_t setting = 1; setting < partitions.size(); ++setting) {
    if (bySetting[setting] != bySetting.front())
      return Unsteadiness{
          true, format("its results differ between partitions {} and {}", partitions.front(), partitions[setting])};
  }
  return std::nullopt;
}

}  // namespace

Divergence findUnsteadyKernels(PausedReplay& replay, const std::vector<std::string>& partitions, uint32_t repeats) {
  const Trace& trace = replay.trace();
  Divergence result{{trace.name}};
  LaunchCounter launches;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const std::optional<uint64_t> index = launches.next(operation);
    if (!index || operation.isUntimed) return;
    replay.advanceTo(id);
    const std::optional<Unsteadiness> found = tryLaunch(replay, partitions, repeats);
    if (!found) {
      ++result.agreeing;
      return;
    }
    const Divergence::Site site{*index, trace[replay.launch().function].name};
    if (!result.first) result.first = {site, site, Divergence::Cause::result, found->detail};
    auto known = std::ranges::find_if(result.unsteady, [&](const Divergence::Unsteady& one) {
      return one.first.kernel == site.kernel && one.dependsOnPartition == found->dependsOnPartition;
    });
    if (known == result.unsteady.end()) known = result.unsteady.insert(known, {site, found->dependsOnPartition});
    ++known->launches;
  });
  if (const uint64_t unlike = result.first ? 0 : replay.finish(); unlike > 0)
    result.doubts.push_back(diagnostics::replayUnlikeRecording(trace.name, unlike));
  return result;
}

}  // namespace gpurr::inline analysis
