// What a PyTorch profile says of GPU work and its order, kept as its events stream past.
#pragma once

#include <unordered_map>

#include "support/json_value.h"
#include "traces/import/function_table.h"

namespace gpurr::inline traces {

class ProfileEvents {
 public:
  // A correlation id ties what the GPU did to the call that asked for it.
  static constexpr int64_t kUnknown = -1;

  struct Work {
    Operation::Action action;
    int64_t gpu = 0;
    int64_t stream = 0;
    int64_t correlation = kUnknown;
    Interval time;
    int32_t priority = 0;
    bool isGraphNode = false;
  };
  // A stream waited for an event. Profiles have these only if they were taken with enable_cuda_sync_events.
  struct StreamWait {
    int64_t gpu = 0;
    int64_t stream = 0;
    int64_t correlation = kUnknown;
    Nanoseconds time{};
    int64_t awaitedStream = 0;
    int64_t recordCorrelation = kUnknown;
  };

  // Takes the items of "traceEvents" in turn.
  void add(const JsonValue& event);

  FunctionTable functions;
  std::vector<Work> work;
  std::vector<StreamWait> streamWaits;
  std::vector<Nanoseconds> streamWaitCalls;  // which do not say what waited for what
  std::vector<Nanoseconds> hostWaitReturns;
  std::unordered_map<int64_t, Nanoseconds> callTimes;  // by correlation id
  bool hasHipCalls = false;

 private:
  void addByCategory(const JsonValue& event);
  void addWork(const JsonValue& event, Operation::Action action);
  void addCall(const JsonValue& event);
  void addWait(const JsonValue& event);
  Launch launchIn(const JsonValue& event);

  uint64_t eventsSeen_ = 0;
};

}  // namespace gpurr::inline traces
