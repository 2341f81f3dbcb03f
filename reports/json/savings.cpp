#include "reports/savings.h"

namespace gpurr::reports {

void writeFields(JsonWriter& json, std::span<const Saving> savings) {
  for (const bool isStall : {true, false}) {
    json.array(isStall ? "stalls" : "background_copies", [&] {
      for (const Saving& saving : savings) {
        if (saving.isStall() != isStall) continue;
        json.object([&] {
          if (isStall) json.field("when", std::array{"", "start", "end", "snapshot", "within"}.at(number(saving.when)));
          json.field("length_ns", saving.length);
          json.field("copied_bytes", saving.bytes);
        });
      }
    });
  }
}

void writeJson(Sink& out, const std::vector<WrittenTrace>& traces) {
  writeJsonObject(out, [&](JsonWriter& json) {
    json.objects("traces", traces, [&](const WrittenTrace& trace) {
      json.field("path", trace.path);
      json.field("bytes", trace.bytes);
      json.field("launches", trace.launches);
      json.field("complete", trace.missing.empty());
      json.field("missing", trace.missing);
      writeFields(json, trace.savings);
    });
  });
}

}  // namespace gpurr::reports
