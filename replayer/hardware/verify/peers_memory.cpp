#include "replayer/hardware/verify/peers_memory.h"

#include <algorithm>
#include <set>

#include "replayer/hardware/verify/samples.h"

namespace gpurr::inline replayer {

template <class Visit>
void PeersMemory::forEachOverlapping(const AddressRange& range, const Visit& visit) const {
  const auto startOf = [&](AllocationId id) { return trace_[id].range.start; };
  for (size_t after = std::ranges::lower_bound(byStart_, range.end(), {}, startOf) - byStart_.begin();
       after > 0 && furthestEnd_[after - 1] > range.start; --after) {
    if (trace_[byStart_[after - 1]].range.end() > range.start) visit(byStart_[after - 1]);
  }
}

template <class Visit>
void PeersMemory::forEachPointedTo(ByteView bytes, const Visit& visit) const {
  for (size_t at = 0; at + sizeof(DeviceAddress) <= bytes.size(); at += sizeof(DeviceAddress)) {
    const auto word = loadUnaligned<DeviceAddress>(&bytes[at]);
    if (number(word) != 0 && word < furthestEnd_.back()) forEachOverlapping({word, 1}, visit);
  }
}

PeersMemory::PeersMemory(const Trace& trace) : trace_(trace) {
  if (trace.standIns.empty() || trace.allocations.empty()) return;
  for (uint32_t id = 0; id < trace.allocations.size(); ++id) byStart_.push_back(AllocationId{id});
  std::ranges::sort(byStart_, {}, [&](AllocationId id) { return trace[id].range.start; });
  for (const AllocationId id : byStart_)
    furthestEnd_.push_back(
        std::max(trace[id].range.end(), furthestEnd_.empty() ? DeviceAddress() : furthestEnd_.back()));
  uses_.resize(byStart_.size());
  isSetUp_.resize(byStart_.size());
  trace.forEachOperation([this](OperationId id, const Operation& operation) { note(id, operation); });

  std::vector<AllocationId> unread;
  const auto reach = [&](AllocationId id) {
    if (uses_[number(id)] != Use::unknown) return;
    uses_[number(id)] = Use::peers;
    unread.push_back(id);
  };
  // Tables of pointers are small, and buffers of data need not be read through.
  const auto follow = [&](const Content& content) {
    if (content.size > 0 && !content.pieces.front().isOfZeros()) forEachPointedTo(readPiece(trace, content, 0), reach);
  };
  std::set<AllocationId> guessed;  // to be buffers, for want of a rule, though they may be the protocol's own
  for (const auto& [id, standIn] : trace.standIns) {
    forEachPointedTo(trace[id].as<Launch>()->arguments, [&](AllocationId allocation) {
      reach(allocation);
      if (standIn.exchange.communicator.size == 0 && guessed.insert(allocation).second) unread.push_back(allocation);
    });
  }
  while (!unread.empty()) {
    const AllocationId id = unread.back();
    unread.pop_back();
    if (const std::optional<Content>& initial = trace[id].initial) follow(*initial);
    for (auto [upload, end] = uploads_.equal_range(id); upload != end; ++upload) follow(*upload->second);
  }
}

void PeersMemory::note(OperationId id, const Operation& operation) {
  const auto markOrdinary = [&](AllocationId allocation) { uses_[number(allocation)] = Use::ordinary; };
  if (const auto standIn = trace_.standIns.find(id); standIn != trace_.standIns.end()) {
    for (const Exchange::Buffer& input : standIn->second.exchange.inputs) forEachOverlapping(input.range, markOrdinary);
    for (const Exchange::Buffer& out : standIn->second.exchange.outputs) forEachOverlapping(out.range, markOrdinary);
  } else if (const auto* launch = operation.as<Launch>()) {
    forEachPointedTo(launch->arguments, markOrdinary);
  } else if (const auto* fill = operation.as<Fill>()) {
    forEachOverlapping({fill->to.address, 1}, [&](AllocationId target) { isSetUp_[number(target)] = true; });
  } else if (const auto* copy = operation.as<Copy>(); copy != nullptr && !copy->to.onHost()) {
    forEachOverlapping({copy->to.address, 1}, [&](AllocationId target) {
      isSetUp_[number(target)] = true;
      if (copy->isUpload()) uploads_.emplace(target, &trace_.hostBytes.at(id));
    });
  }
}

}  // namespace gpurr::inline replayer
