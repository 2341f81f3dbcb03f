#include "reports/diverge.h"

#include "gpu/kernel_name.h"
#include "support/json_writer.h"

namespace gpurr::reports {
namespace {

void writeFields(JsonWriter& json, const Divergence::Site& site) {
  json.field("launch", site.launch);
  json.field("kernel", site.kernel);
  json.field("short_name", shortName(site.kernel));
}

void writeSide(JsonWriter& json, std::string_view name, const std::optional<Divergence::Site>& site) {
  if (!site) return json.field(name, std::nullopt);
  json.object(name, [&] { writeFields(json, *site); });
}

void writeFirst(JsonWriter& json, const std::optional<Divergence::First>& first) {
  if (!first) return json.field("first", std::nullopt);
  json.object("first", [&] {
    writeFields(json, first->site());
    json.field("cause", nameOf(first->cause));
    json.field("detail", first->detail);
    writeSide(json, "base", first->before);
    writeSide(json, "new", first->after);
  });
}

}  // namespace

void writeJson(Sink& out, const Divergence& divergence) {
  writeJsonObject(out, [&](JsonWriter& json) {
    json.field("verdict", divergence.verdict());
    writeFirst(json, divergence.first);
    json.field("agreeing_launches", divergence.agreeing);
    json.objects("kernels", divergence.unsteady, [&](const Divergence::Unsteady& kernel) {
      writeFields(json, kernel.first);
      json.field("depends_on", kernel.dependsOnPartition ? "partition" : "run");
      json.field("launches", kernel.launches);
    });
    json.field("doubts", divergence.doubts);
  });
}

}  // namespace gpurr::reports
