#include "api/members.h"

#include <filesystem>

#include "analysis/compare/scope.h"
#include "analysis/summary/ranges.h"
#include "api/files.h"
#include "support/diagnostics.h"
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
};

std::vector<Occurrence> occurrencesOf(const std::string& glob, const Trace& trace) {
  scopeOfRange(trace, glob);  // throws unless one has a launch, and names the ranges that there are
  const Repetition* times = trace.runs.empty() ? nullptr : trace.runs.front().typical();
  std::vector<Occurrence> occurrences;
  for (const Range& range : trace.ranges) {
    if (range.name != glob && !matchesGlob(glob, range.name)) continue;
    Occurrence one{.range = &range};
    for (const OperationId id : workIn(range, trace)) {
      if (trace[id].isLaunch()) one.launches.push_back(id);
      if (times != nullptr) one.busy += (*times)[id].value_or(Interval()).duration();
    }
    if (!one.launches.empty()) occurrences.push_back(std::move(one));
  }
  return occurrences;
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

std::vector<Trace> openMembers(const std::vector<std::string>& names, const Context& context) {
  std::vector<Trace> members;
  std::map<std::string, Trace> opened;  // once each, since a pipe can be read only once
  for (const std::string& text : names) {
    const MemberName name(text);
    if (name.range.empty()) {
      members.push_back(opened.contains(name.path) ? opened.at(name.path) : openTrace(name.path, context));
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

    members.push_back(narrowedTo(*typical.range, whole));
    members.back().name = text;
  }
  return members;
}

}  // namespace gpurr::api
