#include "analysis/sweep/split.h"

#include "analysis/sweep/predictions.h"
#include "analysis/sweep/split_choice.h"
#include "analysis/sweep/until_interrupted.h"
#include "gpu/rest.h"
#include "replayer/deadlock.h"

namespace gpurr::inline analysis {
namespace {

using Split = SplitSearch::Split;

Setting settingFor(const Split& split) {
  Setting setting = Setting::of({split.shares[0].partition, split.shares[1].partition});
  if (split.favoured) {
    setting.priorities = {Priority::normal, Priority::normal};
    setting.priorities[*split.favoured] = Priority::high;
  }
  return setting;
}

bool isPending(const Split& split) { return !split.obstacle && split.shares[0].time == Nanoseconds(); }

class Searcher {
 public:
  Searcher(LoadedJob& job, const SweepOptions& options, SplitSearch& search)
      : job_(job), options_(options), search_(search) {}

  void search() {
    for (const uint32_t sms : options_.sizes.empty() ? usualSizes(topology()) : options_.sizes) addSize(sms);
    if (search_.splits.empty()) throw badInput("none of the sizes leaves an SM for the second trace");

    search_.wasInterrupted = !untilInterrupted(options_.isInterrupted, [&] {
      measurePending();
      if (!options_.sizes.empty() || !search_.hasTargets()) return;
      const std::optional<size_t> best = bestSplit(search_);
      // Where none is good enough, the targets may still all be met in the gaps beside the one that comes closest.
      refineAround(best ? best : closestSplit(search_));
      refineAround(bestSafeSplit(search_));
    });
    if (search_.runs.empty() && !search_.wasInterrupted)
      throw finding("the two can run in none of the splits, and unsplit they end in a {}", *search_.shared.obstacle);
    if (search_.runs.empty()) throw interruptedTooEarly();
    std::erase_if(search_.prioritised, isPending);
    std::erase_if(search_.splits, isPending);
    std::ranges::stable_sort(search_.splits, {}, [](const Split& split) { return split.shares[0].sms; });
    search_.best = bestSplit(search_);
    search_.recommended = bestSafeSplit(search_);
  }

  void measurePending() {
    std::vector<Split*> pending = {&search_.shared};
    for (Split& split : search_.splits) pending.push_back(&split);
    for (Split& split : search_.prioritised) pending.push_back(&split);
    std::erase_if(pending, [](const Split* split) { return !isPending(*split); });
    if (!pending.empty()) measure(pending);
  }

  void measureAgain(Split& split) { measure({&split}); }

 private:
  const Topology& topology() const { return search_.device.topology; }

  void addSize(uint32_t asked) {
    for (const std::string& layout : options_.layouts) {
      const uint32_t sms = PartitionSpec(format("{}/{}", asked, layout)).resolve(topology()).smCount();
      const std::string spelling = format("{}/{}", sms, layout);
      const auto isKnown = [&](const Split& split) { return split.shares[0].partition == spelling; };
      if (sms == topology().smCount() || std::ranges::any_of(search_.splits, isKnown)) continue;
      const std::string rest = restOf(std::array{PartitionSpec(spelling)}, topology()).spelling();
      Split split{{{{spelling, sms}, {rest, topology().smCount() - sms}}}};
      split.obstacle = job_.obstacle(settingFor(split));
      search_.splits.push_back(std::move(split));
    }
  }

  void measure(const std::vector<Split*>& pending) {
    std::vector<Setting> settings;
    settings.reserve(pending.size());
    for (const Split* split : pending) settings.push_back(settingFor(*split));
    job_.prepare(settings);
    for (Split* split : pending) {
      interruptionPoint();
      try {
        take(job_.run(settingFor(*split)), *split);
      } catch (const PredictedDeadlock& deadlock) {
        split->obstacle = deadlock.what();
        if (split != &search_.shared) continue;
        // A member that deadlocks by itself on the whole GPU does so in every split.
        if (deadlock.alone().empty()) throw;
        for (size_t member = 0; member < search_.alone.size(); ++member) takeAlone(member, deadlock.alone()[member]);
      } catch (const Error& error) {
        // On a GPU too, the favoured member may starve the other, and that is an answer.
        const bool isInterrupted = options_.isInterrupted && options_.isInterrupted();
        if (error.kind() != ErrorKind::finding || !split->favoured || isInterrupted) throw;
        split->obstacle = error.what();
      }
    }
  }

  void takeAlone(size_t member, Nanoseconds time) {
    search_.alone[member] = time;
    if (std::optional<Target>& target = search_.targets[member]) target->time = target->given(time);
  }

  void take(const Result& result, Split& split) {
    addNew(search_.diagnostics, result.diagnostics);
    for (size_t member = 0; member < split.shares.size(); ++member) {
      const auto& [alone, together] = result.byMember.at(member);
      if (&split == &search_.shared) takeAlone(member, alone.meanTotal());
      const std::optional<Target>& target = search_.targets[member];
      SplitSearch::Share& share = split.shares[member];
      share.time = together.meanTotal();
      share.slowdown = ratioOf(share.time, search_.alone[member]);
      share.judged = target ? target->judgedOf(together.totals(), share.time) : share.time;
      share.expectedError = together.info.expectedError;
      split.isMeasured = together.info.traits().isMeasured;
      dropNotesAboutPartition(search_.runs.emplace_back(together.info));
    }
  }

  // Tries every size between the split's neighbours.
  void refineAround(std::optional<size_t> centre) {
    if (!centre || search_.runs.back().conditions.mechanism == "green") return;  // their sizes are coarser
    const uint32_t size = search_.splits[*centre].shares[0].sms;
    uint32_t below = 0;
    uint32_t above = topology().smCount();
    for (const Split& split : search_.splits) {
      const uint32_t sms = split.shares[0].sms;
      if (sms < size) below = std::max(below, sms);
      if (sms > size) above = std::min(above, sms);
    }
    for (uint32_t sms = below + 1; sms < above; ++sms) addSize(sms);
    measurePending();
  }

  LoadedJob& job_;
  const SweepOptions& options_;
  SplitSearch& search_;
};

SplitSearch beginSearch(LoadedJob& job, const SweepOptions& options) {
  if (job.job().protocol != Protocol::sideBySide || job.job().members.size() != 2)
    throw badInput("a search for a split is of two traces that run side by side");
  SplitSearch search{.device = job.device(), .targets = {options.target, options.targetOfSecond}};
  const SplitSearch::Share whole{"all", search.device.topology.smCount()};
  search.shared = {{whole, whole}};
  for (size_t member = 0; member < search.targets.size(); ++member) {
    if (search.targets[member]) search.prioritised.push_back({.shares = {whole, whole}, .favoured = member});
  }
  return search;
}

}  // namespace

SplitSearch searchSplits(LoadedJob& job, const SweepOptions& options) {
  SplitSearch search = beginSearch(job, options);
  Searcher(job, options, search).search();
  return search;
}

SplitSearch measureUnsplit(LoadedJob& job, const SweepOptions& options) {
  SplitSearch search = beginSearch(job, options);
  Searcher(job, options, search).measurePending();
  return search;
}

void measureSplit(LoadedJob& job, const SweepOptions& options, SplitSearch& search, Split& split) {
  Searcher(job, options, search).measureAgain(split);
}

}  // namespace gpurr::inline analysis
