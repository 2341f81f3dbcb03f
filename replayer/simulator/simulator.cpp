#include "replayer/simulator/simulator.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "replayer/simulator/cost_model.h"
#include "support/error.h"

namespace gpurr {
namespace {

constexpr uint64_t kMostPlacedBlocks = 200'000'000;  // 2 GB

Nanoseconds rounded(SimTime time) {
  constexpr SimTime kLatest = 0x1p61;
  if (time > kLatest) throw badInput("the simulation would last for decades");
  return Nanoseconds(std::llround(time));
}

class Simulation {
 public:
  Simulation(const Plan& plan, Placement placement)
      : plan_(plan), costs_(plan), sms_(plan.device.profile), placement_(placement), nodes_(plan.steps.size()) {
    linkSteps();
    for (const Partition& partition : plan.partitions) {
      SmSet& set = smsOf_.emplace_back();
      for (const SmId sm : partition.sms()) set.set(number(sm));
    }
  }

  Run run() && {
    for (uint32_t step = 0; step < nodes_.size(); ++step) {
      if (nodes_[step].waitingFor == 0) begin(StepId{step});
    }
    while (!events_.empty()) {
      // Everything that happens at one instant is seen by the scheduler together.
      now_ = events_.begin()->first;
      while (!events_.empty() && events_.begin()->first == now_)
        handle(std::move(events_.extract(events_.begin()).mapped()));
      dispatch();
    }
    if (!active_.empty()) {
      throw finding("{} can never start", describeWork(plan_.trace, plan_[active_.begin()->first].operation));
    }
    run_.info = plan_.run;
    run_.info.backend = Backend::simulator;
    std::ranges::copy(costs_.notes(), std::back_inserter(run_.info.notes));
    run_.repetitions.push_back(std::move(times_));
    return std::move(run_);
  }

 private:
  struct Node {
    uint32_t waitingFor = 0;
    std::vector<StepId> followers;
  };

  // A step between the end of what it waited for and its own.
  struct Active {
    StepId id{};
    Cost cost;
    SimTime began = 0;
    int32_t priority = 0;
    uint64_t undispatched = 0;
    uint32_t wavesRunning = 0;
  };

  // The end of a wave or, without one, of the step's latency.
  struct Event {
    Active* step = nullptr;
    std::optional<Wave> wave;
  };

  void linkSteps() {
    const auto link = [&](StepId earlier, StepId later) {
      nodes_[number(earlier)].followers.push_back(later);
      ++nodes_[number(later)].waitingFor;
    };
    std::vector<std::optional<StepId>> lastInStream(plan_.trace.streams.size());
    for (uint32_t index = 0; index < plan_.steps.size(); ++index) {
      const StepId id{index};
      for (const StepId earlier : plan_[id].after) link(earlier, id);
      const StreamId stream = plan_.trace[plan_[id].operation].stream;
      if (const auto previous = std::exchange(lastInStream[number(stream)], id)) link(*previous, id);
    }
  }

  void begin(StepId id) {
    const Cost cost = costs_.costOf(plan_[id]);
    const int32_t priority = plan_.trace[plan_.trace[plan_[id].operation].stream].priority;
    Active& step = active_[id] = {id, cost, now_, priority, cost.blocks};
    events_.emplace(now_ + cost.latency, Event{&step, std::nullopt});
  }

  void end(const Active& step) {
    const StepId id = step.id;
    if (!plan_.trace[plan_[id].operation].isUntimed)
      times_.set(plan_[id].operation, {rounded(step.began), rounded(now_)});
    active_.erase(id);
    for (const StepId follower : nodes_[number(id)].followers) {
      if (--nodes_[number(follower)].waitingFor == 0) begin(follower);
    }
  }

  void handle(Event event) {
    Active& step = *event.step;
    if (event.wave && renew(step, *event.wave)) return;
    if (event.wave) {
      sms_.release(*event.wave, step.cost.demand.occupancy.perBlock);
      --step.wavesRunning;
    } else if (step.undispatched > 0) {
      queue_.insert(std::ranges::upper_bound(queue_, step.priority, {}, &Active::priority), &step);
    }
    if (step.undispatched == 0 && step.wavesRunning == 0) end(step);
  }

  // By priority, then age. A kernel waits for those before it to be fully dispatched, except on SMs that they may not
  // use.
  void dispatch() {
    SmSet barred;
    for (Active* step : queue_) {
      Wave wave = sms_.choose(step->cost.demand, step->undispatched, barred);
      if (wave.blocks > 0 && (!step->cost.cooperative || wave.blocks == step->undispatched)) {
        sms_.occupy(wave, step->cost.demand.occupancy.perBlock);
        ++step->wavesRunning;
        start(*step, std::move(wave), 1);
      }
      if (step->undispatched > 0) barred |= smsOf(*step);
    }
    std::erase_if(queue_, [](const Active* step) { return step->undispatched == 0; });
  }

  // A kernel that has first claim on its SMs refills them the same way each time a wave ends, until something else
  // happens. All those waves are one event.
  bool renew(Active& step, Wave& wave) {
    if (step.undispatched <= wave.blocks) return false;
    const auto competes = [&](const Active* other) { return (smsOf(*other) & smsOf(step)).any(); };
    if (*std::ranges::find_if(queue_, competes) != &step) return false;

    uint64_t repeats = (step.undispatched - 1) / wave.blocks;
    if (const SimTime each = step.cost.timeOf(wave); !events_.empty() && each > 0) {
      const double untilNextEvent = std::floor((events_.begin()->first - now_) / each);
      if (untilNextEvent < static_cast<double>(repeats)) repeats = std::max<uint64_t>(1, std::llround(untilNextEvent));
    }
    start(step, std::move(wave), repeats);
    return true;
  }

  void start(Active& step, Wave wave, uint64_t repeats) {
    const SimTime each = step.cost.timeOf(wave);
    if (placement_ == Placement::keep && plan_.trace[plan_[step.id].operation].as<Launch>() != nullptr) {
      for (uint64_t repeat = 0; repeat < repeats; ++repeat)
        notePlacement(step, wave, now_ + each * static_cast<double>(repeat));
    }
    step.undispatched -= repeats * wave.blocks;
    events_.emplace(now_ + each * static_cast<double>(repeats), Event{&step, std::move(wave)});
  }

  void notePlacement(const Active& step, const Wave& wave, SimTime time) {
    BlockPlacement& blocks = run_.placement[plan_[step.id].operation];
    for (uint32_t round = 0; round < wave.mostOnOneSm; ++round) {
      for (const Wave::Share& share : wave.shares) {
        if (share.blocks > round) blocks.sms.push_back(share.sm);
      }
    }
    blocks.starts.resize(blocks.sms.size(), rounded(time) - rounded(step.began));
  }

  const SmSet& smsOf(const Active& step) const { return smsOf_[number(plan_[step.id].partition)]; }

  const Plan& plan_;
  CostModel costs_;
  SmPool sms_;
  Placement placement_;
  std::vector<Node> nodes_;
  std::vector<SmSet> smsOf_;  // by partition

  SimTime now_ = 0;
  std::multimap<SimTime, Event> events_;  // equal times stay in the order of insertion
  std::map<StepId, Active> active_;
  std::vector<Active*> queue_;  // those with blocks to dispatch, most urgent first
  Repetition times_;
  Run run_;
};

void requirePlacementFitsInMemory(const Plan& plan) {
  uint64_t blocks = 0;
  for (const Step& step : plan.steps) {
    if (const auto* launch = plan.trace[step.operation].as<Launch>()) blocks += launch->grid.volume();
    if (blocks > kMostPlacedBlocks) throw badInput("--placement is limited to {} blocks", kMostPlacedBlocks);
  }
}

}  // namespace

Run simulate(const Plan& plan, Placement placement) {
  if (placement == Placement::keep) requirePlacementFitsInMemory(plan);
  return Simulation(plan, placement).run();
}

std::vector<TenantRuns> simulateSideBySide(std::span<const Plan> /*plans*/, Placement /*placement*/) {
  throw unavailable("the simulator replays one trace at a time");
}

}  // namespace gpurr
