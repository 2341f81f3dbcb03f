#include "tests/stand_in/peers.h"

#include <filesystem>
#include <fstream>

#include "driver/stand_in_kernels.h"
#include "support/file.h"
#include "support/mapping.h"
#include "tests/programs/peer_kernels.h"
#include "tests/stand_in/arguments.h"
#include "tests/stand_in/timing.h"

namespace gpurr::virtual_device {
namespace {

using namespace gpurr::test;

struct Part {
  PeerState* state = nullptr;
  AddressRange input;
  AddressRange output;
  std::optional<uint32_t> source;  // the one rank that it receives from; otherwise it adds up all
};

Part partIn(const KernelRun& run) {
  const std::string& name = run.function->name;
  if (name == kOwnAllReduce) {
    const uint64_t bytes = argument<uint32_t>(run, 2) * sizeof(uint32_t);
    return {argument<PeerState*>(run, 3),
            {argument<DeviceAddress>(run, 0), bytes},
            {argument<DeviceAddress>(run, 1), bytes}};
  }
  if (name == kServersAllReduce) {
    const uint64_t bytes = argument<uint32_t>(run, 5) * uint64_t{16};
    const DeviceAddress input = *checked(run, argument<DeviceAddress*>(run, 0) + argument<uint32_t>(run, 4));
    return {argument<PeerState*>(run, 2), {input, bytes}, {argument<DeviceAddress>(run, 3), bytes}};
  }
  const auto nccl = argument<NcclArguments>(run, 0);
  if (name == kSendReceive) {
    const NcclArguments::PointToPoint& work = nccl.pointToPoint;
    return {nccl.state,
            {DeviceAddress{work.send}, work.sendBytes},
            {DeviceAddress{work.receive}, work.receiveBytes},
            work.receivePeer};
  }
  const uint64_t bytes = nccl.collective.countsAndChunks[0] * sizeof(uint32_t);
  return {nccl.state, {DeviceAddress{nccl.collective.send}, bytes}, {DeviceAddress{nccl.collective.receive}, bytes}};
}

void move(const KernelRun& run, DeviceAddress to, DeviceAddress from, uint64_t bytes) {
  require(number(to) % kMoveAlignment == number(from) % kMoveAlignment, CUDA_ERROR_MISALIGNED_ADDRESS);
  std::ranges::copy(run.memory.view({from, bytes}), run.memory.view({to, bytes}).begin());
}

}  // namespace

bool talksToPeers(const std::string& kernel) {
  return kernel == kAllReduce || kernel == kSendReceive || kernel == kServersAllReduce || kernel == kOwnAllReduce;
}

std::optional<Nanoseconds> talkToPeers(const KernelRun& run, const std::string& network) {
  if (network.empty()) return std::nullopt;
  const Part part = partIn(run);
  const PeerState& state = *checked(run, part.state);
  uint64_t& turn = *checked(run, state.exchangesSoFar);
  const auto fileOf = [&](uint32_t rank) { return format("{}/{}.{}", network, turn, rank); };
  if (const std::string own = fileOf(state.rank); !std::filesystem::exists(own)) {
    std::ofstream(own + ".new") << textOf(bytesOf(run.turn.start)) << textOf(run.memory.view(part.input));
    std::filesystem::rename(own + ".new", own);
  }

  std::vector<uint32_t> sums(part.output.size / sizeof(uint32_t));
  Nanoseconds lastArrival = run.turn.start;
  for (uint32_t rank = 0; rank < state.size; ++rank) {
    if (part.source.value_or(rank) != rank) continue;
    if (!std::filesystem::exists(fileOf(rank))) return std::nullopt;
    const Mapping theirs = Mapping::readOnly(File::openToRead(fileOf(rank)));
    lastArrival = std::max(lastArrival, loadUnaligned<Nanoseconds>(theirs.bytes().data()));
    for (size_t index = 0; index < sums.size(); ++index)
      sums[index] += loadUnaligned<uint32_t>(&theirs.bytes()[sizeof(Nanoseconds) + index * sizeof(uint32_t)]);
  }
  std::ranges::copy(std::as_bytes(std::span(sums)), run.memory.view(part.output).begin());
  ++turn;
  return lastArrival + Nanoseconds(kTransferNs);
}

Nanoseconds keep(const KernelRun& run) {
  move(run, argument<DeviceAddress>(run, 0), argument<DeviceAddress>(run, 1), argument<uint64_t>(run, 2));
  const Nanoseconds end = run.turn.start + kStandInLatency;
  *checked(run, argument<KeptTimes*>(run, 3)) = {static_cast<uint64_t>(run.turn.start.count()),
                                                 static_cast<uint64_t>(end.count())};
  return end;
}

Nanoseconds playScript(const KernelRun& run) {
  const StandInScript* script = checked(run, argument<StandInScript*>(run, 0));
  const auto* moves = checked(run, reinterpret_cast<const StandInScript::Move*>(script + 1), script->moves);
  for (const StandInScript::Move& one : std::span(moves, script->moves)) move(run, one.to, one.from, one.bytes);
  return script->hold;
}

}  // namespace gpurr::virtual_device
