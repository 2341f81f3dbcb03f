// The event loop. One trace runs once; several run side by side, each in a loop.
#pragma once

#include <array>
#include <queue>

#include "replayer/simulator/block_scheduler.h"
#include "replayer/simulator/workload_queue.h"

namespace gpurr::sim {

class Simulation : Immovable {
 public:
  struct Entrant {
    const Plan& plan;
    const Costs& costs;
    uint64_t keepsEvery = 1;  // every Nth pass is kept in full, as a repetition
    std::optional<uint64_t> placedPass;
  };

  explicit Simulation(std::span<const Entrant> entrants);

  // Runs until each entrant has made that many passes. Throws a PredictedDeadlock if one never will.
  std::vector<Run> run(uint64_t passes) &&;

  // For one entrant that is a rank, whose clock the caller keeps in step with the others'. It starts at advanceTo(0).
  std::optional<SimTime> nextEvent() const;
  void advanceTo(SimTime time);
  // The awaited steps that have got their SMs, for the caller to take.
  std::vector<StepId>& arrivals() { return arrivals_; }
  void release(StepId step, SimTime time) { timers_.push({time, timersEverSet_++, {0, step}, true}); }

 private:
  struct Workload {
    explicit Workload(const Entrant& one);

    Entrant entrant;
    WorkloadQueue queue;
    std::vector<Territory> territories;  // by partition
    std::vector<SimTime> began;          // by step
    Repetition times;
    Nanoseconds total{};  // of this pass, whether or not its times are kept
    Run run;
    SimTime passStart = 0;
    uint64_t passes = 0;
    std::optional<SimTime> nextIssue;
    uint64_t timersSet = 0;
    uint64_t stepsUnderWay = 0;
    const SmSet* latestSms = nullptr;
    // For telling starvation from a long wait.
    uint64_t passesAtRound = 0;
    uint64_t activityAtRound = 0;
    uint32_t idleRounds = 0;
  };

  // The end of a step's latency.
  struct Timer {
    SimTime time = 0;
    uint64_t sequence = 0;
    Job job;
    bool isRelease = false;  // or else of its wait for other ranks
    bool operator>(const Timer& other) const {
      return std::pair(time, sequence) > std::pair(other.time, other.sequence);
    }
  };

  void handleInstant();
  void feed(uint32_t tenant);
  void begin(Job job);
  void noteDispatched(Job job);
  void expire(const Timer& timer);
  void end(Job job);
  void endPass(Workload& workload);
  bool isAnyOtherBusyElsewhere(const Workload& workload) const;
  bool isStalled(uint32_t tenant) const;
  void checkForStarvation();
  [[noreturn]] void reportDeadlock(uint32_t tenant) const;

  std::vector<Workload> workloads_;
  BlockScheduler scheduler_;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
  uint64_t timersEverSet_ = 0;
  std::array<SimTime, 3> engineFreeAt_{};  // by CopyEngine
  std::vector<StepId> arrivals_;
  bool anyPassEnded_ = false;
};

}  // namespace gpurr::sim
