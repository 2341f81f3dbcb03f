// Fetches the code and memory of a trace from its file when they are needed.
#pragma once

#include <algorithm>
#include <map>

#include "traces/format/chunks.h"

namespace gpurr::inline traces {

class BlobStore {
 public:
  explicit BlobStore(File file) : chunks_(std::move(file)) {}

  const ChunkReader& chunks() const { return chunks_; }
  void add(const Chunk& blob) { blobs_.try_emplace(blob.header.piece, blob); }

  // Another store of the same file, and bytes that only it holds, in memory.
  std::shared_ptr<BlobStore> duplicate() const;
  Content keep(ByteView bytes);
  // With the file, all that another process needs to make the same store.
  const std::map<Hash, Chunk>& inFile() const { return blobs_; }
  const std::map<Hash, Bytes>& inMemory() const { return kept_; }

  bool holds(Hash piece) const { return piece.isOfZeros() || blobs_.contains(piece) || kept_.contains(piece); }
  bool holds(const Content& content) const {
    return std::ranges::all_of(content.pieces, [this](Hash piece) { return holds(piece); });
  }

  // The stretch starts at a piece, and ends at one or with the content.
  void read(const Content& content, MutableBytes into, uint64_t offset = 0) const;
  Bytes read(const Content& content) const;

 private:
  void readPiece(Hash piece, MutableBytes into) const;

  ChunkReader chunks_;
  std::map<Hash, Chunk> blobs_;
  std::map<Hash, Bytes> kept_;
};

}  // namespace gpurr::inline traces
