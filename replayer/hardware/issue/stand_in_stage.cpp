#include "replayer/hardware/issue/stand_in_stage.h"

#include <algorithm>

namespace gpurr::inline replayer {
namespace {

using Move = StandInScript::Move;

size_t buffersOf(const StandIn& standIn) { return standIn.exchange.inputs.size() + standIn.exchange.outputs.size(); }

}  // namespace

StandInStage::StandInStage(const Driver& driver, const Plan& plan, LoadedTrace& loaded)
    : driver_(driver), plan_(plan), loaded_(loaded) {
  uint64_t bytes = 0;
  for (const auto& [id, standIn] : plan.trace.standIns)
    scriptOffsets_[id] = std::exchange(bytes, bytes + sizeof(StandInScript) + buffersOf(standIn) * sizeof(Move));
  if (bytes == 0) return;
  stream_ = createStream(driver);
  scripts_ = allocateDevice(driver, bytes);
}

std::optional<DeviceAddress> StandInStage::scriptOf(OperationId operation) const {
  const auto offset = scriptOffsets_.find(operation);
  return offset != scriptOffsets_.end() ? std::optional(scripts_.get() + offset->second) : std::nullopt;
}

void StandInStage::prepare(const Batch& batch) {
  std::vector<const StandIn*> standIns;
  uint64_t bytes = 0;
  for (const Step& step : batch.steps) {
    const auto found = plan_.trace.standIns.find(step.operation);
    if (found == plan_.trace.standIns.end()) continue;
    const StandIn& standIn = *standIns.emplace_back(&found->second);
    bytes += standIn.input.size + standIn.output.size + 2 * kMoveAlignment * buffersOf(standIn);
  }
  if (std::ranges::all_of(standIns, [&](const StandIn* one) { return inputs_.contains(one->operation); })) return;

  inputs_.clear();
  if (bytes > roomBytes_) {
    room_ = {};
    roomBytes_ = 0;
    room_ = allocateDevice(driver_, bytes);
    roomBytes_ = bytes;
  }
  DeviceAddress free = room_.get();
  for (const StandIn* standIn : standIns) {
    try {
      free = stage(*standIn, free);
    } catch (const Error& error) {
      throw error.within(describeWork(plan_.trace, standIn->operation));
    }
  }
}

// Returns where the free room starts afterwards.
DeviceAddress StandInStage::stage(const StandIn& standIn, DeviceAddress free) {
  const auto placeFor = [&](DeviceAddress programs, uint64_t size) {
    const DeviceAddress place = alignedLike(programs, free);
    free = place + size;
    return place;
  };
  std::vector<Move> moves;
  std::vector<AddressRange> inputs;
  for (const auto& [range, peer] : standIn.exchange.inputs) {
    const DeviceAddress from = loaded_.issuer.locate(range);
    moves.push_back({placeFor(from, range.size), from, range.size, from});
    inputs.push_back({moves.back().to, range.size});
  }
  loaded_.progress.pause();
  Bytes outputs = plan_.trace.blobs->read(standIn.output);
  MutableBytes rest = outputs;
  for (const auto& [range, peer] : standIn.exchange.outputs) {
    const DeviceAddress to = loaded_.issuer.locate(range);
    moves.push_back({to, placeFor(to, range.size), range.size, to});
    loaded_.code.toReplay(rest.first(range.size));
    copy(moves.back().from, addressOf(rest.data()), range.size);
    rest = rest.subspan(range.size);
  }

  const auto hold = plan_.holds.find(standIn.operation);
  const StandInScript script{hold != plan_.holds.end() ? std::min(hold->second, kLongestHold) : Nanoseconds(),
                             moves.size()};
  const DeviceAddress start = scriptOf(standIn.operation).value();
  copy(start, addressOf(&script), sizeof script);
  if (!moves.empty()) copy(start + sizeof script, addressOf(moves.data()), moves.size() * sizeof(Move));
  inputs_[standIn.operation] = std::move(inputs);
  return free;
}

Bytes StandInStage::inputsOf(OperationId operation) const {
  Bytes bytes(plan_.trace.standIns.at(operation).input.size);
  MutableBytes rest = bytes;
  for (const AddressRange& input : inputs_.at(operation)) {
    copy(addressOf(rest.data()), input.start, input.size);
    loaded_.code.toRecording(rest.first(input.size));
    rest = rest.subspan(input.size);
  }
  return bytes;
}

void StandInStage::copy(DeviceAddress to, DeviceAddress from, uint64_t size) const {
  loaded_.progress.setUp();
  driver_.memcpyAsync(number(to), number(from), size, stream_.get());
  driver_.streamSynchronize(stream_.get());
  loaded_.progress.pause();
}

}  // namespace gpurr::inline replayer
