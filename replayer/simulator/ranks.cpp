#include "replayer/simulator/ranks.h"

#include <algorithm>
#include <deque>

#include "replayer/deadlock.h"
#include "replayer/plan/meetings.h"
#include "replayer/simulator/simulation.h"
#include "support/diagnostics.h"

namespace gpurr::sim {
namespace {

// No simulation gets this far, so a kernel of this length ends only by its release.
constexpr SimTime kUntilReleased = 0x1p60;

class Group {
 public:
  Group(std::span<const Plan> plans, std::span<const Measurements> measurements) : plans_(plans) {
    std::vector<const Trace*> traces;
    for (size_t member = 0; member < plans.size(); ++member) {
      traces.push_back(&plans[member].trace);
      costs_.push_back(costsOf(plans[member], measurements[member]));
    }
    for (Meeting& meeting : Meetings(traces).all) add(std::move(meeting));
    for (const auto& [seat, guest] : guests_) holdUntilReleased(*costOf(seat), guest.meetingsLeft > 0);
  }

  std::vector<Run> run(Placement placement) && {
    for (size_t member = 0; member < plans_.size(); ++member) {
      const Simulation::Entrant entrant{plans_[member], costs_[member], 1,
                                        placement == Placement::keep ? std::optional(0) : std::nullopt};
      simulations_.emplace_back(std::span(&entrant, 1));
    }
    for (uint32_t member = 0; member < plans_.size(); ++member) advance(member, 0);
    for (auto next = earliest(); next.first < kUntilReleased; next = earliest()) advance(next.second, next.first);

    for (const auto& [seat, guest] : guests_) {
      if (!guest.hasArrived || guest.meetingsLeft == 0) continue;
      const Trace& trace = plans_[seat.member].trace;
      throw PredictedDeadlock(finding("deadlock: in {}, {} waits for ever for a rank that waits for another exchange",
                                      trace.name, describeWork(trace, seat.operation))
                                  .advising("windows that start at the same step in every rank"));
    }
    std::vector<Run> runs;
    for (Simulation& simulation : simulations_) runs.push_back(std::move(std::move(simulation).run(1).front()));
    return runs;
  }

 private:
  struct Guest {
    std::vector<size_t> awaitedIn;
    size_t meetingsLeft = 0;  // that it waits in
    SimTime transfer = 0;
    bool hasArrived = false;
  };
  struct Gathering {
    Meeting meeting;
    size_t absent = 0;
  };

  std::optional<StepId> stepOf(Seat seat) const {
    const std::vector<Step>& steps = plans_[seat.member].steps;
    const auto step = std::ranges::lower_bound(steps, seat.operation, {}, &Step::operation);
    if (step == steps.end() || step->operation != seat.operation) return std::nullopt;
    return static_cast<StepId>(step - steps.begin());
  }

  // Null for one that is left out, is not timed, or has no time of its own.
  Cost* costOf(Seat seat) {
    const std::optional<StepId> step = stepOf(seat);
    Cost* cost = step ? &costs_[seat.member].byStep[number(*step)] : nullptr;
    return cost != nullptr && cost->hasFixedBlocks ? cost : nullptr;
  }

  // Where a partition makes one rank's blocks take turns, all wait for those turns.
  void add(Meeting meeting) {
    std::erase_if(meeting.seats, [&](Seat seat) { return costOf(seat) == nullptr; });
    if (meeting.seats.size() < 2) return;
    SimTime wave = kUntilReleased;
    uint64_t waves = 1;
    for (const Seat seat : meeting.seats) {
      const Cost& cost = *costOf(seat);
      wave = std::min(wave, cost.fullWave);
      waves = std::max(waves, divideUp(cost.grid.blocks, uint64_t{cost.footprint.blocksPerWave}));
    }
    for (const Seat seat : meeting.awaited()) guests_[seat].awaitedIn.push_back(gatherings_.size());
    for (const Seat seat : meeting.waiting()) {
      Guest& guest = guests_[seat];
      ++guest.meetingsLeft;
      guest.transfer = std::max(guest.transfer, wave * static_cast<double>(waves));
    }
    const size_t absent = meeting.awaited().size();
    gatherings_.push_back({std::move(meeting), absent});
  }

  static void holdUntilReleased(Cost& cost, bool awaitsPeers) {
    cost.isAwaited = true;
    cost.awaitsPeers = awaitsPeers;
    if (!awaitsPeers) return;
    cost.grid.blocks = std::min<uint64_t>(cost.grid.blocks, cost.footprint.blocksPerWave);
    cost.fullWave = kUntilReleased;
  }

  std::pair<SimTime, uint32_t> earliest() const {
    std::pair<SimTime, uint32_t> next{kUntilReleased, 0};
    for (uint32_t member = 0; member < simulations_.size(); ++member)
      next = std::min(next, {simulations_[member].nextEvent().value_or(kUntilReleased), member});
    return next;
  }

  void advance(uint32_t member, SimTime now) {
    const auto releaseIfReady = [&](Seat seat) {
      const Guest& guest = guests_.at(seat);
      if (guest.hasArrived && guest.meetingsLeft == 0 && costOf(seat)->awaitsPeers)
        simulations_[seat.member].release(stepOf(seat).value(), now + guest.transfer);
    };
    simulations_[member].advanceTo(now);
    for (const StepId step : std::exchange(simulations_[member].arrivals(), {})) {
      const Seat arrived{member, plans_[member][step].operation};
      Guest& guest = guests_.at(arrived);
      guest.hasArrived = true;
      releaseIfReady(arrived);
      for (const size_t index : guest.awaitedIn) {
        if (--gatherings_[index].absent > 0) continue;
        for (const Seat seat : gatherings_[index].meeting.waiting()) {
          --guests_.at(seat).meetingsLeft;
          releaseIfReady(seat);
        }
      }
    }
  }

  std::span<const Plan> plans_;
  std::vector<Costs> costs_;
  std::map<Seat, Guest> guests_;
  std::vector<Gathering> gatherings_;
  std::deque<Simulation> simulations_;
};

}  // namespace

std::vector<MemberRuns> simulateRanks(std::span<const Plan> plans, std::span<const Measurements> measurements,
                                      Placement placement) {
  if (placement == Placement::keep) requirePlacementFitsInMemory(plans);
  std::vector<MemberRuns> runs;
  float error = 0;  // any rank may be the one that decides
  for (Run& together : Group(plans, measurements).run(placement)) {
    const size_t member = runs.size();
    runs.push_back({simulate(plans[member], measurements[member], Placement::omit), std::move(together)});
    error = std::max(error, runs.back().alone.info.expectedError);
  }
  for (MemberRuns& member : runs) {
    RunInfo& info = member.together.info;
    info.expectedError = error;
    std::erase_if(info.notes, [](const Diagnostic& note) { return note.code() == DiagnosticCode::stoodIn; });
    info.notes.push_back(diagnostics::ranksMeet());
  }
  return runs;
}

}  // namespace gpurr::sim
