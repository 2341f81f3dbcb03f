#include "traces/format/writer.h"

namespace gpurr::inline traces {
namespace {

// Long enough to span several steps of a model, whose launches then cost little more than their differences.
constexpr size_t kRecordChunkBytes = 2 * kMiB;
constexpr int kThoroughLevel = 3;
constexpr int kFastLevel = -1;

}  // namespace

void TraceWriter::add(const Record& record) {
  appendMessage(pending_, record);
  if (std::span(pending_).size_bytes() >= kRecordChunkBytes) flush();
}

void TraceWriter::store(Content& content, ByteView bytes, Material material) {
  forEachPiece(bytes, [&](ByteView piece) {
    const Hash hash = content.pieces.emplace_back(hashOfPiece(piece));
    if (!lacks(hash)) return;
    stored_.insert(hash);
    blobs_.add(piece, hash, material == Material::code ? kThoroughLevel : kFastLevel);
  });
  content.size += bytes.size();
}

void TraceWriter::flush() {
  blobs_.drain();
  if (pending_.empty()) return;
  const ByteView plain = std::as_bytes(std::span(pending_));
  recordBytes_ += plain.size();
  const uint64_t leastEnd = leastFileBytesFor(recordBytes_);
  const uint64_t leastBytes = leastEnd - std::min(leastEnd, bytesWritten());
  chunks_.append(compressor_.pack(ChunkKind::records, plain, kThoroughLevel, {}, leastBytes));
  pending_.clear();
}

void TraceWriter::finish() {
  flush();
  chunks_.append(compressor_.pack(ChunkKind::trailer, {}, kFastLevel));
}

}  // namespace gpurr::inline traces
