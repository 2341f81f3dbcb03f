#include "cli/comparison_report.h"
#include "cli/json.h"
#include "gpu/kernel_name.h"

namespace gpurr::cli {
namespace {

Json jsonOf(const Comparison::Side& side) {
  if (!side.run) return {{"file", side.trace}, {"arch", side.gpu}};
  Json json = cli::jsonOf(*side.run);
  json["trace"] = side.trace;
  if (side.runIndex) json["run"] = *side.runIndex;
  json["gpu"] = side.gpu;
  json["repetitions"] = side.repetitions;
  json["total_ns"] = side.total.count();
  json["work_ns"] = side.work.count();
  json["p99_ns"] = side.tail.p99.count();
  json["max_ns"] = side.tail.largest.count();
  return json;
}

void addShare(Json& json, const std::string& prefix, const Comparison::Share& share) {
  json[prefix + "launches"] = share.count;
  json[prefix + "ns"] = share.time.count();
  json[prefix + "p99_ns"] = share.tail.p99.count();
  json[prefix + "max_ns"] = share.tail.largest.count();
  for (const auto& [resource, amount] : share.footprint) {
    json[prefix + std::string(kResources[number(resource)].key)] =
        resource == Resource::occupancy ? Json(amount) : Json(static_cast<int64_t>(amount));
  }
}

Json jsonOf(const Comparison::Row& row, bool isKernel) {
  Json json = {{"name", row.name}};
  if (isKernel) json["short_name"] = shortName(row.name);
  if (!row.formerName.empty()) json["base_name"] = row.formerName;
  json["verdict"] = nameOf(row.verdict);
  json["judged"] = row.isJudged;
  if (row.shift) {
    json["change"] = row.shift->change;
    json["interval"] = {row.shift->low, row.shift->high};
  }
  addShare(json, "base_", row.before);
  addShare(json, "new_", row.after);
  Json& reasons = json["reasons"] = Json::array();
  for (const auto& [what, before, after, launches] : row.reasons)
    reasons.push_back({{"what", what}, {"base", before}, {"new", after}, {"launches", launches}});
  json["breaches"] = row.breaches;
  return json;
}

Json jsonOf(const std::vector<Comparison::Row>& rows, bool areKernels) {
  Json json = Json::array();
  for (const Comparison::Row& row : rows) json.push_back(jsonOf(row, areKernels));
  return json;
}

}  // namespace

std::string jsonTextOf(const Comparison& result) {
  const Comparison::Edits& edits = result.edits;
  return serialise({{"verdict", nameOf(result.verdict)},
                    {"change", result.whole.shift ? Json(result.whole.shift->change) : Json()},
                    {"threshold", result.threshold},
                    {"doubts", result.doubts},
                    {"notes", result.notes},
                    {"base", jsonOf(result.before)},
                    {"new", jsonOf(result.after)},
                    {"alignment",
                     {{"paired", edits.paired},
                      {"renamed", edits.renamed},
                      {"moved", edits.moved},
                      {"added", edits.added},
                      {"removed", edits.removed}}},
                    {"total", jsonOf(result.whole, /*isKernel=*/false)},
                    {"kernels", jsonOf(result.kernels, /*areKernels=*/true)},
                    {"streams", jsonOf(result.streams, /*areKernels=*/false)},
                    {"ranges", jsonOf(result.ranges, /*areKernels=*/false)}});
}

}  // namespace gpurr::cli
