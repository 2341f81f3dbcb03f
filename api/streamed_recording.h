// A recording whose output is a pipe. A trace is read again once the program has ended, and a program can give several,
// so they are written into a temporary folder, and the first is passed on.
#pragma once

#include <filesystem>

#include "api/context.h"
#include "support/destination.h"

namespace gpurr::api {

class StreamedRecording : Immovable {
 public:
  explicit StreamedRecording(const Destination& destination);
  // Removes the folder, unless traces are left in it.
  ~StreamedRecording();

  // To record into.
  std::string path() const { return folder_ / "trace.gpurr"; }
  // Afterwards `traces` says where each one is.
  void passOn(std::vector<std::string>& traces, const Context& context) const;

 private:
  File stream_;
  std::filesystem::path folder_;
};

}  // namespace gpurr::api
