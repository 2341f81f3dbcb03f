#include "reports/comparison.h"

#include "gpu/kernel_name.h"
#include "reports/json/run.h"

namespace gpurr::reports {
namespace {

void writeSide(JsonWriter& json, const Comparison::Side& side) {
  if (!side.run) {
    json.field("file", side.trace);
    json.field("arch", side.gpu);
    return;
  }
  writeFields(json, *side.run);
  json.field("trace", side.trace);
  if (side.runIndex) json.field("run", *side.runIndex);
  json.field("gpu", side.gpu);
  json.field("repetitions", side.repetitions);
  json.field("total_ns", side.total);
  json.field("work_ns", side.work);
  json.field("p99_ns", side.tail.p99);
  json.field("max_ns", side.tail.largest);
}

void writeShare(JsonWriter& json, const std::string& prefix, const Comparison::Share& share) {
  const auto launches = share.footprint.find(Resource::launches);
  json.field(prefix + "launches",
             launches != share.footprint.end() ? static_cast<uint64_t>(launches->second) : share.count);
  json.field(prefix + "ns", share.time);
  json.field(prefix + "p99_ns", share.tail.p99);
  json.field(prefix + "max_ns", share.tail.largest);
  for (const auto& [resource, amount] : share.footprint) {
    const std::string key = prefix + std::string(kResources[number(resource)].key);
    if (resource == Resource::occupancy) {
      json.field(key, amount);
    } else if (resource != Resource::launches) {
      json.field(key, static_cast<int64_t>(amount));
    }
  }
}

void writeRow(JsonWriter& json, const Comparison::Row& row, bool isKernel) {
  json.field("name", row.name);
  if (isKernel) json.field("short_name", shortName(row.name));
  if (!row.formerName.empty()) json.field("base_name", row.formerName);
  json.field("verdict", nameOf(row.verdict));
  json.field("judged", row.isJudged);
  if (row.shift) {
    json.field("change", row.shift->change);
    json.field("interval", std::array{row.shift->low, row.shift->high});
  }
  writeShare(json, "base_", row.before);
  writeShare(json, "new_", row.after);
  json.objects("reasons", row.reasons, [&](const Reason& reason) {
    json.field("what", reason.what);
    json.field("base", reason.before);
    json.field("new", reason.after);
    json.field("launches", reason.launches);
  });
  json.field("breaches", row.breaches);
}

void writeEdits(JsonWriter& json, const Comparison::Edits& edits) {
  json.field("paired", edits.paired);
  json.field("renamed", edits.renamed);
  json.field("moved", edits.moved);
  json.field("added", edits.added);
  json.field("removed", edits.removed);
}

}  // namespace

void writeJson(Sink& out, const Comparison& result, const MoreFields& more) {
  writeJsonObject(out, [&](JsonWriter& json) {
    json.field("verdict", nameOf(result.verdict));
    json.field("change", result.whole.shift ? std::optional(result.whole.shift->change) : std::nullopt);
    json.field("threshold", result.threshold);
    json.objects("causes", result.causes, [&](const Comparison::Cause& cause) {
      json.field("kind", nameOf(cause.kind));
      json.field("text", cause.text);
      json.field("ns", cause.time);
      json.field("share", cause.share);
      if (!cause.range.empty()) json.field("range", cause.range);
      if (!cause.source.empty()) json.field("source", cause.source);
    });
    json.field("doubts", result.doubts);
    json.field("notes", result.notes);
    json.object("base", [&] { writeSide(json, result.before); });
    json.object("new", [&] { writeSide(json, result.after); });
    json.object("alignment", [&] { writeEdits(json, result.edits); });
    json.object("total", [&] { writeRow(json, result.whole, /*isKernel=*/false); });
    json.objects("kernels", result.kernels, [&](const auto& row) { writeRow(json, row, /*isKernel=*/true); });
    json.objects("streams", result.streams, [&](const auto& row) { writeRow(json, row, /*isKernel=*/false); });
    json.objects("ranges", result.ranges, [&](const auto& row) { writeRow(json, row, /*isKernel=*/false); });
    if (more) more(json);
  });
}

}  // namespace gpurr::reports
