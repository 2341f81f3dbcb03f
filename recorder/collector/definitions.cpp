#include "recorder/collector/definitions.h"

namespace gpurr::inline recorder {

std::optional<ModuleId> Definitions::module(Serial serial) {
  if (const auto known = modules_.find(serial); known != modules_.end()) return known->second;
  const auto loaded = process_.modules.find(serial);
  if (loaded == process_.modules.end()) return std::nullopt;

  Module module = loaded->second.described;
  if (withData_) {
    writer_.store(module.image, *loaded->second.image, TraceWriter::Material::code);
  } else {
    module.image = digestOf(*loaded->second.image);
  }
  writer_.add(module);
  return modules_.emplace(serial, static_cast<ModuleId>(modules_.size())).first->second;
}

FunctionId Definitions::function(Serial serial) {
  if (const auto known = functions_.find(serial); known != functions_.end()) return known->second;
  const ProcessState::SeenFunction& seen = process_.functions.at(serial);
  Function function = seen.function;
  function.module = module(seen.module);
  const auto [entry, isNew] = distinctFunctions_.emplace(function, static_cast<FunctionId>(distinctFunctions_.size()));
  if (isNew) writer_.add(function);
  if (isNew && !function.module && !function.waitsForPeers()) withoutCode_.push_back(function.name);
  return functions_[serial] = entry->second;
}

StreamId Definitions::stream(Serial serial) {
  const auto [entry, isNew] = streams_.try_emplace(serial, static_cast<StreamId>(streams_.size()));
  if (isNew) writer_.add(process_.streams.at(serial));
  return entry->second;
}

uint32_t Definitions::graph(Serial serial) { return graphs_.try_emplace(serial, graphs_.size()).first->second; }

EventId Definitions::event(uint64_t handle) {
  return events_.try_emplace(handle, static_cast<EventId>(events_.size())).first->second;
}

}  // namespace gpurr::inline recorder
