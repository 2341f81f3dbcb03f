#include "reports/verification.h"

#include "support/text.h"

namespace gpurr::reports {
namespace {

void writeCounts(JsonWriter& json, std::string_view name, const Verification::Counts& counts) {
  json.object(name, [&] {
    json.field("identical", counts.identical);
    json.field("different", counts.different);
    json.field("nondeterministic", counts.nondeterministic);
    json.field("within_spread", counts.withinSpread);
    if (counts.close > 0) json.field("within_tolerance", counts.close);
  });
}

}  // namespace

std::string describe(const Verification& memory) {
  std::vector<std::string> parts;
  const auto add = [&](const Verification::Counts& counts, std::string_view one, std::string_view many = {}) {
    if (counts.total() > 0) parts.push_back(format("{} of {}", counts.identical, counted(counts.total(), one, many)));
  };
  add(memory.allocations, "allocation");
  add(memory.globals, "global");
  add(memory.downloads, "copy to the host", "copies to the host");
  if (parts.empty()) return "not verified: the trace has nothing to check against";

  std::string text = joined(parts) + " identical";
  const auto addCount = [&](uint64_t count, std::string_view what) {
    if (count > 0) text += format("; {} {}", count, what);
  };
  addCount(memory.allocations.close + memory.globals.close + memory.downloads.close, "within the tolerance");
  addCount(memory.withinSpread(), "within the spread of the replays");
  addCount(memory.varying() - memory.withinSpread(), "not checked");
  const uint64_t different = memory.allocations.different + memory.globals.different + memory.downloads.different;
  if (different > 0)
    return format("DIFFERENT: {} from the recording; {}", counted(different, "result differs", "results differ"), text);
  return (memory.isVerified() ? "verified: " : "not verified: ") + text;
}

void writeFields(JsonWriter& json, const Verification& memory, const Notes& notes) {
  Notes unchecked = notes;
  std::erase_if(unchecked, [](const Diagnostic& note) { return !note.name().starts_with("unchecked"); });
  json.field("verified", memory.isVerified());
  json.field("unchecked", unchecked);
  writeCounts(json, "memory", memory.allocations);
  writeCounts(json, "globals", memory.globals);
  writeCounts(json, "copies_to_host", memory.downloads);
}

}  // namespace gpurr::reports
