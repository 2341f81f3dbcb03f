#include "reports/splits.h"

#include <cmath>

#include "analysis/sweep/split_choice.h"
#include "reports/deployment.h"
#include "support/json_writer.h"

namespace gpurr::reports {
namespace {

using Split = SplitSearch::Split;

void writeSplit(JsonWriter& json, const Split& split, const SplitSearch& search) {
  json.objects("shares", split.shares, [&](const SplitSearch::Share& share) {
    json.field("partition", share.partition);
    json.field("sm_count", share.sms);
    if (split.obstacle) return;
    json.field("time_ns", share.time);
    json.field("slowdown", share.slowdown);
    json.field("per_second", share.passesPerSecond());
    if (share.expectedError > 0) json.field("expected_error", std::round(share.expectedError * 1e3) / 1e3);
    if (search.targets[&share - split.shares.data()]) json.field("judged_ns", share.judged);
  });
  json.field("measured", split.isMeasured);
  if (split.obstacle) json.field("cannot_run", *split.obstacle);
  if (split.favoured) json.field("high_priority", *split.favoured);
  if (!search.hasTargets()) return;
  json.field("meets_targets", meetsTargets(split, search));
  json.field("meets_targets_with_error", meetsTargetsSafely(split, search));
}

void writeTargets(JsonWriter& json, const SplitSearch& search) {
  if (search.targets[0]) json.field("target_ns", search.targets[0]->time);
  json.objects("targets", search.targets, [&](const std::optional<Target>& target) {
    json.field("time_ns", target ? std::optional(target->time) : std::nullopt);
    json.field("percentile", target ? target->percentile : std::nullopt);
  });
}

}  // namespace

void writeSplitsAsJson(Sink& out, const api::FoundSplit& found) {
  const SplitSearch& search = found.search;
  writeJsonObject(out, [&](JsonWriter& json) {
    const auto writeOne = [&](const Split& split) { writeSplit(json, split, search); };
    json.field("traces", std::array{found.traces[0].name, found.traces[1].name});
    json.field("backend", nameOf(search.runs.front().origin));
    json.field("interrupted", search.wasInterrupted);
    json.field("alone_ns", search.alone);
    writeTargets(json, search);
    json.object("unsplit", [&] { writeOne(search.shared); });
    json.objects("priorities_alone", search.prioritised, writeOne);
    json.objects("splits", search.splits, writeOne);
    for (const auto& [name, index] : {std::pair("best", search.best), std::pair("recommended", search.recommended)}) {
      if (index) json.object(name, [&, chosen = *index] { writeOne(search.splits[chosen]); });
      if (!index) json.field(name, std::nullopt);
    }
    if (search.isConfirmed) json.field("predicted_best", search.predictedBest);
    if (!search.best) return;
    const Deployment deployment = deploymentOf(found, out.spelling());
    json.object("deployment", [&] {
      json.field("run", deployment.runCommands);
      json.field("mask_calls", deployment.maskCalls);
      json.field("green_context_sms", deployment.greenContextSms);
    });
  });
}

}  // namespace gpurr::reports
