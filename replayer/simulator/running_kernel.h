// A kernel from when it may have SMs until its last block ends.
#pragma once

#include "replayer/plan/plan.h"
#include "replayer/simulator/cost.h"
#include "replayer/simulator/sm_pool.h"

namespace gpurr::sim {

// A step of one of the traces that run side by side.
struct Job {
  uint32_t tenant = 0;
  StepId step{};
  bool operator==(const Job&) const = default;
};

struct Submission {
  Job job;
  const Cost* cost = nullptr;
  const Territory* territory = nullptr;
  int32_t priority = 0;
  bool reportsDispatch = false;
  BlockPlacement* placement = nullptr;  // to be filled, if it is wanted
  SimTime began = 0;                    // which its blocks' starts count from
};

// It has its own clock, `progress`, whose speed follows how full its SMs and the memory system are.
class RunningKernel {
 public:
  // A wave that is refilled in place, `repeats` times in a row.
  struct Batch {
    Wave wave;
    uint64_t repeats = 1;
    SimTime each = 0;
    SimTime progressAtStart = 0;
    SimTime startedAt = 0;

    SimTime progressAtEnd() const { return progressAtStart + static_cast<double>(repeats) * each; }
  };

  RunningKernel(const Submission& submission, SmPool& pool, const SimTime& now)
      : submission_(submission), pool_(pool), now_(now), undispatched_(cost().grid.blocks) {}

  const Submission& submission() const { return submission_; }
  const Cost& cost() const { return *submission_.cost; }
  const SmSet& sms() const { return submission_.territory->set; }
  const std::vector<Batch>& batches() const { return batches_; }
  uint64_t undispatched() const { return undispatched_; }
  bool hasStarted() const { return undispatched_ < cost().grid.blocks; }
  bool isAlone() const { return aloneSince_.has_value(); }
  bool isDone() const { return undispatched_ == 0 && batches_.empty() && !isAlone(); }
  // False while it has no SM, or its blocks wait for others that have none.
  bool isMoving() const { return isAlone() || (!batches_.empty() && !(cost().hasGridBarrier && undispatched_ > 0)); }
  // The part of the chip's bandwidth that it draws now.
  double bandwidth() const;
  SimTime timeOnSms() const { return firstStart_ ? now_ - *firstStart_ : 0; }
  // If it kept the room and the speed that it has now.
  SimTime timeLeft() const;

  // With its SMs to itself a kernel's end is known at once, and no wave needs to be placed unless another kernel comes.
  void runAlone();
  // Call this when another kernel arrives or frees room. From then on, the scheduler decides each refill of a wave.
  void expectCompany();
  // Starts what fits now, and says whether anything did.
  bool dispatch(const SmSet& barred);

  // Sets its speed by what is on its SMs now, and by what others' traffic does to it.
  void share(double slowdownByMemory);
  // Only for a kernel that is moving.
  SimTime nextEvent() const { return now_ + (nextMilestone() - progress_) * slowdown_; }
  // Call this before the time advances.
  void advance(SimTime elapsed, bool reachesEvent);
  // Refills waves that have ended, unless `barred` has a claim on their SMs. Says whether any room was freed.
  bool endWaves(const SmSet& barred);

 private:
  SimTime nextMilestone() const;
  SimTime lastEnd() const;
  void start(Wave wave, uint64_t repeats, SimTime progressAtStart, SimTime startedAt);
  void mergeLastWave();
  void placeWavesSoFar();
  uint64_t safeRepeats() const;
  void notePlacement(const Batch& batch);
  void writePlacement();

  Submission submission_;
  SmPool& pool_;
  const SimTime& now_;
  uint64_t undispatched_;
  std::vector<Batch> batches_;
  std::vector<Batch> placed_;  // where placement is wanted; `each` is by the GPU's clock
  std::optional<SimTime> aloneSince_;
  std::optional<SimTime> firstStart_;
  SimTime progress_ = 0;
  double slowdown_ = 1;
};

}  // namespace gpurr::sim
