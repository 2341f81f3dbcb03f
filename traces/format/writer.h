// Writes a trace as a stream of records.
#pragma once

#include <set>

#include "traces/format/blob_pipeline.h"
#include "traces/format/codec.h"

namespace gpurr::inline traces {

class TraceWriter {
 public:
  // Memory is written while the recorded program waits, so it gets the faster compression.
  enum class Material : uint8_t { code, memory };

  explicit TraceWriter(File file) : chunks_(std::move(file)) {}

  void add(const Record& record);
  // Extends a content whose size is a whole number of pieces, and stores those pieces that the file lacks.
  void store(Content& content, ByteView bytes, Material material);
  bool lacks(Hash piece) const { return !piece.isOfZeros() && !stored_.contains(piece); }
  // Makes what was added readable, should the writer die.
  void flush();
  void finish();

  size_t piecesStored() const { return stored_.size(); }
  uint64_t bytesWritten() const { return chunks_.bytesWritten(); }

 private:
  ChunkWriter chunks_;
  BlobPipeline blobs_{chunks_};
  Compressor compressor_;
  Words pending_;
  uint64_t recordBytes_ = 0;
  std::set<Hash> stored_;
};

}  // namespace gpurr::inline traces
