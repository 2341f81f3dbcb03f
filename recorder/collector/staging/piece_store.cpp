#include "recorder/collector/staging/piece_store.h"

#include <algorithm>

#include "driver/checksum.h"

namespace gpurr::inline recorder {
namespace {

#ifdef __x86_64__
// AVX-512 multiplies eight words at a time, which leaves more of the host's cores to the program.
[[gnu::target("avx512dq"), gnu::flatten]] uint64_t wideChecksumOf(ByteView bytes, bool isAligned) {
  return checksumOf(bytes, isAligned);
}
#endif

uint64_t fastChecksumOf(ByteView bytes, bool isAligned) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq")) return wideChecksumOf(bytes, isAligned);
#endif
  return checksumOf(bytes, isAligned);
}

}  // namespace

File PieceStore::openTransit(message::Serial transit) {
  // One thread takes in 2 to 4 GB/s, since fresh memory must be cleared first.
  const unsigned threads = std::clamp(std::thread::hardware_concurrency() * 3 / 4, 1U, 12U);
  File file = Transit::makeFile();
  Intake& intake = intakes_.try_emplace(transit, file).first->second;
  while (intake.workers.size() < threads) intake.workers.emplace_back([this, &intake] { takeIn(intake.transit); });
  return file;
}

void PieceStore::takeIn(Transit& transit) {
  while (const std::optional<Transit::Delivery> delivery = transit.take()) {
    const auto& [position, label, bytes] = *delivery;
    const uint64_t checksum = fastChecksumOf(bytes, label.isAligned);
    transit.confirm(position, {checksum, keep(label.piece, bytes)});
  }
}

bool PieceStore::keep(message::Serial name, ByteView bytes) {
  try {
    SharedPiece piece = session_.staging().keep(bytes);
    const std::scoped_lock lock(mutex_);
    pieces_[name] = std::move(piece);
    return true;
  } catch (const std::exception& error) {
    session_.tellOfProblem(error);
    return false;
  }
}

SharedPiece PieceStore::at(message::Serial piece) const {
  const std::scoped_lock lock(mutex_);
  const auto found = pieces_.find(piece);
  if (found == pieces_.end()) throw badInput("the program names a piece of memory that it has not sent");
  return found->second;
}

void PieceStore::drop(std::span<const message::Serial> pieces) {
  const std::scoped_lock lock(mutex_);
  for (const message::Serial piece : pieces) pieces_.erase(piece);
}

}  // namespace gpurr::inline recorder
