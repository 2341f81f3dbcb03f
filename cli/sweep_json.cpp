#include "cli/json.h"
#include "cli/sweep_report.h"
#include "gpu/kernel_name.h"

namespace gpurr::cli {
namespace {

Json jsonOf(const Sweep::Point& point, const Sweep& sweep) {
  Json json = {{"partition", point.partition}, {"sm_count", point.sms}};
  if (point.obstacle) {
    json["cannot_run"] = *point.obstacle;
    return json;
  }
  json["time_ns"] = point.time.count();
  json["p99_ns"] = point.tail.p99.count();
  json["max_ns"] = point.tail.largest.count();
  json["slowdown"] = ratioOf(point.time, sweep.points.back().time);
  Json& kernels = json["kernel_ns"] = Json::array();
  for (const Nanoseconds time : point.kernels) kernels.push_back(time.count());
  return json;
}

Json jsonOf(const SplitSearch::Split& split) {
  Json json;
  for (const SplitSearch::Share& share : split.shares) {
    Json& one = json["shares"].emplace_back(Json{{"partition", share.partition}, {"sm_count", share.sms}});
    if (split.obstacle) continue;
    one["time_ns"] = share.time.count();
    one["slowdown"] = share.slowdown;
  }
  if (split.obstacle) json["cannot_run"] = *split.obstacle;
  return json;
}

}  // namespace

void printSweepAsJson(const Trace& trace, const Scope& scope, const Sweep& sweep) {
  const auto pointAt = [&](std::optional<size_t> index) {
    return index ? jsonOf(sweep.points[*index], sweep) : Json();
  };
  Json json = {{"trace", trace.name},        {"backend", nameOf(sweep.runs.front().info.origin)},
               {"timed", scope.name},        {"occurrences", scope.occurrences.size()},
               {"points", Json::array()},    {"kernels", Json::array()},
               {"knee", pointAt(sweep.knee)}};
  for (const Sweep::Point& point : sweep.points) json["points"].push_back(jsonOf(point, sweep));
  for (const auto& [name, knee] : sweep.kernels) {
    json["kernels"].push_back({{"name", name}, {"short_name", shortName(name)}, {"knee", pointAt(knee)}});
  }
  if (sweep.target) {
    json["target_ns"] = sweep.target->count();
    json["smallest"] = pointAt(sweep.smallest);
  }
  printJson(json);
}

void printSplitsAsJson(const Trace& first, const Trace& second, const SplitSearch& search) {
  Json json = {{"traces", Json::array({first.name, second.name})},
               {"backend", nameOf(search.runs.front().origin)},
               {"alone_ns", {search.alone[0].count(), search.alone[1].count()}},
               {"unsplit", jsonOf(search.shared)},
               {"splits", Json::array()},
               {"best", search.best ? jsonOf(search.splits[*search.best]) : Json()}};
  for (const SplitSearch::Split& split : search.splits) json["splits"].push_back(jsonOf(split));
  if (search.target) json["target_ns"] = search.target->count();
  printJson(json);
}

}  // namespace gpurr::cli
