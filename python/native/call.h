// What every function of the extension shares: how it calls the library, and how results and errors reach Python.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "api/outcome.h"
#include "support/error.h"
#include "support/interruption.h"
#include "support/sink.h"

namespace gpurr::python {

namespace nb = nanobind;

using Path = std::filesystem::path;
using OptionalText = std::optional<std::string>;

// The Python side of an api::Context.
struct Watcher {
  nb::callable onNote;
  nb::callable onProgress;

  api::Context context() const;
};

// Raises what a signal handler raised, as Python's does for Ctrl-C.
void checkSignals();

// Runs `call(context)` without the interpreter's lock.
auto watched(const Watcher& watcher, const auto& call) {
  const api::Context context = watcher.context();
  const nb::gil_scoped_release unlocked;
  const Interruptible interruptible(checkSignals);
  return call(context);
}

// A result in each of its formats, by name. Python makes its typed objects of the JSON.
using Reports = std::map<std::string, std::string>;

std::string asArgument(Option option, std::string_view value);

std::string written(const std::invocable<Sink&> auto& write) {
  StringSink sink(asArgument);
  write(sink);
  return sink.text();
}

std::string asJson(const api::Outcome& outcome);

// Parses an option that was given, and names it in the error.
template <class Target>
void take(std::string_view keyword, const OptionalText& text, Target& target, const auto& parse) {
  try {
    if (text) target = parse(*text);
  } catch (const Error& error) {
    throw error.within(keyword);
  }
}

void bindCalls(nb::module_& module);
void bindReading(nb::module_& module);
void bindReplaying(nb::module_& module);
void bindInspecting(nb::module_& module);
void bindComparing(nb::module_& module);
void bindGroups(nb::module_& module);

}  // namespace gpurr::python
