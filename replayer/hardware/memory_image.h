// Gives allocations the bytes that they started with, and hashes what they hold.
#pragma once

#include "replayer/hardware/loaded_code.h"
#include "replayer/hardware/supervisor.h"

namespace gpurr {

// Every method needs an idle GPU and leaves one.
class MemoryImage {
 public:
  MemoryImage(const Driver& driver, const Trace& trace, LoadedCode& code, Progress& progress);

  void restoreWindowStart();
  void initialise(AllocationId id);
  Content digest(AllocationId id);
  // Of every allocation that has been initialised since the last restore.
  std::vector<Content> digestInitialised();

 private:
  DeviceAddress addressNow(const Allocation& allocation) const;
  void upload(const Content& content, DeviceAddress to);
  void clear(const AddressRange& range);
  void copy(DeviceAddress to, DeviceAddress from, uint64_t size);

  const Driver& driver_;
  const Trace& trace_;
  LoadedCode& code_;
  Progress& progress_;
  Owned<CUstream> stream_;
  Owned<MutableBytes> bounce_;
  // A second copy on the GPU makes restoring a matter of milliseconds. Without room for it, the file is read again.
  Owned<DeviceAddress> spare_;
  std::map<AllocationId, DeviceAddress> spareCopies_;
  std::vector<AllocationId> initialised_;
};

}  // namespace gpurr
