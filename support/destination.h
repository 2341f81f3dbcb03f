// Where the name of an output leads.
#pragma once

#include <optional>
#include <string>

#include "support/file.h"

namespace gpurr {

struct Destination {
  // Follows symbolic links, also one to a file that does not exist yet. "-" is the standard output.
  explicit Destination(const std::string& output);

  // For a stream. Opening a named pipe waits for its reader.
  File open() const;
  bool isStandardOutput() const { return descriptor == 1; }

  std::string name;  // as it was spelt
  std::string path;  // where the links end
  // A pipe, a device or an open descriptor, which is written to as it is and never replaced.
  bool isStream = false;
  std::optional<int> descriptor;  // if it is one of this process
};

}  // namespace gpurr
