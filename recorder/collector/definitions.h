// Writes each module, function and stream into a trace when it is first used, and numbers them.
#pragma once

#include "recorder/collector/process_state.h"
#include "traces/format/writer.h"

namespace gpurr::inline recorder {

class Definitions {
 public:
  using Serial = message::Serial;

  Definitions(const ProcessState& process, TraceWriter& writer, bool withData)
      : process_(process), writer_(writer), withData_(withData) {}

  // Nothing for code that the recorder did not see loaded.
  std::optional<ModuleId> module(Serial serial);
  FunctionId function(Serial serial);
  StreamId stream(Serial serial);
  uint32_t graph(Serial serial);
  EventId event(uint64_t handle);

  // After a function's settings were described anew.
  void forgetFunction(Serial serial) { functions_.erase(serial); }

  const std::vector<std::string>& kernelsWithoutCode() const { return withoutCode_; }

 private:
  const ProcessState& process_;
  TraceWriter& writer_;
  bool withData_;
  std::unordered_map<Serial, ModuleId> modules_;
  std::unordered_map<Serial, FunctionId> functions_;
  std::map<Function, FunctionId> distinctFunctions_;
  std::unordered_map<Serial, StreamId> streams_;
  std::unordered_map<Serial, uint32_t> graphs_;
  std::unordered_map<uint64_t, EventId> events_;
  std::vector<std::string> withoutCode_;
};

}  // namespace gpurr::inline recorder
