#include "recorder/preload/window/host_side.h"

namespace gpurr::inline recorder {
namespace {

[[gnu::noinline]] void followUnseenStores(ByteView pointers, Process& process, Window& window, CUstream stream) {
  for (const LiveAllocation& allocation : process.memory.writtenFromOutsideIn(pointers))
    window.unseenStores().beforeWork(allocation, pointers, stream);
}

}  // namespace

void HostSide::take() const {
  const Nanoseconds completed = hostNow();
  using Use = message::Piece::Use;
  if (outbox.settings().withData) {
    outbox.sendPieces(transfer, copy.isUpload() ? Use::store : Use::digest, copy.isUpload() ? copy.from : copy.to,
                      copy.extent);
  }
  outbox.send(message::HostBytesTaken{transfer, completed});
}

void HostSide::takeInStreamOrder(const Driver& driver, CUstream stream) const {
  callInStreamOrder(driver, stream, [*this] { take(); });
}

void callInStreamOrder(const Driver& driver, CUstream stream, std::function<void()> action) {
  using Action = std::function<void()>;
  auto pending = std::make_unique<Action>(std::move(action));
  const CUhostFn callback = [](void* data) {
    try {
      (*std::unique_ptr<Action>(static_cast<Action*>(data)))();
    } catch (const std::exception&) {
      return;  // the collector counts a copy without its bytes
    }
  };
  driver.launchHostFunc(stream, callback, pending.get());
  std::ignore = pending.release();
}

void prepareFor(const DescribedLaunch& launch, Process& process, Window& window, CUstream stream) {
  if (!window.withData()) return;
  window.saveGlobalsOf(launch.function());
  if (process.memory.hasHadAnyWrittenFromOutside()) followUnseenStores(launch.arguments(), process, window, stream);
}

void prepareToRead(const AddressRange& source, Process& process, Window& window, CUstream stream) {
  if (!window.withData() || !process.memory.hasHadAnyWrittenFromOutside()) return;
  // An upload from pinned memory brings its own bytes.
  const std::optional<LiveAllocation> allocation = process.memory.containing(source.start);
  if (allocation && allocation->isWrittenFromOutside() && allocation->kind != message::MemoryKind::pinned)
    window.unseenStores().beforeWork(*allocation, std::as_bytes(std::span(&source.start, 1)), stream);
}

}  // namespace gpurr::inline recorder
