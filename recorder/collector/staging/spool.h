// A window's messages, set aside so that its trace can be built later without the program waiting for that.
#pragma once

#include <set>

#include "recorder/collector/staging/piece_store.h"

struct ZSTD_CCtx_s;

namespace gpurr::inline recorder {

// Whether a message is for the window, or a fact about its process.
enum class Scope : uint8_t { window, process };

// Some messages, compressed. Copies share the bytes.
struct SpoolBlock {
  std::vector<SharedPiece> packed;
  uint64_t plainBytes = 0;
  std::vector<SharedPiece> named;  // by its StagedPieces messages, in order

  uint64_t packedBytes() const;
  using Handler = std::function<void(Scope, const message::Any&, std::span<const SharedPiece> named)>;
  void forEachMessage(const Handler& handle) const;
};

class Spool : Immovable {
 public:
  using Sink = std::function<void(SpoolBlock)>;
  // What a spool may hold of one window, or of a flight recorder's time between two snapshots.
  static constexpr uint64_t kMostPackedBytes = 2 * kGiB;

  Spool(Staging& staging, const PieceStore& pieces, Channel& channel, Sink sink);

  // These throw if the staging has no room.
  void add(Scope scope, const message::Any& any);
  // Takes the latest timestamps, and passes on what has been added.
  void flush();
  // Forgets it and what was not passed on, but still frees their timestamp slots.
  void skip(const message::Any& any);

  // The transfers of copies whose host side has not come.
  const std::set<message::Serial>& awaited() const { return awaited_; }

 private:
  void watch(const message::Any& any);
  std::vector<message::TimestampsTaken::One> takeTimestamps();
  void append(Scope scope, const message::Any& any);

  Staging& staging_;
  const PieceStore& pieces_;
  Channel& channel_;
  Sink sink_;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> compressor_;
  Bytes plain_;
  Bytes packed_;
  std::vector<SharedPiece> named_;
  std::vector<message::TimestampSlot> slots_;
  std::set<message::Serial> awaited_;
};

}  // namespace gpurr::inline recorder
