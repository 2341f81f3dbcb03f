#include "reports/sweep.h"

#include <cmath>

#include "gpu/kernel_name.h"
#include "support/json_writer.h"

namespace gpurr::reports {
namespace {

void writeExpectedError(JsonWriter& json, double error) {
  if (error > 0) json.field("expected_error", std::round(error * 1e3) / 1e3);
}

void writePoint(JsonWriter& json, const Sweep::Point& point, const Sweep& sweep) {
  json.field("partition", point.partition);
  json.field("sm_count", point.sms);
  if (point.obstacle) return json.field("cannot_run", *point.obstacle);
  json.field("time_ns", point.time);
  json.field("p99_ns", point.tail.p99);
  json.field("max_ns", point.tail.largest);
  json.field("slowdown", ratioOf(point.time, sweep.points.back().time));
  writeExpectedError(json, point.expectedError);
  if (sweep.target) json.field("judged_ns", point.judged);
  json.field("kernel_ns", point.kernels);
}

void writePointOrNull(JsonWriter& json, std::string_view name, std::optional<size_t> index, const Sweep& sweep) {
  if (!index) return json.field(name, std::nullopt);
  json.object(name, [&] { writePoint(json, sweep.points[*index], sweep); });
}

}  // namespace

void writeSweepAsJson(Sink& out, const Trace& trace, const Scope& scope, const Sweep& sweep) {
  writeJsonObject(out, [&](JsonWriter& json) {
    json.field("trace", trace.name);
    json.field("backend", nameOf(sweep.runs.front().info.origin));
    json.field("interrupted", sweep.wasInterrupted);
    json.field("timed", scope.name);
    json.field("occurrences", scope.occurrences.size());
    json.objects("points", sweep.points, [&](const Sweep::Point& point) { writePoint(json, point, sweep); });
    json.objects("kernels", sweep.kernels, [&](const Sweep::Kernel& kernel) {
      json.field("name", kernel.name);
      json.field("short_name", shortName(kernel.name));
      writePointOrNull(json, "knee", kernel.knee, sweep);
    });
    writePointOrNull(json, "knee", sweep.knee, sweep);
    if (!sweep.target) return;
    json.field("target_ns", *sweep.target);
    writePointOrNull(json, "smallest", sweep.smallest, sweep);
    writePointOrNull(json, "recommended", sweep.recommended, sweep);
  });
}

}  // namespace gpurr::reports
