#include "reports/substitute.h"

#include "replayer/float_encoding.h"
#include "reports/text/table.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::reports {
namespace {

using Entry = api::Ranking::Entry;

std::string largestErrorOf(const OutputCheck& outputs) {
  std::vector<std::string> errors;
  for (const auto& [type, error] : outputs.largestErrors) {
    if (std::isfinite(error) || outputs.largestErrors.size() == 1)
      errors.push_back(format("{:.2g} as {}", error, encodingOf(type).name));
  }
  if (errors.empty()) return outputs.largestErrors.empty() ? "0" : "inf";
  return joined(errors);
}

}  // namespace

std::string describe(const OutputCheck& outputs) {
  std::vector<std::string> parts;
  const auto add = [&](uint64_t count, std::string_view what) {
    if (count > 0) parts.push_back(format("{} {}", count, what));
  };
  add(outputs.different, "DIFFERENT");
  add(outputs.identical, "identical");
  add(outputs.close, "within the tolerance");
  add(outputs.withinSpread, "within the recorded kernel's spread");
  add(outputs.unchecked, "not checked");
  return format("of {}, {}; largest error {}", counted(outputs.launches(), "replaced launch", "replaced launches"),
                parts.empty() ? "none ran" : joined(parts), largestErrorOf(outputs));
}

void writeText(Sink& out, const api::Ranking& ranking) {
  Table table({"rank", "own time", "ratio", "step rank", "step", "ratio", "largest error", "candidate"});
  bool anyDrifts = false;
  for (const Entry& entry : ranking.entries) {
    if (entry.status != Entry::Status::correct) continue;
    table.add({std::to_string(entry.own.rank), formatDuration(entry.own.renewed), format("{:.3f}x", entry.own.ratio()),
               std::to_string(entry.step.rank), formatDuration(entry.step.renewed),
               format("{:.3f}x", entry.step.ratio()), largestErrorOf(entry.outputs.value()),
               entry.name + (entry.drifts ? " *" : "")});
    anyDrifts = anyDrifts || entry.drifts;
  }
  if (const Entry& best = ranking.entries.front(); best.status == Entry::Status::correct) {
    table.write(out);
    out.print("ratios are to the recorded kernels: {} in {}, and {} for the step", formatDuration(best.own.recorded),
              counted(best.outputs.value().launches(), "launch", "launches"), formatDuration(best.step.recorded));
  }
  if (anyDrifts) out.line("* later launches enlarge its errors beyond the tolerance");
  for (const Entry& entry : ranking.entries) {
    if (entry.status == Entry::Status::correct) continue;
    const bool hasError = entry.outputs && entry.outputs->different > 0;
    out.print("{}: {}: {}{}", nameOf(entry.status), entry.name, entry.why.text(out.spelling()),
              hasError ? "; largest error " + largestErrorOf(*entry.outputs) : "");
  }
}

}  // namespace gpurr::reports
