// The program's side of the channel, for one trace or for the whole process.
#pragma once

#include "recorder/channel/channel.h"

namespace gpurr::inline recorder {

using message::Serial;
using Harm = message::Lost::Harm;

class Outbox {
 public:
  explicit Outbox(Channel& channel, message::Addressee to = message::Addressee::process) : channel_(channel), to_(to) {}

  Channel& channel() const { return channel_; }
  message::Addressee addressee() const { return to_; }
  const RecordingSettings& settings() const { return channel_.settings(); }

  template <class Message>
  void send(const Message& message) const {
    channel_.send(to_, message);
  }
  void send(const message::Ordered& ordered) const;
  [[gnu::noinline]] void lose(Harm harm, std::string_view what) const { send(message::Lost{harm, what}); }

  std::string ask(const message::GlobalsWanted& question) const;
  std::string ask(const message::TracesWanted& question) const;
  File ask(const message::TransitWanted& question) const;

  // May be called again for the same transfer while what was sent is a whole number of pieces.
  void sendPieces(Serial transfer, message::Piece::Use use, ByteView bytes) const;
  // Sends host memory with its rows packed tightly.
  void sendPieces(Serial transfer, message::Piece::Use use, const Region& region, const Extent& extent) const;

 private:
  Channel& channel_;
  message::Addressee to_;
};

Serial nextSerial();

// Counts the waits by the host that windows have recorded.
uint64_t hostWaitsSoFar();

// A clock that is never slewed, so that it keeps a constant rate against the GPU's.
Nanoseconds hostNow();

// Threads are numbered as they first ask.
uint32_t threadNumber();

// Stands for an event that only the trace has. No handle has these top bits.
enum class InventedFor : uint8_t { graphEdge = 1, streamWrite = 2 };
constexpr uint64_t inventedEvent(InventedFor purpose, uint64_t key) { return uint64_t{number(purpose)} << 62 | key; }

inline message::Issue issuedNow(Serial stream = Serial::none) { return {stream, threadNumber(), hostNow()}; }

}  // namespace gpurr::inline recorder
