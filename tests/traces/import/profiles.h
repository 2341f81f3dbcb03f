// Small profiles in PyTorch's format, and ways to look at what was imported.
#pragma once

#include "support/text.h"
#include "tests/replayer/simulator/scenarios.h"
#include "tests/support/catch.h"

namespace gpurr::test {

inline std::string complaintAbout(const std::string& contents, const ImportOptions& options = {}) {
  const Error error = errorFrom([&] { importText(contents, options); });
  CHECK(error.kind() == ErrorKind::badInput);
  return format("{}; {}", error.what(), error.advice());
}

inline std::string notesOf(const Imported& imported) { return joined(textsOf(imported.notes), "\n"); }

template <class Kind>
std::vector<Kind> all(const Trace& trace) {
  std::vector<Kind> found;
  for (const Operation& operation : trace.operations) {
    if (const Kind* one = operation.as<Kind>()) found.push_back(*one);
  }
  return found;
}

inline Nanoseconds measuredTotalOf(const Trace& trace) { return trace.runs.at(0).typical()->total(); }

// The names of the kernels that each range covers, as "range: kernel kernel".
inline std::vector<std::string> rangesOf(const Trace& trace) {
  std::vector<std::string> ranges;
  for (const Range& range : trace.ranges) {
    std::string& text = ranges.emplace_back(range.name + ":");
    for (uint64_t id = number(range.first); id < number(range.end); ++id) {
      const Operation& operation = trace.operations.at(id);
      if (operation.isLaunch() && range.thread.value_or(operation.thread) == operation.thread)
        text += " " + trace[operation.as<Launch>()->function].name;
    }
  }
  return ranges;
}

inline std::string event(std::string_view category, std::string_view name, std::string_view start, int duration,
                         std::string_view arguments, std::string_view pid = "0") {
  return format(R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": {}, "ts": {}, "dur": {}, "args": {{{}}}}})", category,
                name, pid, start, duration, arguments);
}

inline std::string launchArguments(int stream, int correlation, int gpu = 0) {
  return format(R"("device": {}, "stream": {}, "correlation": {}, "grid": [4, 1, 1], "block": [32, 1, 1])", gpu, stream,
                correlation);
}

inline std::string kernel(std::string_view start, int stream, int correlation, int gpu = 0,
                          std::string_view category = "kernel") {
  return event(category, "k", start, 100, launchArguments(stream, correlation, gpu));
}

inline std::string call(std::string_view name, std::string_view start, int correlation) {
  return event("cuda_runtime", name, start, 1, format(R"("correlation": {})", correlation));
}

inline std::string profile(const std::vector<std::string>& events) {
  return R"({"traceEvents": [)" + joined(events) + "]}";
}

}  // namespace gpurr::test
