#include "api/members.h"

#include <filesystem>

#include "analysis/compare/scope.h"
#include "analysis/summary/ranges.h"
#include "api/files.h"
#include "support/diagnostics.h"
#include "support/options.h"
#include "support/text.h"
#include "traces/model/trim.h"

namespace gpurr::api {
namespace {

bool isThere(const std::string& path) {
  std::error_code ignored;
  return path == "-" || std::filesystem::exists(path, ignored);
}

struct Occurrence {
  const Range* range = nullptr;
  std::vector<OperationId> launches;
  Nanoseconds busy{};
  bool isAllTheWork = false;
};

std::vector<Occurrence> occurrencesOf(const std::string& glob, const Trace& trace) {
  scopeOfRange(trace, glob);  // throws unless one has a launch, and names the ranges that there are
  const Repetition* times = trace.runs.empty() ? nullptr : trace.runs.front().typical();
  const auto isWork = [&](OperationId id) { return trace[id].isWork(); };
  const auto allWork =
      std::ranges::count_if(trace.operations, [](const Operation& one) { return one.isWork() && !one.isUntimed; });
  std::vector<Occurrence> occurrences;
  for (const Range& range : trace.ranges) {
    if (range.name != glob && !matchesGlob(glob, range.name)) continue;
    const std::vector<OperationId> work = workIn(range, trace);
    Occurrence one{.range = &range, .isAllTheWork = std::ranges::count_if(work, isWork) == allWork};
    for (const OperationId id : work) {
      if (trace[id].isLaunch()) one.launches.push_back(id);
      if (times != nullptr) one.busy += (*times)[id].value_or(Interval()).duration();
    }
    if (!one.launches.empty()) occurrences.push_back(std::move(one));
  }
  return occurrences;
}

// A range that loops beside another would have to restore and set up memory that the other is using.
BackendChoice simulatorFor(const std::string& member, BackendChoice backend, const Context& context) {
  using Kind = BackendChoice::Kind;
  constexpr const char* kWhy = "a part of a trace cannot run beside other work on a GPU";
  if (backend.kind == Kind::hardware || backend.hardware.mechanism || !backend.hardware.withQmds) {
    throw badInput("{}: {}", member, kWhy)
        .advising(phrase("{}, or record each range by itself with {}, and the second with {}",
                         Phrase(Option::backend, "sim"), Phrase(Option::window, "nvtx:NAME"),
                         Phrase(Option::addressOffset, "512GiB")));
  }
  if (backend.kind == Kind::automatic && !backend.device && backend.own == nullptr)
    context.note(diagnostics::fellBackToSimulator(member, kWhy));
  backend.kind = Kind::simulator;
  return backend;
}

}  // namespace

MemberName::MemberName(const std::string& text) : path(text) {
  if (isThere(text)) return;
  for (size_t at = text.rfind('#'); at != std::string::npos && at > 0; at = text.rfind('#', at - 1)) {
    if (!isThere(text.substr(0, at))) continue;
    path = text.substr(0, at);
    range = text.substr(at + 1);
    if (range.empty()) throw badInput("the name of an NVTX range must follow the # of '{}'", text);
    return;
  }
}

bool MemberName::exists() const { return isThere(path); }

Members openMembers(const std::vector<std::string>& names, const BackendChoice& backend, const Context& context) {
  Members members{.backend = backend};
  std::map<std::string, Trace> opened;  // once each, since a pipe can be read only once
  for (const std::string& text : names) {
    const MemberName name(text);
    if (name.range.empty()) {
      members.traces.push_back(opened.contains(name.path) ? opened.at(name.path) : openTrace(name.path, context));
      continue;
    }
    if (!opened.contains(name.path)) opened.emplace(name.path, openTrace(name.path, context));
    const Trace& whole = opened.at(name.path);
    const std::vector<Occurrence> occurrences = occurrencesOf(name.range, whole);
    const Occurrence typical = medianOf(
        occurrences, [](const Occurrence& one) { return std::tuple(one.busy, one.launches.size(), one.range->first); });
    const LaunchNumbers numbers(whole);
    context.note(diagnostics::rangeIsMember(text, numbers.indexOf(typical.launches.front()),
                                            numbers.indexOf(typical.launches.back()), occurrences.size()));

    const bool isCutOut = names.size() > 1 && !typical.isAllTheWork;
    members.traces.push_back(narrowedTo(*typical.range, whole, isCutOut ? Data::drop : Data::keep));
    members.traces.back().name = text;
    if (isCutOut) members.backend = simulatorFor(text, members.backend, context);
  }
  return members;
}

}  // namespace gpurr::api
