// The one exception type of the project. Its kind decides the exit status.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/phrase.h"

namespace gpurr {

enum class ErrorKind : uint8_t {
  finding,      // the workload is at fault: it cannot run in the partition, faulted or got stuck
  badInput,     // the caller's mistake: a flag, a file, a partition
  unavailable,  // this machine cannot do it
  bug,          // our mistake
};

// what() and advice() name options in the library's plain spelling.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const Phrase& message, const Phrase& remedy = {});

  ErrorKind kind() const { return kind_; }
  const Phrase& message() const { return phrases_->message; }
  // What to try next; may be empty.
  const Phrase& remedy() const { return phrases_->remedy; }
  std::string advice() const { return remedy().text(); }

  Error advising(const Phrase& remedy) const { return {kind_, message(), remedy}; }
  Error within(std::string_view context) const;

 private:
  struct Phrases {
    Phrase message;
    Phrase remedy;
  };

  ErrorKind kind_;
  std::shared_ptr<const Phrases> phrases_;  // shared, so that copying an error cannot throw
};

// For a message that names an option: badInput(phrase("{} needs QMDs", Option::placement)).
Error finding(const std::same_as<Phrase> auto& message) { return {ErrorKind::finding, message}; }
Error badInput(const std::same_as<Phrase> auto& message) { return {ErrorKind::badInput, message}; }
Error unavailable(const std::same_as<Phrase> auto& message) { return {ErrorKind::unavailable, message}; }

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
