#include "recorder/preload/saving/memory_saver.h"

#include <numeric>
#include <thread>
#include <unordered_set>

#include "recorder/preload/window/stall.h"
#include "support/options.h"
#include "support/units.h"

namespace gpurr::inline recorder {
namespace {

using namespace std::chrono_literals;
using Fingerprints = std::unordered_set<Fingerprint, Fingerprint::Hash>;

// Checksums read memory as fast as it goes, which takes all that the program has. So they get a tenth of the time.
constexpr size_t kPiecesPerTurn = 256;
constexpr Nanoseconds kBetweenTurns = 1ms;
// The load on the bus and on the host's memory slows every launch. The copying makes up for a while in which the
// program kept the driver locked.
constexpr uint64_t kMostBytesPerNanosecond = 22;
constexpr Nanoseconds kMostTimeMadeUp = 4ms;
// After so short a round, what is left is what every step changes.
constexpr Nanoseconds kShortRound = 25ms;
constexpr Nanoseconds kTimeToChangeAgain = 30ms;
constexpr Nanoseconds kPauseWorthTelling = 150ms;

void appendPieces(const LiveAllocation& allocation, std::vector<LivePiece>& pieces) {
  const auto [start, size] = allocation.range;
  for (uint64_t offset = 0; offset < size; offset += Transit::kCellBytes)
    pieces.push_back({allocation.serial, {start + offset, std::min(Transit::kCellBytes, size - offset)}});
}

uint64_t bytesIn(std::span<const LivePiece> pieces) {
  return std::transform_reduce(pieces.begin(), pieces.end(), uint64_t{0}, std::plus(),
                               [](const LivePiece& piece) { return piece.range.size; });
}

std::span<const LivePiece> atMost(size_t count, std::span<const LivePiece> pieces) {
  return pieces.first(std::min(count, pieces.size()));
}

// Zeros and other repeated pieces are copied once.
struct Changed {
  std::vector<LivePiece> pieces;
  Fingerprints prints;

  void addUnlessHeld(const LivePiece& piece, const Fingerprint& print, PieceCopier& copier) {
    if (copier.use(print) == Serial::none && prints.insert(print).second) pieces.push_back(piece);
  }
};

}  // namespace

bool MemorySaver::takes(const Process& process, const LiveAllocation& allocation) {
  return !allocation.isWrittenFromOutside() &&
         (allocation.kind != message::MemoryKind::mapped || !process.hasUnknownState);
}

void MemorySaver::copyAhead(const std::function<bool()>& interrupted) {
  try {
    prepareInBackground();
    uint64_t copied = 0;
    for (Nanoseconds took = Nanoseconds::max(); took > kShortRound && !interrupted();) {
      const std::vector<LivePiece> changed = findChanged(piecesSafeToRead(), interrupted);
      const uint64_t bytes = bytesIn(changed);
      if (copied > 0 && bytes > copied / 4 * 3) {
        const double share = static_cast<double>(bytes) / static_cast<double>(copied);
        // More than before may be memory that was allocated meanwhile, which the next round does catch up with.
        if (share < 2) return judgeRemainder(bytes, std::chrono::duration_cast<Nanoseconds>(took * share));
      }
      const Nanoseconds began = hostNow();
      copied = copyInBackground(changed, interrupted);
      took = hostNow() - began;
      inBackground([&](PieceCopier&) {
        if (!report_) report_.emplace(When::background);
        report_->length += took;
        report_->bytes += copied;
      });
    }
  } catch (const Stopped&) {
    return;
  }
}

void MemorySaver::judgeRemainder(uint64_t bytes, Nanoseconds expectedPause) {
  const std::string finding = format("{} of memory changes faster than it can be copied", formatSize(bytes));
  if (const Nanoseconds limit = process_.outbox.settings().longestPause(); expectedPause > limit) {
    throw PauseTooLong(format("{}, so the program would have paused for about {}, and the limit is {}", finding,
                              formatDuration(expectedPause), formatDuration(limit)));
  }
  if (expectedPause < kPauseWorthTelling || std::exchange(hasToldOfChanges_, true)) return;
  process_.outbox.send(
      message::Notice{format("{}, so the program pauses for about {}; {{}} gives the window up instead", finding,
                             formatDuration(expectedPause)),
                      Option::maxPause});
}

void MemorySaver::inBackground(const std::function<void(PieceCopier&)>& step) {
  const std::unique_lock lock = process_.memory.removals().lockLast();
  // Without a collector, the hooks no longer tell of what is freed.
  if (isStopped_ || !process_.channel.isOpen()) throw Stopped();
  const CurrentContext current(process_.driver, context_);
  const OutsideCapture outside(process_.driver);
  step(copier());
}

// Does what would otherwise hold up the window's opening, and the first launch from each module.
void MemorySaver::prepareInBackground() {
  for (bool hasMore = true; hasMore; std::this_thread::sleep_for(hasMore ? 5ms : 0ms))
    inBackground([&](PieceCopier& copier) { hasMore = copier.pinMore(); });
  if (std::exchange(knowsGlobals_, true)) return;
  Profile gpu;
  inBackground([&](PieceCopier&) { gpu = queryProfile(process_.driver, device_); });
  for (const Serial module : process_.code.modules()) process_.code.globalsOf(module, gpu);
}

std::vector<LivePiece> MemorySaver::piecesSafeToRead() {
  std::vector<LiveAllocation> allocations = process_.memory.select([&](const LiveAllocation& allocation) {
    return allocation.isVisibleIn(context_, device_) && takes(process_, allocation) && !allocation.isOfGraph;
  });
  // A pool's memory exists only once its stream has got that far.
  const auto isPooled = [](const LiveAllocation& allocation) { return allocation.kind == message::MemoryKind::pooled; };
  if (std::ranges::any_of(allocations, isPooled)) {
    const std::shared_lock noNewCapture(process_.captureStart);
    if (process_.streams.anyIsCapturing()) {
      std::erase_if(allocations, isPooled);
    } else {
      inBackground([&](PieceCopier&) { process_.waiter.await(context_); });
    }
  }
  std::vector<LivePiece> pieces;
  for (const LiveAllocation& allocation : allocations) appendPieces(allocation, pieces);
  return pieces;
}

bool MemorySaver::checksumInBackground(std::span<const LivePiece> pieces, const std::function<bool()>& interrupted,
                                       const Visitor& visit) {
  for (size_t next = 0; next < pieces.size(); next += kPiecesPerTurn) {
    if (interrupted()) return false;
    inBackground([&](PieceCopier& copier) {
      std::vector<LivePiece> turn;
      std::ranges::copy_if(atMost(kPiecesPerTurn, pieces.subspan(next)), std::back_inserter(turn),
                           std::bind_front(&MemorySaver::isAllocated, this));
      const std::span<const uint64_t> sums = copier.checksum(turn);
      for (size_t at = 0; at < turn.size(); ++at) visit(turn[at], {sums[at], turn[at].range.size}, copier);
    });
    std::this_thread::sleep_for(kBetweenTurns);
  }
  return true;
}

std::vector<LivePiece> MemorySaver::findChanged(std::span<const LivePiece> pieces,
                                                const std::function<bool()>& interrupted) {
  Changed changed;
  if (!checksumInBackground(pieces, interrupted, std::bind_front(&Changed::addUnlessHeld, &changed))) return {};
  std::vector<LivePiece> suspects;
  inBackground([&](PieceCopier& copier) {
    copier.dropUnused();
    std::ranges::copy_if(changed.pieces, std::back_inserter(suspects),
                         [&](const LivePiece& piece) { return copiedInLastPause_.contains(piece.range.start); });
  });
  if (suspects.empty()) return changed.pieces;

  // What every step writes must be copied in the pause anyway, and copying it ahead would only slow the program.
  std::this_thread::sleep_for(kTimeToChangeAgain);
  std::set<DeviceAddress> restless;
  checksumInBackground(suspects, interrupted, [&](const LivePiece& piece, const Fingerprint& print, PieceCopier&) {
    if (!changed.prints.contains(print)) restless.insert(piece.range.start);
  });
  std::erase_if(changed.pieces, [&](const LivePiece& piece) { return restless.contains(piece.range.start); });
  return changed.pieces;
}

uint64_t MemorySaver::copyInBackground(std::span<const LivePiece> pieces, const std::function<bool()>& interrupted) {
  uint64_t bytes = 0;
  for (Nanoseconds due = hostNow(); !pieces.empty() && !interrupted();) {
    std::this_thread::sleep_for(due - hostNow());
    size_t done = 0;
    uint64_t copied = 0;
    inBackground([&](PieceCopier& copier) {
      const std::span<const LivePiece> turn = atMost(PieceCopier::kMostCopies, pieces);
      const auto freed = std::ranges::find_if_not(turn, std::bind_front(&MemorySaver::isAllocated, this));
      done = freed == turn.begin() ? 1 : copier.copySome({turn.begin(), freed});
      if (freed != turn.begin()) copied = bytesIn(turn.first(done));
    });
    bytes += copied;
    due = std::max(due, hostNow() - kMostTimeMadeUp) + Nanoseconds(copied / kMostBytesPerNanosecond);
    pieces = pieces.subspan(done);
    if (done == 0) waitForCollector();
  }
  for (bool isSettled = false; !isSettled; waitForCollector())
    inBackground([&](PieceCopier& copier) { isSettled = copier.isSettled(); });
  return bytes;
}

bool MemorySaver::isAllocated(const LivePiece& piece) const {
  return process_.memory.has(piece.allocation, piece.range.start);
}

std::optional<message::Saved> MemorySaver::takeReport() {
  const std::scoped_lock lock(process_.memory.removals());
  return std::exchange(report_, std::nullopt);
}

MemorySaver::Contents MemorySaver::save(std::span<const LiveAllocation> allocations, Reuse reuse) {
  Contents contents{std::unique_lock(process_.memory.removals())};
  const CurrentContext current(process_.driver, context_);
  PieceCopier& copier = this->copier();
  while (copier.pinMore()) Stall::requireTimeLeft();
  while (!copier.isSettled()) waitForCollector();
  copier.drop(std::exchange(notToReuse_, {}));

  std::vector<LivePiece> pieces;
  for (const LiveAllocation& allocation : allocations) {
    if (takes(process_, allocation)) appendPieces(allocation, pieces);
  }
  std::vector<Fingerprint> prints;
  Changed changed;
  while (prints.size() < pieces.size()) {
    Stall::requireTimeLeft();
    for (const uint64_t sum :
         copier.checksum(atMost(PieceCopier::kMostChecksums, std::span(pieces).subspan(prints.size())))) {
      const LivePiece& piece = pieces[prints.size()];
      changed.addUnlessHeld(piece, prints.emplace_back(sum, piece.range.size), copier);
    }
  }

  if (reuse == Reuse::never) notToReuse_.assign(changed.prints.begin(), changed.prints.end());
  for (std::span<const LivePiece> rest = changed.pieces; !rest.empty();) {
    Stall::requireTimeLeft();
    const size_t done = copier.copySome(rest);
    rest = rest.subspan(done);
    if (done == 0) waitForCollector();
  }
  while (!copier.isSettled()) waitForCollector();
  if (reuse == Reuse::later) {
    copiedInLastPause_.clear();
    for (const LivePiece& piece : changed.pieces) copiedInLastPause_.insert(piece.range.start);
  }

  for (size_t index = 0; index < pieces.size(); ++index) {
    const Serial piece = copier.use(prints[index]);
    if (piece == Serial::none) {
      throw unavailable("the memory at {:#x} changed while the GPU was idle, so something else writes to it",
                        number(pieces[index].range.start));
    }
    contents.piecesByAllocation[pieces[index].allocation].push_back(piece);
  }
  return contents;
}

void MemorySaver::forget() {
  const std::scoped_lock lock(process_.memory.removals());
  if (copier_) copier_->dropAll();
}

void MemorySaver::stop() {
  const std::scoped_lock lock(process_.memory.removals());
  isStopped_ = true;
}

void MemorySaver::release() {
  stop();
  const std::scoped_lock lock(process_.memory.removals());
  const CurrentContext current(process_.driver, context_);
  copier_.reset();
}

PieceCopier& MemorySaver::copier() {
  try {
    return copier_ ? *copier_ : copier_.emplace(process_);
  } catch (const DriverError& error) {
    if (error.result() != CUDA_ERROR_OUT_OF_MEMORY) throw;
    throw unavailable("the GPU is full, and saving its memory takes a few MiB more");
  }
}

void MemorySaver::waitForCollector() const {
  Stall::requireTimeLeft();
  if (process_.channel.peerIsGone(50us)) process_.channel.hangUp();
  if (!process_.channel.isOpen()) throw unavailable("the collector has gone");
}

}  // namespace gpurr::inline recorder
