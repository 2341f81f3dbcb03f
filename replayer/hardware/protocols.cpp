#include "replayer/hardware/protocols.h"

#include "replayer/hardware/neighbours.h"
#include "replayer/hardware/verify/closeness.h"
#include "support/options.h"

namespace gpurr::inline replayer {
namespace {

// A short trace is repeated so that it meets every part of a long one, but at most this many times as often.
constexpr uint32_t kMostRoundsOfTheShorter = 100;

uint32_t repetitionsOf(const HardwareOptions& options) {
  return options.repetitions.value_or(options.withQmds ? kUsualRepetitions : 1);
}

std::vector<MemberRuns> alone(const Bench& bench) {
  const auto& [job, options, machine, plans, loaded] = bench;
  Measurement measurement(machine, plans.front(), loaded.front(), options);
  measurement.repeat(repetitionsOf(options));
  std::vector<MemberRuns> runs(1);
  runs.front().alone = measurement.conclude(options.searchesForNondeterminism);
  if (job.keepsPlacement) {
    measurement.watchBlocks();
    measurement.addPlacement(runs.front().alone);
  }
  return runs;
}

// A pointer that was not recognised still leads into another member's memory, so the two must not run together.
Error differsWhenDisplaced(const Trace& trace) {
  return finding("{} computes other results than its recording, with its memory moved out of another member's way",
                 trace.name)
      .advising(
          phrase("replay it alone; if that is verified, record each range by itself with {}, and the second with {}",
                 Phrase(Option::window, "nvtx:NAME"), Phrase(Option::addressOffset, "512GiB")));
}

// Every member's run alone, and then every member's run beside the others.
std::vector<MemberRuns> sideBySide(const Bench& bench) {
  const HardwareOptions& options = bench.options;
  std::deque<Measurement> measurements;
  std::vector<MemberRuns> runs(bench.plans.size());
  Nanoseconds longest{};
  for (size_t member = 0; member < runs.size(); ++member) {
    Measurement& measurement =
        measurements.emplace_back(bench.machine, bench.plans[member], bench.loaded[member], options);
    measurement.skipSetUp();
    measurement.repeat(repetitionsOf(options));
    runs[member].alone = measurement.conclude(options.searchesForNondeterminism);
    if (bench.loaded[member].code.isDisplaced() && runs[member].alone.info.computedOtherResults())
      throw differsWhenDisplaced(bench.plans[member].trace);
    longest = std::max(longest, runs[member].alone.meanTotal());
  }

  const auto besideTheOthers = [&](size_t member, const std::function<void()>& action) {
    std::vector<Measurement*> others;
    for (Measurement& other : measurements) others.push_back(&other);
    std::erase(others, &measurements[member]);
    Neighbours neighbours(bench.machine.driver(), others);
    action();
    neighbours.stop();
  };
  for (size_t member = 0; member < runs.size(); ++member) {
    const auto rounds = static_cast<uint32_t>(std::clamp<int64_t>(
        longest / std::max(Nanoseconds(1), runs[member].alone.meanTotal()), 1, kMostRoundsOfTheShorter));
    measurements[member].forgetResults();
    besideTheOthers(member, [&] {
      measurements[member].repeat(rounds * repetitionsOf(options));
      measurements[member].settle();
    });
    runs[member].together = measurements[member].conclude(options.searchesForNondeterminism);
  }
  for (size_t member = 0; member < runs.size() && bench.job.keepsPlacement; ++member) {
    measurements[member].watchBlocks();
    besideTheOthers(member, [&] { measurements[member].addPlacement(runs[member].together); });
  }
  return runs;
}

// The two take turns at going first, so that neither a drift nor the caches favour one.
std::vector<MemberRuns> interleaved(const Bench& bench) {
  const auto& [job, options, machine, plans, loaded] = bench;
  std::array<Measurement, 2> both = {Measurement(machine, plans.front(), loaded.front(), options),
                                     Measurement(machine, plans.back(), loaded.back(), options)};
  auto& [before, after] = both;
  for (uint32_t left = repetitionsOf(options); left > 0; --left) {
    for (const uint32_t turn : {left, left + 1}) both[turn % 2].timeOnce(left == 1);
  }

  const Verifier& reference = before.settle();
  Verifier& judged = after.settle();
  const bool mayBeClose = !job.tolerances.empty() && !judged.isExact();
  judged.judgeBeside(
      reference, mayBeClose ? findClose(plans.front().trace, before, after, job.tolerances) : std::set<OperationId>());
  std::vector<MemberRuns> runs(2);
  runs.front().alone = before.conclude(options.searchesForNondeterminism);
  runs.back().alone = after.conclude(false);
  for (size_t side = 0; side < both.size() && job.keepsPlacement; ++side) {
    both[side].watchBlocks();
    both[side].addPlacement(runs[side].alone);
  }
  return runs;
}

}  // namespace

std::vector<MemberRuns> measure(const Bench& bench) {
  switch (bench.job.protocol) {
    case Protocol::sideBySide: return sideBySide(bench);
    case Protocol::interleaved: return interleaved(bench);
    case Protocol::ranks: throw bug("the ranks of a job were given to one GPU");
    case Protocol::alone: break;
  }
  return alone(bench);
}

void stepThrough(const Bench& bench) {
  // Only an observed pass goes on after the last timed step.
  const Observer ignoring = [](const auto& /*result*/) {};
  for (size_t member = 0; member < bench.plans.size(); ++member)
    Passes(bench.machine, bench.plans[member], bench.loaded[member]).run(Passes::Kind::stepwise, ignoring);
}

}  // namespace gpurr::inline replayer
