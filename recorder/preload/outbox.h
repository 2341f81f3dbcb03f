// The program's side of the channel.
#pragma once

#include "recorder/channel/channel.h"

namespace gpurr {

using message::Serial;
using Harm = message::Lost::Harm;

class Outbox {
 public:
  explicit Outbox(File socket) : channel_(std::move(socket)) {}

  Channel& channel() { return channel_; }
  const RecordingSettings& settings() const { return channel_.settings(); }
  Serial nextSerial() { return Serial{++lastSerial_}; }

  void send(const message::Any& message) { channel_.send(message); }
  void lose(Harm harm, std::string_view what) { send(message::Lost{harm, what}); }

  // May be called again for the same transfer while what was sent is a whole number of pieces.
  void sendPieces(Serial transfer, message::Piece::Use use, ByteView bytes);
  // Sends host memory with its rows packed tightly.
  void sendPieces(Serial transfer, message::Piece::Use use, const Region& region, const Extent& extent);

 private:
  Channel channel_;
  std::atomic<uint64_t> lastSerial_ = 0;
};

// A clock that is never slewed, so that it keeps a constant rate against the GPU's.
Nanoseconds hostNow();

// Threads are numbered as they first ask.
uint32_t threadNumber();

inline message::Issue issuedNow(Serial stream = Serial::none) { return {stream, threadNumber(), hostNow()}; }

}  // namespace gpurr
