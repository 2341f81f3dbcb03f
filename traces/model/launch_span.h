// Some of the launches of a trace, and the operations that go with them.
#pragma once

#include "traces/model/launch_numbers.h"

namespace gpurr::inline traces {

struct LaunchSpan {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;
};

// With the copies and fills between those launches, and at either end of the trace if the span reaches it. A span that
// starts at the first kernel of a graph includes the launch of that graph.
struct OperationSpan {
  uint64_t first = 0;
  uint64_t end = 0;

  bool contains(OperationId id) const { return number(id) >= first && number(id) < end; }
};

// From "100-199", "100-" or "100".
LaunchSpan parseLaunchSpan(std::string_view text);
// Throws if the trace lacks those launches.
OperationSpan operationsOf(LaunchSpan span, const Trace& trace);

// The same, for those who see every operation in turn.
class SpanFinder {
 public:
  explicit SpanFinder(LaunchSpan span) : span_(span) {}

  void add(OperationId id, const Operation& operation);
  // `trace` is the name for the error.
  OperationSpan operations(const std::string& trace) const;

 private:
  LaunchSpan span_;
  LaunchCounter launches_;
  OperationSpan found_;
  uint64_t operationCount_ = 0;
  std::map<uint32_t, OperationId> graphOfThread_;  // that was launched, and has had no kernel yet
};

}  // namespace gpurr::inline traces
