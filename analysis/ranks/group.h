// The traces of one job, and who waits for whom in it.
#pragma once

#include "replayer/plan/meetings.h"

namespace gpurr::inline analysis {

class Group {
 public:
  // Sorts them by rank. Throws unless they are different ranks of one job.
  explicit Group(std::vector<Trace> traces);

  std::vector<Trace>& traces() { return traces_; }
  const std::vector<Trace>& traces() const { return traces_; }
  uint32_t rankOf(size_t member) const { return ranks_[member]; }
  std::optional<size_t> memberWith(uint32_t rank) const;
  const std::string& job() const { return job_; }
  uint32_t size() const { return size_; }  // of the job, of which some ranks may be absent

 private:
  std::vector<Trace> traces_;
  std::vector<uint32_t> ranks_;
  std::string job_;
  uint32_t size_ = 0;
};

struct GroupSummary {
  struct Rank {
    uint32_t rank = 0;
    std::string trace;
    std::string partition;
    Gaps gaps;
    uint64_t exchanges = 0;
    Nanoseconds total{};
    Nanoseconds ownWork{};      // the durations of all but the exchanges, added up
    Nanoseconds inExchanges{};  // with the waiting
    Nanoseconds waiting{};      // beyond the time of the rank that came last
    Nanoseconds awaited{};      // while all the others waited for this one
  };
  // The meetings of one kind in one communicator.
  struct Collective {
    Exchange::Kind kind{};
    uint64_t communicator = 0;
    uint32_t ranks = 0;
    uint64_t count = 0;
    uint64_t bytes = 0;      // in one rank
    Nanoseconds transfer{};  // without waiting
    Nanoseconds waiting{};   // of the rank that came first
  };

  std::string job;
  uint32_t size = 0;
  std::vector<Rank> ranks;
  std::vector<Collective> collectives;  // the longest first
  std::optional<uint32_t> slowest;      // the rank that the others wait for, if one stands out
  Notes notes;

  Nanoseconds total() const;
  bool isComplete() const;
};

// By each trace's last run, if that is one of the whole group's; otherwise as they were recorded.
GroupSummary summarize(const Group& group);

}  // namespace gpurr::inline analysis
