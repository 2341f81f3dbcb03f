#include "reports/verification.h"

#include "support/text.h"

namespace gpurr::reports {
namespace {

void writeCounts(JsonWriter& json, std::string_view name, const Verification::Counts& counts) {
  json.object(name, [&] {
    json.field("identical", counts.identical);
    json.field("different", counts.different);
    json.field("nondeterministic", counts.nondeterministic);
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

  std::string_view verdict = memory.varying() > 0 ? "partly verified" : "verified";
  const uint64_t close = memory.allocations.close + memory.globals.close + memory.downloads.close;
  if (memory.differs()) verdict = "DIFFERENT";
  return format("{}: {} identical{}{}", verdict, joined(parts),
                close > 0 ? format("; {} within the tolerance", close) : "",
                memory.varying() > 0 ? format("; {} not deterministic", memory.varying()) : "");
}

void writeFields(JsonWriter& json, const Verification& memory) {
  writeCounts(json, "memory", memory.allocations);
  writeCounts(json, "globals", memory.globals);
  writeCounts(json, "copies_to_host", memory.downloads);
}

}  // namespace gpurr::reports
