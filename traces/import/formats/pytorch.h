// Reads the events that PyTorch's profiler saves.
#pragma once

#include "support/json_value.h"
#include "traces/import/profile/events.h"

namespace gpurr::inline traces {

class PyTorchProfile {
 public:
  // Takes the items of "traceEvents" in turn.
  void add(const JsonValue& event);
  bool hasWork() const { return hasWork_; }
  // `root` is the rest of the file, and must outlive the result.
  ProfileEvents finish(const JsonValue& root) &&;

 private:
  // The events of one "pid", which is a GPU or a process on the host.
  struct Lane {
    ProcessEvents events;
    std::string rank;  // what a tool that merges profiles has put before the number
    bool runsBackwardPass = false;
  };

  Lane& laneOf(const JsonValue& event);
  void addWork(const JsonValue& event, Operation::Action action);
  void addWait(const JsonValue& event);
  void addAnnotation(const JsonValue& event);
  Launch launchIn(const JsonValue& event);
  const Lane* hostOf(const Lane& gpu) const;

  ProfileEvents profile_;
  std::map<std::string, Lane, std::less<>> lanes_;
  bool hasWork_ = false;
  bool hasHipCalls_ = false;
};

}  // namespace gpurr::inline traces
