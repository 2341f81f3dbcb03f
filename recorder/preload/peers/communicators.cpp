#include "recorder/preload/peers/communicators.h"

#include <algorithm>

namespace gpurr::inline recorder {

void KnownCommunicator::noteCall(const NcclCall& call, uint64_t count, bool isCaptured) {
  constexpr size_t kMostCounts = 4096;
  if (!isCaptured) ++collectives_;
  // The kernels move these two as bytes.
  const bool isBytewise = call.kind == Exchange::Kind::allGather || call.kind == Exchange::Kind::broadcast;
  const NcclCall asRun{call.kind, isBytewise ? 1 : call.elementBytes};
  const std::scoped_lock lock(mutex_);
  if (callsByCount_.size() == kMostCounts) callsByCount_.clear();
  std::optional<NcclCall>& known =
      callsByCount_.try_emplace(isBytewise ? count * call.elementBytes : count, asRun).first->second;
  if (known != asRun) known.reset();
}

std::optional<NcclCall> KnownCommunicator::callWith(uint64_t count) const {
  const std::scoped_lock lock(mutex_);
  const auto found = callsByCount_.find(count);
  return found != callsByCount_.end() ? found->second : std::nullopt;
}

KnownCommunicator& Communicators::announce(const Communicator& identity, bool announcesCalls) {
  const std::scoped_lock lock(mutex_);
  return all_.emplace_back(identity, announcesCalls);
}

KnownCommunicator& Communicators::at(DeviceAddress state, Serial allocation,
                                     const std::function<Communicator()>& read) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = byState_.find({state, allocation}); known != byState_.end()) return *known->second;
  const Communicator seen = read();
  const auto announced = std::find_if(all_.rbegin(), all_.rend(), [&](const KnownCommunicator& one) {
    return one.madeAt() < allocation && one.identity().id != 0 && one.identity().rank == seen.rank &&
           one.identity().size == seen.size;
  });
  KnownCommunicator* found = announced != all_.rend() ? &*announced : &all_.emplace_back(seen, false);
  return *(byState_[{state, allocation}] = found);
}

}  // namespace gpurr::inline recorder
