// NCCL's communicators in this process. Its kernels know only their rank and size; the rest comes from its profiler
// interface, where the recorder has that.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "recorder/preload/peers/nccl_work.h"
#include "recorder/preload/state/outbox.h"

namespace gpurr::inline recorder {

class KnownCommunicator : Immovable {
 public:
  KnownCommunicator(const Communicator& identity, bool announcesCalls)
      : identity_(identity), announcesCalls_(announcesCalls) {}

  const Communicator& identity() const { return identity_; }
  Serial madeAt() const { return madeAt_; }

  void noteCall(const NcclCall& call, uint64_t count, bool isCaptured);
  // The call that NCCL's kernels would give this count, unless there were none or several.
  std::optional<NcclCall> callWith(uint64_t count) const;

  // These give a collective's number, which is the same in every rank.
  uint64_t numberLaunch() { return announcesCalls_ ? collectives_.load() : ++collectives_; }
  uint64_t numberGraphNode() { return ++collectives_; }

 private:
  Communicator identity_;
  bool announcesCalls_;
  Serial madeAt_ = nextSerial();
  std::atomic<uint64_t> collectives_ = 0;
  mutable std::mutex mutex_;
  std::map<uint64_t, std::optional<NcclCall>> callsByCount_;
};

class Communicators {
 public:
  // NCCL says so just before it allocates the communicator's state on the GPU.
  KnownCommunicator& announce(const Communicator& identity, bool announcesCalls);

  // The one whose state lies at this address, in this allocation. `read` gives its rank and size the first time.
  KnownCommunicator& at(DeviceAddress state, Serial allocation, const std::function<Communicator()>& read);

 private:
  std::mutex mutex_;
  std::deque<KnownCommunicator> all_;
  std::map<std::pair<DeviceAddress, Serial>, KnownCommunicator*> byState_;
};

}  // namespace gpurr::inline recorder
