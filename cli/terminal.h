// Results go to stdout and messages to stderr, a line at a time. Nothing that passes here can steer the terminal.
#pragma once

#include <string>
#include <vector>

#include "support/format.h"
#include "traces/model/trace.h"

namespace gpurr::cli {

void printLine(std::string_view line = {});

template <class... Args>
void print(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  printLine(gpurr::format(pattern, arguments...));
}

void tell(std::string_view label, std::string_view message);
inline void note(std::string_view message) { tell("note:  ", message); }

// Throws if stdout could not be written.
void finishOutput();

// Says so if the trace is incomplete.
Trace openTrace(const std::string& path);
// Replaces the file only once the trace is whole.
void writeTrace(const Trace& trace, Data data, const std::string& path);

}  // namespace gpurr::cli
