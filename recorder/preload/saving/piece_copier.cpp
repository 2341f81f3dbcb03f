#include "recorder/preload/saving/piece_copier.h"

#include <thread>

#include "recorder/preload/window/stall.h"

namespace gpurr::inline recorder {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t kCellsPinnedAtOnce = PieceCopier::kMostCopies;
static_assert(Transit::kCells % kCellsPinnedAtOnce == 0);
// No GPU is much faster, so asking whether it is done any sooner would only get in the program's way.
constexpr uint64_t kSummedBytesPerNanosecond = 5000;
// The program's own copies may have to wait behind those that are under way.
constexpr Nanoseconds kLongestBacklog = 2ms;
constexpr Nanoseconds kSuspiciousBacklog = 20ms;

}  // namespace

PieceCopier::PieceCopier(Process& process)
    : process_(process),
      driver_(process.driver),
      stream_(createStream(driver_)),
      sumsOnGpu_(allocateDevice(driver_, kMostChecksums * sizeof(uint64_t))),
      sums_(allocatePinned<uint64_t>(driver_, kMostChecksums)),
      ranges_(allocatePinned<AddressRange>(driver_, kMostChecksums)),
      kernels_(driver_, BuiltinKernels::Route::graphs),
      transit_(process.outbox.ask(message::TransitWanted{transitSerial_})),
      arrivals_(registerHostMemory(driver_, transit_.arrivals())),
      reader_(process.memory.addReader(std::bind_front(&PieceCopier::awaitCopies, this))) {}

PieceCopier::~PieceCopier() {
  awaitCopies(std::nullopt);
  for (const Unconfirmed& cell : unconfirmed_) dropped_.push_back(cell.label.piece);
  process_.outbox.send(message::TransitClosed{transitSerial_});
  dropAll();
}

bool PieceCopier::pinMore() {
  const uint64_t position = pinned_.size() * kCellsPinnedAtOnce;
  if (position == Transit::kCells) return false;
  const MutableBytes cells = transit_.cells(position, kCellsPinnedAtOnce);
  std::ranges::fill(cells, std::byte{0});  // takes the page faults outside the driver
  pinned_.push_back(registerHostMemory(driver_, cells));
  return true;
}

std::span<const uint64_t> PieceCopier::checksum(std::span<const LivePiece> pieces) {
  if (pieces.empty()) return {};
  const std::span<uint64_t> sums = sums_.get().first(pieces.size());
  std::ranges::transform(pieces, ranges_.get().begin(), &LivePiece::range);
  kernels_.launchChecksum(stream_.get(), ranges_.get().first(pieces.size()), sumsOnGpu_.get(), sums);
  await(Nanoseconds(pieces.size() * Transit::kCellBytes / kSummedBytesPerNanosecond));
  return sums;
}

size_t PieceCopier::copySome(std::span<const LivePiece> pieces) {
  takeReceipts();
  const uint64_t first = confirmed_ + unconfirmed_.size();
  // One copy cannot reach across memory that was pinned separately.
  pieces = pieces.first(std::min<size_t>(pieces.size(), kCellsPinnedAtOnce - first % kCellsPinnedAtOnce));
  if (backlog() > kLongestBacklog || unconfirmed_.size() + pieces.size() > Transit::kCells) return 0;

  for (size_t next = 0; next < pieces.size();) {
    const DeviceAddress to = addressOf(transit_.cells(first + next).data());
    AddressRange from = pieces[next].range;
    while (++next < pieces.size() && pieces[next].follows(pieces[next - 1])) from.size += pieces[next].range.size;
    driver_.memcpyAsync(number(to), number(from.start), from.size, stream_.get());
    Stall::noteCopied(from.size);
  }
  driver_.streamWriteValue32(stream_.get(), number(arrivals_.get()), static_cast<uint32_t>(first + pieces.size()), 0);
  const Nanoseconds began = hostNow();
  for (uint64_t position = first; const auto& [allocation, range] : pieces) {
    const Transit::Label label{nextSerial(), static_cast<uint32_t>(range.size), number(range.start) % 8 == 0};
    unconfirmed_.push_back({label, allocation, began});
    transit_.handOver(position++, label);
  }
  return pieces.size();
}

bool PieceCopier::isSettled() {
  takeReceipts();
  return backlog() == Nanoseconds(0) && unconfirmed_.empty();
}

Nanoseconds PieceCopier::backlog() const {
  for (size_t index = 0; index < unconfirmed_.size(); ++index) {
    if (transit_.hasArrived(confirmed_ + index)) continue;
    const Nanoseconds waited = hostNow() - unconfirmed_[index].began;
    return waited > kSuspiciousBacklog && isIdle(waited) ? Nanoseconds(0) : waited;
  }
  return Nanoseconds(0);
}

void PieceCopier::awaitCopies(std::optional<Serial> allocation) const noexcept {
  size_t count = unconfirmed_.size();
  while (count > 0 && allocation && unconfirmed_[count - 1].allocation != allocation) --count;
  if (count == 0) return;
  try {
    const OutsideCapture outside(driver_);
    while (!transit_.hasArrived(confirmed_ + count - 1) && backlog() > Nanoseconds(0)) std::this_thread::yield();
  } catch (const std::exception&) {
    return;  // whoever copies next meets the same error, and reports it
  }
}

// The collector's checksum is of the very bytes that it has, even if the piece changed while it was copied.
void PieceCopier::takeReceipts() {
  bool wasAnyRefused = false;
  for (; !unconfirmed_.empty(); ++confirmed_, unconfirmed_.pop_front()) {
    const std::optional<Transit::Receipt> receipt = transit_.receiptFor(confirmed_);
    if (!receipt) break;
    const Transit::Label& label = unconfirmed_.front().label;
    wasAnyRefused = wasAnyRefused || (!receipt->isKept && confirmed_ >= refusalsMatterFrom_);
    if (receipt->isKept && !held_.try_emplace({receipt->checksum, label.size}, Held{label.piece}).second)
      dropped_.push_back(label.piece);
  }
  sendDropped();
  if (!wasAnyRefused) return;
  refusalsMatterFrom_ = confirmed_ + unconfirmed_.size();
  dropAll();
  throw unavailable("there is no room on the host for the GPU's memory");
}

bool PieceCopier::isIdle(Nanoseconds waited) const {
  const CUresult result = driver_.streamQuery.attempt(stream_.get());
  if (result == CUDA_SUCCESS) return true;
  if (result != CUDA_ERROR_NOT_READY) driver_.check(result, "cuStreamQuery");
  if (waited > process_.waiter.patience()) throw Stalled("the GPU is too busy to copy its memory");
  return false;
}

// It sleeps, since a thread that spins in the driver slows the program's calls.
void PieceCopier::await(Nanoseconds expected) const {
  const Nanoseconds began = hostNow();
  if (expected > 50us) std::this_thread::sleep_for(expected);
  while (!isIdle(hostNow() - began)) {
    if (hostNow() - began > expected + 150us) std::this_thread::sleep_for(20us);
    for (const Nanoseconds asked = hostNow(); hostNow() - asked < 10us;) std::this_thread::yield();
  }
}

Serial PieceCopier::use(const Fingerprint& print) {
  const auto found = held_.find(print);
  if (found == held_.end()) return Serial::none;
  found->second.isUsed = true;
  return found->second.piece;
}

void PieceCopier::dropUnused() {
  for (auto entry = held_.begin(); entry != held_.end();) {
    if (std::exchange(entry->second.isUsed, false)) {
      ++entry;
    } else {
      dropped_.push_back(entry->second.piece);
      entry = held_.erase(entry);
    }
  }
  sendDropped();
}

void PieceCopier::drop(std::span<const Fingerprint> prints) {
  for (const Fingerprint& print : prints) {
    if (const auto held = held_.extract(print)) dropped_.push_back(held.mapped().piece);
  }
  sendDropped();
}

void PieceCopier::dropAll() {
  for (const auto& [print, held] : std::exchange(held_, {})) dropped_.push_back(held.piece);
  sendDropped();
}

void PieceCopier::sendDropped() {
  if (!dropped_.empty()) process_.outbox.send(message::PiecesDropped{dropped_});
  dropped_.clear();
}

}  // namespace gpurr::inline recorder
