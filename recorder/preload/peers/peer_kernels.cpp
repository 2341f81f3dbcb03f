#include "recorder/preload/peers/peer_kernels.h"

#include <algorithm>

#include "recorder/preload/peers/nccl_work.h"
#include "recorder/preload/state/process.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::inline recorder {
namespace {

// Of a kernel whose buffers are only guessed from its pointers.
constexpr uint64_t kMostGuessedBytes = 256 * kMiB;

uint64_t argumentAt(const DescribedLaunch& launch, uint32_t position) {
  const std::vector<Parameter>& parameters = launch.function().parameters;
  if (position >= parameters.size() || parameters[position].size > sizeof(uint64_t) ||
      parameters[position].offset + parameters[position].size > launch.arguments().size())
    throw unavailable("it has no argument {} that is a number or a pointer", position);
  uint64_t value = 0;
  std::memcpy(&value, &launch.arguments()[parameters[position].offset], parameters[position].size);
  return value;
}

}  // namespace

PeerKernels::PeerKernels(const Driver& driver, const RecordingSettings& settings, const MemoryRegistry& memory)
    : driver_(driver), memory_(memory) {
  for (const std::string_view line : split(settings.standIns.data(), '\n')) {
    if (!line.empty()) rules_.push_back(StandInRule::parse(line));
  }
}

bool PeerKernels::includes(const std::string& symbol) const {
  return isKnownToWaitForPeers(symbol) ||
         std::ranges::any_of(rules_, [&](const StandInRule& rule) { return rule.matches(symbol); });
}

Exchange PeerKernels::exchangeOf(const DescribedLaunch& launch) {
  const std::string& symbol = launch.function().peerSymbol;
  if (isOneSided(symbol)) throw unavailable("its peers write to this GPU outside any launch of its own");
  if (isNcclKernel(symbol)) {
    const KnownCommunicator& communicator = communicatorOf(launch);
    return readNcclWork({symbol, launch.arguments(), communicator.identity(), std::bind_front(&PeerKernels::read, this),
                         std::bind_front(&PeerKernels::isAllocated, this),
                         std::bind_front(&KnownCommunicator::callWith, &communicator)});
  }
  for (const StandInRule& rule : rules_) {
    if (rule.arguments && rule.matches(symbol)) return byArguments(launch, *rule.arguments);
  }
  if (const auto known = StandInRule::knownArgumentsOf(symbol)) return byArguments(launch, *known);
  if (symbol.find("ncclSym") != symbol.npos)
    throw unavailable("NCCL's symmetric kernels are not known; NCCL_WIN_ENABLE=0 turns them off");
  if (symbol.find("ncclKernel") != symbol.npos) throw unavailable("it is from an NCCL before 2.22");
  return byPointers(launch);
}

KnownCommunicator* PeerKernels::collectiveIn(const DescribedLaunch& launch) {
  const std::string& symbol = launch.function().peerSymbol;
  return isNcclKernel(symbol) && !isNcclSendReceive(symbol) ? &communicatorOf(launch) : nullptr;
}

KnownCommunicator& PeerKernels::communicatorOf(const DescribedLaunch& launch) {
  const DeviceAddress state = ncclStateIn(launch.arguments());
  return communicators_.at(state, memory_.containing(state).value_or(LiveAllocation()).serial, [&] {
    std::array<uint32_t, 2> rankAndSize{};
    read(state, std::as_writable_bytes(std::span(rankAndSize)));
    return Communicator{0, rankAndSize[0], rankAndSize[1]};
  });
}

Exchange PeerKernels::byArguments(const DescribedLaunch& launch, const StandInRule::Arguments& positions) const {
  const uint64_t bytes = argumentAt(launch, positions.count) * positions.elementBytes;
  DeviceAddress input{argumentAt(launch, positions.input)};
  if (positions.rank) {
    read(input + argumentAt(launch, *positions.rank) * sizeof input, std::as_writable_bytes(std::span(&input, 1)));
  }
  const DeviceAddress output{argumentAt(launch, positions.output)};
  if (bytes == 0) return {};
  if (!isAllocated({input, bytes}) || !isAllocated({output, bytes}))
    throw unavailable("by its rule, its buffers do not lie in the program's memory");
  return {.inputs = {{{input, bytes}}}, .outputs = {{{output, bytes}}}};
}

// From each pointer to the end of its allocation. Memory that others can write to is followed anyway.
Exchange PeerKernels::byPointers(const DescribedLaunch& launch) const {
  std::map<DeviceAddress, DeviceAddress> startByEnd;
  const ByteView arguments = launch.arguments();
  for (size_t at = 0; at + sizeof(DeviceAddress) <= arguments.size(); at += sizeof(DeviceAddress)) {
    const auto pointer = loadUnaligned<DeviceAddress>(&arguments[at]);
    const std::optional<LiveAllocation> allocation = memory_.containing(pointer);
    if (!allocation || allocation->isWrittenFromOutside()) continue;
    DeviceAddress& start = startByEnd.try_emplace(allocation->range.end(), pointer).first->second;
    start = std::min(start, pointer);
  }
  Exchange exchange;
  for (const auto& [end, start] : startByEnd) exchange.inputs.push_back({{start, end - start}});
  if (exchange.inputBytes() > kMostGuessedBytes)
    throw unavailable("its pointers reach over {}, so its rule must name its arguments", formatSize(kMostGuessedBytes));
  exchange.outputs = exchange.inputs;
  return exchange;
}

// A buffer may run through several mappings.
bool PeerKernels::isAllocated(const AddressRange& range) const {
  if (range.end() < range.start) return false;
  for (DeviceAddress next = range.start; next < range.end();) {
    const std::optional<LiveAllocation> allocation = memory_.containing(next);
    if (!allocation) return false;
    next = allocation->range.end();
  }
  return true;
}

void PeerKernels::read(DeviceAddress address, MutableBytes bytes) const {
  const std::optional<LiveAllocation> allocation = memory_.containing(address);
  if (!allocation || !allocation->range.contains({address, bytes.size()}))
    throw unavailable("its arguments point outside the program's memory");
  if (allocation->kind == message::MemoryKind::pinned) {
    std::memcpy(bytes.data(), hostPointer(address), bytes.size());
    return;
  }
  const OutsideCapture outside(driver_);
  const Owned<CUstream> stream = createStream(driver_);
  driver_.memcpyAsync(number(addressOf(bytes.data())), number(address), bytes.size(), stream.get());
  driver_.streamSynchronize(stream.get());
}

}  // namespace gpurr::inline recorder
