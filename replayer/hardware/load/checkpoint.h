// A copy of some of the GPU's memory, kept on the GPU.
#pragma once

#include "driver/context.h"

namespace gpurr::inline replayer {

class Checkpoint {
 public:
  Checkpoint(const Driver& driver, std::vector<AddressRange> ranges)
      : driver_(driver), ranges_(std::move(ranges)), stream_(createStream(driver)) {
    uint64_t total = kAlignment;
    for (const AddressRange& range : ranges_) total += roundUp(range.size, kAlignment);
    copy_ = allocateDevice(driver, total);
  }

  void save() const { copyAll(/*isBack=*/false); }
  void restore() const { copyAll(/*isBack=*/true); }

 private:
  static constexpr uint64_t kAlignment = 256;

  void copyAll(bool isBack) const {
    uint64_t kept = number(copy_.get());
    for (const auto& [start, size] : ranges_) {
      driver_.memcpyAsync(isBack ? number(start) : kept, isBack ? kept : number(start), size, stream_.get());
      kept += roundUp(size, kAlignment);
    }
    driver_.streamSynchronize(stream_.get());
  }

  const Driver& driver_;
  std::vector<AddressRange> ranges_;
  Owned<CUstream> stream_;
  Owned<DeviceAddress> copy_;
};

}  // namespace gpurr::inline replayer
