// The bytes that pass between the host's memory and the GPU.
#pragma once

#include "recorder/preload/state/described_launch.h"
#include "recorder/preload/window/window.h"

namespace gpurr::inline recorder {

void callInStreamOrder(const Driver& driver, const Outbox& window, CUstream stream, std::function<void()> action);
// After a fault, which keeps the streams from ever getting there. Until they do, the host leaves its side alone.
void callWhatIsOverdue(const Outbox& window);

// The host's side of a copy, to be read once the copy is complete.
struct HostSide {
  Outbox outbox;
  Copy copy;
  Serial transfer = nextSerial();
  std::shared_ptr<const Bytes> setAside;  // what the copy's source points to, if that is not the program's memory

  void take() const;
  // Earlier work in the stream may still write to pinned memory, and the program may as soon as the stream moves on.
  void takeInStreamOrder(const Driver& driver, CUstream stream) const;
};

// Records what a launch could not be replayed without, before it is forwarded to `stream`: its module's globals, and
// what others have stored in memory that its arguments point into.
void prepareFor(const DescribedLaunch& launch, Process& process, Window& window, CUstream stream);
// The same for the source of a copy.
void prepareToRead(const AddressRange& source, Process& process, Window& window, CUstream stream);

}  // namespace gpurr::inline recorder
