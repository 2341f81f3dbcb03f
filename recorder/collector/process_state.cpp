#include "recorder/collector/process_state.h"

namespace gpurr::inline recorder {
namespace {

Function functionOf(const message::FunctionSeen& seen) {
  Function function{.name = std::string(seen.name),
                    .parameters = {seen.parameters.begin(), seen.parameters.end()},
                    .cacheConfig = seen.cacheConfig};
  for (const auto& [id, value] : seen.attributes) function.attributes[id] = value;
  return function;
}

Stream streamOf(const message::StreamSeen& seen) {
  if (seen.isLegacy) return {Stream::Kind::legacy, seen.priority};
  return {seen.isBlocking ? Stream::Kind::blocking : Stream::Kind::nonBlocking, seen.priority, 0, seen.smCount};
}

}  // namespace

void ProcessState::update(const message::Any& any) {
  std::visit(Overloaded{
                 [&](const message::Piece& piece) {
                   if (piece.use != message::Piece::Use::image) return;
                   Bytes& image = imagesArriving[piece.transfer];
                   image.insert(image.end(), piece.bytes.begin(), piece.bytes.end());
                 },
                 [&](const message::ModuleLoaded& loaded) {
                   modules[loaded.module] = {
                       std::make_shared<const Bytes>(std::move(imagesArriving[loaded.image])),
                       {{}, std::string(loaded.file), loaded.registeredKernels, loaded.registeredVariables}};
                   imagesArriving.erase(loaded.image);
                 },
                 [&](const message::ModuleUnloaded& unloaded) {
                   modules.erase(unloaded.module);
                   std::erase_if(functions, [&](const auto& entry) { return entry.second.module == unloaded.module; });
                 },
                 [&](const message::FunctionSeen& seen) { functions[seen.function] = {seen.module, functionOf(seen)}; },
                 [&](const message::StreamSeen& seen) { streams[seen.stream] = streamOf(seen); },
                 [&](const message::RangeBegan& began) {
                   const auto thread =
                       began.thread != message::kEveryThread ? std::optional(began.thread) : std::nullopt;
                   openRanges[began.range] = {
                       std::string(began.name), std::string(began.domain), thread, {}, {}, {began.time}};
                 },
                 [&](const message::RangeEnded& ended) { openRanges.erase(ended.range); },
                 [&](const message::LimitSet& limit) { limits[limit.id] = limit.value; },
                 [&](const message::Lost& lost) {
                   if (lost.harm == message::Lost::Harm::state) ++lastingLosses[std::string(lost.what)];
                 },
                 [](const auto& /*other*/) {},
             },
             any);
}

}  // namespace gpurr::inline recorder
