// The memory that one recorded process shares with the collector: a ring of messages that any number of threads
// write without a lock, and the slots in which the GPU timestamps completions. Whatever is in it survives the process.
#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "recorder/channel/guarded_file.h"
#include "recorder/channel/settings.h"
#include "recorder/channel/wire.h"
#include "support/mapping.h"

namespace gpurr::inline recorder {

class Channel : Immovable {
 public:
  static constexpr const char* kMemoryName = "gpurr-channel";

  // The collector's end: makes the memory and hands it to the process at the other end of the socket.
  Channel(File socket, const RecordingSettings& settings);
  // The program's end.
  explicit Channel(File socket);

  const RecordingSettings& settings() const;
  // Until either end has died or hung up. Cheap; it may lag behind a death until the ring fills.
  bool isOpen() const;
  void hangUp();
  // Waits for the other end to die, and says whether it has.
  bool peerIsGone(Nanoseconds patience) const;
  // For a forked child, whose copy of the socket would hide its parent's death.
  void closeSocket() { socket_.close(); }

  // Waits while the ring is full, unless the channel closes: then the message is dropped.
  template <class Message>
  void send(message::Addressee to, Message message) {
    const std::optional<Room> room = reserve(to, wire::sizeOf(message));
    if (!room) [[unlikely]]
      return;
    wire::encode(message, room->bytes);
    seal(*room);
  }
  // Whoever can wait should then leave the ring to the program's calls.
  bool isCrowded() const;
  // Takes the page faults now, which the first messages would otherwise pay for.
  void prefault() const;
  // The ring is far larger than a core's cache. This fetches the room for a launch's message while the driver is busy.
  void prefetchRoom(size_t argumentBytes) const;
  // Passes the next message to `handle`, if there is one.
  using Handler = std::function<void(message::Addressee, const message::Any&)>;
  bool receive(const Handler& handle);

  // For the messages that are questions. The answer is empty if the collector is gone.
  void answer(std::string_view text) const;
  std::string awaitAnswer() const;
  void answer(const File& file) const;
  File awaitFile() const;

  // What `gpurr trigger` asked for last. A length of zero toggles the window.
  struct Trigger {
    uint32_t count = 0;
    Nanoseconds length{};
  };
  void setTrigger(Trigger trigger);
  Trigger trigger() const;

  // The program claims a slot, the GPU timestamps it, and the collector takes the timestamp, which frees the slot.
  // Each context needs a mapping of its own to register.
  Mapping mapTimestamps() const;
  message::TimestampSlot claimTimestampSlot();
  std::optional<Nanoseconds> takeTimestamp(message::TimestampSlot slot);

 private:
  struct Control;

  struct Room {
    uint64_t position = 0;
    std::byte* bytes = nullptr;
  };

  std::optional<Room> reserve(message::Addressee to, uint64_t size);
  bool waitUntilFree(uint64_t end);
  void seal(const Room& room) const;
  void map();
  Control& control() const;
  std::byte* ringAt(uint64_t position) const;

  GuardedFile socket_;
  GuardedFile memory_;
  Mapping control_;
  Mapping timestamps_;
  Mapping ring_;
  std::atomic<uint64_t> knownConsumed_ = 0;  // spares senders the cache line that the collector keeps writing
};

}  // namespace gpurr::inline recorder
