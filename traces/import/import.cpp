#include "traces/import/import.h"

#include "support/error.h"
#include "support/json_reader.h"
#include "support/options.h"
#include "traces/import/profile_trace.h"
#include "traces/import/scenario.h"

namespace gpurr::inline traces {
namespace {

Imported importEitherKind(const File& file, const ImportOptions& options) {
  Scenario scenario;
  ProfileEvents events;
  const auto addEvent = [&](const JsonValue& event) { events.add(event); };
  const JsonValue root = readJson(file, {{"launches", [&](const JsonValue& launch) { scenario.add(launch); }},
                                         {"traceEvents", addEvent},
                                         {"", addEvent}});
  if (root.kind == JsonValue::Kind::array || root.find("traceEvents") != nullptr) {
    return traceOfProfile(std::move(events), root, options);
  }
  if (root.find("launches") == nullptr && root.find("device") == nullptr) {
    throw badInput("it has neither 'launches', as a scenario does, nor 'traceEvents', as a PyTorch profile does");
  }
  if (options.gpu)
    throw badInput(phrase("{} chooses among the GPUs of a profile, and this is a scenario", Option::gpu));
  return std::move(scenario).finish(root, file.name(), options.device);
}

}  // namespace

Imported importTrace(const File& file, const ImportOptions& options) {
  try {
    Imported imported = importEitherKind(file, options);
    imported.trace.name = file.name();
    imported.trace.origin = {.kind = Origin::Kind::imported, .command = {file.name()}};
    return imported;
  } catch (const Error& error) {
    throw error.within(file.name());
  }
}

}  // namespace gpurr::inline traces
