#include "recorder/channel/channel.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <random>

#include "recorder/channel/socket.h"

// glibc names it since 2.35.
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

namespace gpurr::inline recorder {
namespace {

constexpr uint64_t kRingBytes = 32 * kMiB;
// More than the launches that the ring and the GPU's queues can hold together.
constexpr uint32_t kTimestampSlots = 128 * 1024;
constexpr uint64_t kTimestampBytes = kTimestampSlots * sizeof(Timestamp);
constexpr uint64_t kControlBytes = 256 * kKiB;
constexpr size_t kCacheLine = 64;

// Precedes each message in the ring.
struct Envelope {
  // Written last. It depends on the position and a random key, so that no stale bytes can pass for it.
  std::atomic<uint64_t> seal;
  uint32_t size;
  message::Addressee to;
};

[[noreturn, gnu::noinline]] void refuse(uint64_t size) {
  throw bug("a message of {} bytes does not fit the ring", size);
}

}  // namespace

struct Channel::Control {
  RecordingSettings settings;
  uint64_t key = 0;
  std::atomic<bool> closed = false;
  std::atomic<uint32_t> triggerCount = 0;
  std::atomic<Nanoseconds> triggerLength{};
  alignas(kCacheLine) std::atomic<uint64_t> reserved = 0;  // positions count all bytes ever sent
  std::atomic<uint32_t> nextSlot = 0;
  alignas(kCacheLine) std::atomic<uint64_t> consumed = 0;
  alignas(kCacheLine) std::array<std::atomic<bool>, kTimestampSlots> slotIsClaimed{};
};

Channel::Channel(File socket, const RecordingSettings& settings)
    : socket_(std::move(socket)), memory_(File::inMemory(kMemoryName, kControlBytes + kTimestampBytes + kRingBytes)) {
  static_assert(sizeof(Control) <= kControlBytes);
  map();
  std::random_device random;
  new (control_.data()) Control{.settings = settings, .key = uint64_t{random()} << 32 | random() | 1};
  sendFile(*socket_, *memory_);
}

Channel::Channel(File socket) : socket_(std::move(socket)), memory_(receiveFile(*socket_)) { map(); }

Mapping Channel::mapTimestamps() const { return Mapping::shared(*memory_, kControlBytes, kTimestampBytes); }

void Channel::map() {
  control_ = Mapping::shared(*memory_, 0, kControlBytes);
  timestamps_ = mapTimestamps();
  ring_ = Mapping::mirrored(*memory_, kControlBytes + kTimestampBytes, kRingBytes);
}

Channel::Control& Channel::control() const { return *reinterpret_cast<Control*>(control_.data()); }
std::byte* Channel::ringAt(uint64_t position) const { return ring_.data() + position % kRingBytes; }

const RecordingSettings& Channel::settings() const { return control().settings; }
bool Channel::isOpen() const { return !control().closed.load(std::memory_order_relaxed); }

void Channel::hangUp() {
  control().closed = true;
  if (const File* socket = socket_.get()) shutdown(socket->descriptor(), SHUT_RDWR);
}

void Channel::answer(std::string_view text) const { sendText(*socket_, text); }
std::string Channel::awaitAnswer() const {
  const File* socket = socket_.get();
  return socket != nullptr ? receiveText(*socket).value_or("") : "";
}

void Channel::answer(const File& file) const { sendFile(*socket_, file); }
File Channel::awaitFile() const { return receiveFile(*socket_); }

void Channel::setTrigger(Trigger trigger) {
  if (trigger.count == control().triggerCount) return;  // every hook reads this cache line
  control().triggerLength = trigger.length;
  control().triggerCount = trigger.count;
}

Channel::Trigger Channel::trigger() const { return {control().triggerCount, control().triggerLength}; }

bool Channel::peerIsGone(Nanoseconds patience) const {
  const File* socket = socket_.get();
  if (socket == nullptr) return true;
  pollfd watched{socket->descriptor(), POLLRDHUP, 0};
  const timespec timeout{patience.count() / std::nano::den, patience.count() % std::nano::den};
  return ppoll(&watched, 1, &timeout, nullptr) > 0;
}

std::optional<Channel::Room> Channel::reserve(message::Addressee to, uint64_t size) {
  const uint64_t length = sizeof(Envelope) + size;
  if (size > kRingBytes / 2) refuse(size);
  const uint64_t position = control().reserved.fetch_add(length, std::memory_order_relaxed);
  const bool isKnownFree = position + length <= knownConsumed_.load(std::memory_order_acquire) + kRingBytes;
  if (!isKnownFree) [[unlikely]] {
    if (!waitUntilFree(position + length)) return std::nullopt;
  }

  auto* envelope = reinterpret_cast<Envelope*>(ringAt(position));
  envelope->size = static_cast<uint32_t>(size);
  envelope->to = to;
  return Room{position, ringAt(position) + sizeof(Envelope)};
}

[[gnu::noinline]] bool Channel::waitUntilFree(uint64_t end) {
  while (isOpen()) {
    const uint64_t consumed = control().consumed.load(std::memory_order_acquire);
    knownConsumed_.store(consumed, std::memory_order_release);
    if (end <= consumed + kRingBytes) return true;
    if (peerIsGone(std::chrono::microseconds(100))) hangUp();
  }
  return false;
}

void Channel::seal(const Room& room) const {
  auto* envelope = reinterpret_cast<Envelope*>(ringAt(room.position));
  envelope->seal.store(room.position ^ control().key, std::memory_order_release);
}

bool Channel::isCrowded() const { return control().reserved - control().consumed > kRingBytes / 4; }

void Channel::prefetchRoom(size_t argumentBytes) const {
  const std::byte* room = ringAt(control().reserved.load(std::memory_order_relaxed));
  constexpr size_t kBesideArguments = 600;
  for (size_t ahead = 0; ahead < kBesideArguments + argumentBytes; ahead += kCacheLine) {
#ifdef __x86_64__
    asm("prefetchw %0" : : "m"(room[ahead]));  // the builtin would fetch it only for reading
#else
    __builtin_prefetch(room + ahead, 1);
#endif
  }
}

// Before Linux 5.14 this fails, which only costs time.
void Channel::prefault() const {
  for (const MutableBytes memory : {control_.bytes(), ring_.bytes().first(kRingBytes)}) {
    madvise(memory.data(), memory.size(), MADV_POPULATE_WRITE);
  }
}

bool Channel::receive(const Handler& handle) {
  Control& shared = control();
  const uint64_t position = shared.consumed.load(std::memory_order_relaxed);
  const auto* envelope = reinterpret_cast<const Envelope*>(ringAt(position));
  if (envelope->seal.load(std::memory_order_acquire) != (position ^ shared.key)) return false;
  const uint64_t size = envelope->size;
  if (size > kRingBytes / 2 || size % sizeof(uint64_t) != 0)
    throw badInput("the program overwrote the recorder's memory");
  handle(envelope->to, wire::decode({ringAt(position) + sizeof(Envelope), size}));
  shared.consumed.store(position + sizeof(Envelope) + size, std::memory_order_release);
  return true;
}

message::TimestampSlot Channel::claimTimestampSlot() {
  // A thread takes a stretch at a time. A locked instruction for each slot would wait for all the driver's stores.
  constexpr uint32_t kStretch = 64;
  [[gnu::tls_model("initial-exec")]] thread_local uint32_t next = 0;
  // What an idle thread has left of its stretch is about to be another's.
  if (control().nextSlot.load(std::memory_order_relaxed) - next > kTimestampSlots / 2) [[unlikely]]
    next = 0;
  // When the slots wrap around, one is still claimed only if its kernel is still running.
  for (uint32_t attempt = 0; attempt < 2 * kStretch; ++attempt) {
    if (next % kStretch == 0) [[unlikely]]
      next = control().nextSlot.fetch_add(kStretch, std::memory_order_relaxed);
    const uint32_t slot = next++ % kTimestampSlots;
    std::atomic<bool>& isClaimed = control().slotIsClaimed[slot];
    if (isClaimed.load(std::memory_order_acquire)) [[unlikely]]
      continue;
    isClaimed.store(true, std::memory_order_relaxed);
    return message::TimestampSlot{slot};
  }
  return message::TimestampSlot::none;
}

std::optional<Nanoseconds> Channel::takeTimestamp(message::TimestampSlot slot) {
  const uint32_t index = number(slot) % kTimestampSlots;
  const std::atomic_ref clock(reinterpret_cast<Timestamp*>(timestamps_.data())[index].gpuNanoseconds);
  const uint64_t time = clock.load(std::memory_order_acquire);
  if (time == 0) return std::nullopt;
  clock.store(0, std::memory_order_relaxed);
  control().slotIsClaimed[index].store(false, std::memory_order_release);
  return Nanoseconds(time);
}

}  // namespace gpurr::inline recorder
