#include "reports/substitute.h"

#include "replayer/float_encoding.h"

namespace gpurr::reports {
namespace {

using Entry = api::Ranking::Entry;

void writeTime(JsonWriter& json, const std::string& prefix, const api::Ranking::Time& time, bool applies) {
  json.field(prefix + "_rank", nullUnless(applies, time.rank));
  json.field(prefix + "_ns", nullUnless(applies, time.renewed));
  json.field(prefix + "_base_ns", nullUnless(applies, time.recorded));
  json.field(prefix + "_ratio", nullUnless(applies, time.ratio()));
}

}  // namespace

void writeOutputs(JsonWriter& json, const std::optional<OutputCheck>& outputs) {
  if (!outputs) return json.field("outputs", std::nullopt);
  json.object("outputs", [&] {
    json.field("launches", outputs->launches());
    json.field("identical", outputs->identical);
    json.field("within_tolerance", outputs->close);
    json.field("within_spread", outputs->withinSpread);
    json.field("unchecked", outputs->unchecked);
    json.field("different", outputs->different);
    json.field("first_different", outputs->firstDifferent);
    json.object("largest_error", [&] {
      for (const auto& [type, error] : outputs->largestErrors) json.field(encodingOf(type).name, error);
    });
  });
}

void writeJson(Sink& out, const api::Ranking& ranking) {
  writeJsonObject(out, [&](JsonWriter& json) {
    json.objects("candidates", ranking.entries, [&](const Entry& entry) {
      const bool isCorrect = entry.status == Entry::Status::correct;
      json.field("name", entry.name);
      json.field("status", nameOf(entry.status));
      json.field("why", nullUnless(!isCorrect, entry.why));
      writeTime(json, "own", entry.own, isCorrect);
      writeTime(json, "step", entry.step, isCorrect);
      json.field("drifts", entry.drifts);
      writeOutputs(json, entry.outputs);
    });
  });
}

}  // namespace gpurr::reports
