#include "traces/writer.h"

namespace gpurr {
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
    if (hash.isOfZeros() || !stored_.insert(hash).second) return;
    blobs_.add(piece, hash, material == Material::code ? kThoroughLevel : kFastLevel);
  });
  content.size += bytes.size();
}

void TraceWriter::flush() {
  blobs_.drain();
  if (pending_.empty()) return;
  chunks_.append(compressor_.pack(ChunkKind::records, std::as_bytes(std::span(pending_)), kThoroughLevel));
  pending_.clear();
}

void TraceWriter::finish() {
  flush();
  chunks_.append(compressor_.pack(ChunkKind::trailer, {}, kFastLevel));
}

}  // namespace gpurr
