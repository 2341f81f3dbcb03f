// Reads the events in the trace JSON of JAX and TensorFlow, which share XLA's profiler.
#pragma once

#include "support/json_value.h"
#include "traces/import/profile/events.h"

namespace gpurr::inline traces {

class XlaProfile {
 public:
  // Takes the items of "traceEvents" in turn.
  void add(const JsonValue& event);
  // Whether XLA wrote the events so far.
  bool isRecognised() const { return isRecognised_; }
  ProfileEvents finish() &&;

 private:
  // The events of one "pid". Its name may come last, and only that says whether it is a GPU or the host.
  struct Lane {
    std::string name;
    ProcessEvents events;
  };

  Lane& laneOf(const JsonValue& event);
  std::optional<Operation::Action> actionIn(const JsonValue& event, const JsonValue& arguments);
  Launch launchIn(const JsonValue& event, std::string_view details);

  ProfileEvents profile_;
  std::map<int64_t, Lane> lanes_;
  uint64_t spans_ = 0;
  bool isRecognised_ = false;
};

}  // namespace gpurr::inline traces
