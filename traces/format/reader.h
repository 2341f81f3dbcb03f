// Reads a trace record by record, holding one chunk at a time.
#pragma once

#include <memory>

#include "traces/format/blob_store.h"
#include "traces/format/codec.h"
#include "traces/format/validator.h"

namespace gpurr::inline traces {

// What is missing from a trace. If there is nothing, it is complete.
struct Gaps {
  std::optional<std::string> damage;  // why reading stopped before the trailer
  std::vector<Loss> losses;

  bool none() const { return !damage && losses.empty(); }
  // The first reason why the work itself is not all there, if it is not.
  std::optional<std::string> missingWork() const;
  // One printable line for each gap.
  std::vector<std::string> describe() const;
};

class TraceReader {
 public:
  // Blobs are always checked when they are fetched; `whilePassing` checks them all, at the cost of reading them.
  enum class CheckBlobs : uint8_t { whenFetched, whilePassing };

  explicit TraceReader(File file, CheckBlobs checkBlobs = CheckBlobs::whenFetched);

  // Empty at the trailer, or where the readable part ends. Throws if not even the origin can be read, or if
  // intact bytes make no sense.
  std::optional<Record> next();

  // Final once next() has returned nothing.
  const Gaps& gaps() const { return gaps_; }
  const std::shared_ptr<BlobStore>& blobs() const { return blobs_; }

 private:
  void readChunk();
  void stop(const std::string& why);

  std::shared_ptr<BlobStore> blobs_;
  CheckBlobs checkBlobs_;
  Validator validator_;
  Gaps gaps_;
  uint64_t offset_ = sizeof(FileHeader);
  Words chunk_;
  std::span<const uint64_t> unread_;
  uint64_t recordsRead_ = 0;
  uint64_t recordBytes_ = 0;
  bool ended_ = false;
};

}  // namespace gpurr::inline traces
