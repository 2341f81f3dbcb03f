// Knows which kernels talk to other GPUs, and finds what one of their launches will exchange.
#pragma once

#include "gpu/stand_in_rule.h"
#include "recorder/preload/peers/communicators.h"
#include "recorder/preload/state/described_launch.h"
#include "recorder/preload/state/memory_registry.h"

namespace gpurr::inline recorder {

class PeerKernels : Immovable {
 public:
  PeerKernels(const Driver& driver, const RecordingSettings& settings, const MemoryRegistry& memory);

  bool includes(const std::string& symbol) const;
  Communicators& communicators() { return communicators_; }

  // These need the launch's context to be current, and throw with the reason if they cannot tell.
  Exchange exchangeOf(const DescribedLaunch& launch);
  // Null unless it is a collective of NCCL's.
  KnownCommunicator* collectiveIn(const DescribedLaunch& launch);

 private:
  KnownCommunicator& communicatorOf(const DescribedLaunch& launch);
  Exchange byArguments(const DescribedLaunch& launch, const StandInRule::Arguments& positions) const;
  Exchange byPointers(const DescribedLaunch& launch) const;
  bool isAllocated(const AddressRange& range) const;
  void read(DeviceAddress address, MutableBytes bytes) const;

  const Driver& driver_;
  const MemoryRegistry& memory_;
  std::vector<StandInRule> rules_;
  Communicators communicators_;
};

}  // namespace gpurr::inline recorder
