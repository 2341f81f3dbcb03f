// Decides which kernel gets which SMs, and how much the kernels that run together slow each other.
#pragma once

#include <list>

#include "replayer/simulator/running_kernel.h"

namespace gpurr::sim {

class BlockScheduler : Immovable {
 public:
  struct Notice {
    enum class Of : uint8_t { dispatch, end } of;  // `dispatch`, of the last block, is sent only on request
    Job job;
    SimTime timeOnSms = 0;  // at the end
  };
  struct Unfinished {
    SimTime timeOnSms = 0;
    SimTime timeLeft = 0;  // if it went on as now
  };

  BlockScheduler(const Profile& profile, size_t tenants) : pool_(profile), wavesEnded_(tenants) {}

  SimTime now() const { return now_; }
  std::optional<SimTime> nextEvent() const;
  // `time` must not be past the next event. Afterwards, submit that instant's kernels and call settle().
  void advanceTo(SimTime time);
  void submit(const Submission& submission);
  // Ends a kernel before its time.
  Unfinished withdraw(Job job);
  void settle();
  std::vector<Notice>& notices() { return notices_; }

  // By priority, then age.
  const std::list<RunningKernel>& kernels() const { return kernels_; }
  // A count that grows whenever blocks of this tenant end.
  uint64_t activityOf(uint32_t tenant) const { return wavesEnded_[tenant]; }

 private:
  void endWaves();
  void dispatch();
  bool hasSmsToItself(const RunningKernel& kernel) const;
  void shareThroughput();

  SmPool pool_;
  SimTime now_ = 0;
  std::list<RunningKernel> kernels_;
  std::vector<const RunningKernel*> due_;  // those whose event is now
  SmSet changed_;                          // where a kernel came or room was freed, since the last dispatch
  std::vector<uint64_t> wavesEnded_;
  std::vector<Notice> notices_;
  uint64_t submitted_ = 0;
  uint64_t wavesVisited_ = 0;
};

}  // namespace gpurr::sim
