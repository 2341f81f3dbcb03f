#include "recorder/preload/state/outbox.h"

#include <ctime>
#include <mutex>

namespace gpurr::inline recorder {

using message::Piece;

namespace {

std::atomic<uint64_t> hostWaits = 0;
std::mutex oneQuestionAtATime;

std::string answerTo(const auto& question, const Outbox& outbox) {
  const std::scoped_lock lock(oneQuestionAtATime);
  outbox.send(question);
  return outbox.channel().awaitAnswer();
}

}  // namespace

uint64_t hostWaitsSoFar() { return hostWaits; }

void Outbox::send(const message::Ordered& ordered) const {
  using How = message::Ordered::How;
  if (ordered.how != How::recordEvent && ordered.how != How::waitForEvent) ++hostWaits;
  channel_.send(to_, ordered);
}

void Outbox::sendPieces(Serial transfer, Piece::Use use, ByteView bytes) const {
  for (size_t offset = 0; offset < bytes.size() && channel_.isOpen(); offset += Piece::kBytes) {
    send(Piece{transfer, use, bytes.subspan(offset, std::min(Piece::kBytes, bytes.size() - offset))});
  }
}

void Outbox::sendPieces(Serial transfer, Piece::Use use, const Region& region, const Extent& extent) const {
  if (extent.isLinear()) return sendPieces(transfer, use, {hostPointer(region.address), extent.rowBytes});
  Bytes packed;
  forEachRow(extent, [&](uint64_t row, uint64_t slice) {
    const std::byte* start = hostPointer(region.row(row, slice));
    packed.insert(packed.end(), start, start + extent.rowBytes);
    const size_t whole = roundDown(packed.size(), Piece::kBytes);
    sendPieces(transfer, use, std::span(packed).first(whole));
    packed.erase(packed.begin(), packed.begin() + whole);
  });
  sendPieces(transfer, use, packed);
}

std::string Outbox::ask(const message::GlobalsWanted& question) const { return answerTo(question, *this); }
std::string Outbox::ask(const message::TracesWanted& question) const { return answerTo(question, *this); }

File Outbox::ask(const message::TransitWanted& question) const {
  const std::scoped_lock lock(oneQuestionAtATime);
  send(question);
  if (const std::string refusal = channel_.awaitAnswer(); !refusal.empty()) throw unavailable("{}", refusal);
  return channel_.awaitFile();
}

Serial nextSerial() {
  static std::atomic<uint64_t> last = 0;
  return Serial{++last};
}

Nanoseconds hostNow() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return std::chrono::seconds(now.tv_sec) + Nanoseconds(now.tv_nsec);
}

uint32_t threadNumber() {
  static std::atomic<uint32_t> threads = 0;
  [[gnu::tls_model("initial-exec")]] thread_local const uint32_t own = threads++;
  return own;
}

}  // namespace gpurr::inline recorder
