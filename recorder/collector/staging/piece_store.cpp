#include "recorder/collector/staging/piece_store.h"

#include <algorithm>

#include "driver/checksum.h"
#include "recorder/collector/staging/checksum_copy.h"

namespace gpurr::inline recorder {

File PieceStore::openTransit(message::Serial transit) {
  // One thread takes in only 2 to 4 GB/s of fresh memory, which must be cleared first.
  const unsigned threads = std::clamp(std::thread::hardware_concurrency() * 3 / 4, 1U, 12U);
  File file = Transit::makeFile();
  Intake& intake = intakes_.try_emplace(transit, file).first->second;
  while (intake.workers.size() < threads) intake.workers.emplace_back([this, &intake] { takeIn(intake.transit); });
  return file;
}

void PieceStore::takeIn(Transit& transit) {
  while (const std::optional<Transit::Delivery> delivery = transit.take())
    transit.confirm(delivery->position, keep(delivery->label, delivery->bytes));
}

Transit::Receipt PieceStore::keep(const Transit::Label& label, ByteView bytes) {
  try {
    std::optional<uint64_t> checksum;
    SharedPiece piece = session_.staging().keep(
        bytes, [&](std::byte* to, ByteView from) { checksum = copyAndChecksum(to, from, label.isAligned); });
    if (!checksum) checksum = checksumOf(bytes, label.isAligned);
    const std::scoped_lock lock(mutex_);
    pieces_[label.piece] = std::move(piece);
    return {*checksum, /*isKept=*/true};
  } catch (const std::exception& error) {
    session_.tellOfProblem(error);
    return {};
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
