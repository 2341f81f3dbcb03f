#include "recorder/preload/window/host_side.h"

namespace gpurr::inline recorder {
namespace {

[[gnu::noinline]] void followUnseenStores(ByteView pointers, Process& process, Window& window, CUstream stream) {
  for (const LiveAllocation& allocation : process.memory.writtenFromOutsideIn(pointers))
    window.unseenStores().beforeWork(allocation, pointers, stream);
}

// Each is made once, by whoever comes first.
class PendingCalls {
 public:
  uint64_t add(message::Addressee window, std::function<void()> action) {
    const std::scoped_lock lock(mutex_);
    byTicket_[++lastTicket_] = {window, std::move(action)};
    return lastTicket_;
  }

  void call(uint64_t ticket) noexcept {
    try {
      const std::shared_lock calling(callsUnderWay_);
      std::unique_lock lock(mutex_);
      const auto pending = byTicket_.extract(ticket);
      lock.unlock();
      if (pending) pending.mapped().second();
    } catch (const std::exception&) {
      return;  // the collector counts a copy without its bytes
    }
  }

  // Waits for those that are being made.
  std::vector<uint64_t> ticketsOf(message::Addressee window) {
    const std::scoped_lock lock(callsUnderWay_, mutex_);
    std::vector<uint64_t> tickets;
    for (const auto& [ticket, pending] : byTicket_) {
      if (pending.first == window) tickets.push_back(ticket);
    }
    return tickets;
  }

 private:
  std::shared_mutex callsUnderWay_;
  std::mutex mutex_;
  std::map<uint64_t, std::pair<message::Addressee, std::function<void()>>> byTicket_;
  uint64_t lastTicket_ = 0;
};

// Never destroyed, since the driver may call back while the program exits.
PendingCalls& pendingCalls() {
  static PendingCalls& calls = *new PendingCalls;
  return calls;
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
  callInStreamOrder(driver, outbox, stream, [*this] { take(); });
}

void callInStreamOrder(const Driver& driver, const Outbox& window, CUstream stream, std::function<void()> action) {
  const CUhostFn callback = [](void* ticket) { pendingCalls().call(number(addressOf(ticket))); };
  const uint64_t ticket = pendingCalls().add(window.addressee(), std::move(action));
  driver.launchHostFunc(stream, callback, hostPointer(DeviceAddress{ticket}));
}

void callWhatIsOverdue(const Outbox& window) {
  for (const uint64_t ticket : pendingCalls().ticketsOf(window.addressee())) pendingCalls().call(ticket);
}

void prepareFor(const DescribedLaunch& launch, Process& process, Window& window, CUstream stream) {
  if (!window.withData() || launch.function().waitsForPeers()) [[unlikely]]
    return;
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
