#include "analysis/compare/measured.h"

#include "support/error.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr::inline analysis {

uint32_t Measured::smCount() const {
  return run.info.sms.empty() ? device().profile.smCount() : static_cast<uint32_t>(run.info.sms.size());
}

std::optional<size_t> Measured::index() const {
  const auto found = std::ranges::find(trace.runs, &run, [](const Run& one) { return &one; });
  return found == trace.runs.end() ? std::nullopt : std::optional(found - trace.runs.begin());
}

void Measured::requireTimes() const {
  if (run.typical() != nullptr && run.typical()->total() > Nanoseconds(0)) return;
  throw lacksTimes(trace);
}

Error lacksTimes(const Trace& trace) {
  return badInput("{} has no times{}", trace.name, trace.runs.size() > 1 ? " in that run" : "")
      .advising(trace.origin.kind == Origin::Kind::dryRun
                    ? phrase("record {} with {}", Option::virtualDevice, Phrase(Option::timesFrom, "TRACE"))
                    : phrase("gpurr replay {} {}", trace.name, Phrase(Option::output, "FILE")));
}

Measured runOf(const Trace& trace, std::optional<size_t> index) {
  static const Run kNone;
  if (!index) return {trace, trace.runs.empty() ? kNone : trace.runs.back()};
  if (*index >= trace.runs.size()) {
    throw badInput("there is no run {} in {}, which has {}", *index, trace.name, counted(trace.runs.size(), "run"))
        .advising("gpurr info " + trace.name + " lists them, from 0");
  }
  return {trace, trace.runs[*index]};
}

}  // namespace gpurr::inline analysis
