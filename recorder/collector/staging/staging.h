// Holds what traces are yet to be made of: in memory up to a limit, and beyond that in a nameless file.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "support/file.h"
#include "traces/model/content.h"

namespace gpurr::inline recorder {

class Staging;

// At most one piece's worth of bytes. Its room is free again when it is destroyed.
class StagedPiece : Immovable {
 public:
  // It stands in for memcpy where the piece is whole and stays in memory. `to` is then the start of a page.
  using Copier = std::function<void(std::byte* to, ByteView from)>;
  StagedPiece(Staging& staging, ByteView bytes, const Copier& copy);
  ~StagedPiece();

  size_t size() const { return size_; }
  // In `buffer`, unless it is in memory anyway.
  ByteView read(Bytes& buffer) const;

  // Its hash in a trace, once one has needed it.
  std::optional<Hash> hash() const;
  void noteHash(Hash hash) const;

 private:
  Staging& staging_;
  size_t size_;
  // One of these three has it.
  Bytes small_;
  std::byte* cell_ = nullptr;
  std::optional<uint64_t> offsetInFile_;
  mutable std::optional<Hash> hash_;
};

using SharedPiece = std::shared_ptr<const StagedPiece>;

// For any number of threads.
class Staging : Immovable {
 public:
  // Without a limit, it takes half of the memory that is available when it is first used. The file goes beside `trace`.
  Staging(std::optional<uint64_t> mostMemory, std::string trace) : mostMemory_(mostMemory), trace_(std::move(trace)) {}
  ~Staging();

  // Takes all its memory from the host now, and keeps it. Fresh pages are slower to get than the GPU is to fill them.
  void reserve();
  // Takes pages from the host, within the limit, until that many bytes could be kept without fresh ones.
  void prepareRoom(uint64_t bytes, const std::stop_token& stop);

  // Throws if there is no room.
  SharedPiece keep(ByteView bytes, const StagedPiece::Copier& copy = {}) {
    return std::make_shared<StagedPiece>(*this, bytes, copy);
  }

 private:
  friend StagedPiece;

  // These need the lock.
  bool takeMemory(uint64_t bytes);
  void mapArena();
  std::byte* takeCell();
  std::byte* takeFreshCell();
  void giveBack(std::byte* cell);
  uint64_t takeOffset();
  void giveBack(uint64_t offset);

  std::mutex mutex_;
  std::optional<uint64_t> mostMemory_;
  uint64_t memoryTaken_ = 0;
  MutableBytes arena_;
  bool isReserved_ = false;
  uint64_t cellsTouched_ = 0;
  std::vector<std::byte*> freeCells_;

  std::string trace_;
  File file_;
  uint64_t mostInFile_ = 0;
  uint64_t fileBytes_ = 0;
  std::vector<uint64_t> freeOffsets_;
};

}  // namespace gpurr::inline recorder
