// An exchange whose buffers are copied aside on the GPU, just before its launch and just after it.
#pragma once

#include "driver/stand_in_kernels.h"
#include "gpu/exchange.h"
#include "recorder/preload/state/outbox.h"

namespace gpurr::inline recorder {

// One launch of the kernel that copies.
struct KeepLaunch {
  DeviceAddress to{};
  DeviceAddress from{};
  uint64_t bytes = 0;
  DeviceAddress times{};

  // For the current context. The result points into this object and into `pointers`.
  CUDA_KERNEL_NODE_PARAMS parameters(const Driver& driver, std::array<void*, 4>& pointers);
  void launch(const Driver& driver, CUstream stream);
};

// Its place in memory starts with two times, and the buffers follow. Without bytes, only the times are kept.
class KeptExchange {
 public:
  KeptExchange(Exchange exchange, bool withBytes);

  const Exchange& exchange() const { return exchange_; }
  void setSequence(uint64_t sequence) { exchange_.sequence = sequence; }
  bool hasBytes() const { return withBytes_; }
  uint64_t size() const { return size_; }

  // To be run one after another. `place` is aligned.
  std::vector<KeepLaunch> before(DeviceAddress place) const { return launches(place, false); }
  std::vector<KeepLaunch> after(DeviceAddress place) const { return launches(place, true); }

  // `read` gives up to a piece of the place, by its offset.
  using Reader = std::function<ByteView(uint64_t offset, uint64_t size)>;
  void send(const Outbox& outbox, Serial serial, const Reader& read) const;
  // Where no kernel runs, and so there is nothing to read.
  void sendShape(const Outbox& outbox, Serial serial) const { outbox.send(described(serial)); }

 private:
  struct Times {
    KeptTimes before, after, unused;
  };

  std::vector<KeepLaunch> launches(DeviceAddress place, bool areOutputs) const;
  message::Exchanged described(Serial serial) const;
  Serial sendBytes(const Outbox& outbox, bool areOutputs, const Reader& read) const;

  Exchange exchange_;
  bool withBytes_;
  std::array<std::vector<std::pair<uint64_t, AddressRange>>, 2> placed_;  // inputs and outputs, with their offsets
  uint64_t size_ = sizeof(Times);
};

}  // namespace gpurr::inline recorder
