// A workload that was written by hand.
#pragma once

#include "support/json_value.h"
#include "traces/import/function_table.h"
#include "traces/import/import.h"

namespace gpurr::inline traces {

class Scenario {
 public:
  explicit Scenario(uint64_t mostLaunches) : mostLaunches_(mostLaunches) {}

  // Takes the items of "launches" in turn.
  void add(const JsonValue& launch);
  // `root` is the rest of the file at `path`.
  Imported finish(const JsonValue& root, const std::string& path, const std::optional<Device>& device) &&;

 private:
  struct Entry {
    Launch launch;
    StreamId stream{};
    Nanoseconds issued{};
    Nanoseconds duration{};  // zero where its blocks are timed instead
    Nanoseconds period{};
    int64_t count = 1;
  };
  struct StreamState {
    std::optional<bool> isUrgent;
    Nanoseconds lastIssue{};
  };

  Entry entryFor(const JsonValue& json);
  Launch launchIn(const JsonValue& json);
  void addOperations(Trace& trace);

  uint64_t mostLaunches_;
  FunctionTable functions_;
  std::vector<Entry> entries_;
  std::vector<StreamState> streams_;
  uint64_t launches_ = 0;
};

}  // namespace gpurr::inline traces
