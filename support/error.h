// The one exception type of the project. Its kind decides the exit status.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/format.h"

namespace gpurr {

enum class ErrorKind : uint8_t {
  finding,      // the workload is at fault: it cannot run in the partition, faulted or got stuck
  badInput,     // the caller's mistake: a flag, a file, a partition
  unavailable,  // this machine cannot do it
  bug,          // our mistake
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, const std::string& advice = {})
      : std::runtime_error(message), kind_(kind), advice_(advice) {}

  ErrorKind kind() const { return kind_; }
  // What to try next; may be empty.
  std::string advice() const { return advice_.what(); }

  Error advising(const std::string& advice) const { return {kind_, what(), advice}; }
  Error within(std::string_view context) const { return {kind_, format("{}: {}", context, what()), advice()}; }

 private:
  ErrorKind kind_;
  std::runtime_error advice_;  // a string that can be copied without throwing
};

template <class... Args>
Error finding(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return {ErrorKind::finding, gpurr::format(pattern, arguments...)};
}

template <class... Args>
Error badInput(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return {ErrorKind::badInput, gpurr::format(pattern, arguments...)};
}

template <class... Args>
Error unavailable(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return {ErrorKind::unavailable, gpurr::format(pattern, arguments...)};
}

template <class... Args>
Error bug(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return {ErrorKind::bug, gpurr::format(pattern, arguments...)};
}

// A failed system call, explained by errno.
Error systemError(std::string_view action, ErrorKind kind = ErrorKind::unavailable);

}  // namespace gpurr
