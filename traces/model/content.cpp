#include "traces/model/content.h"

#include <xxhash.h>

namespace gpurr::inline traces {

Hash hashOfPiece(ByteView piece) {
  // A buffer equals itself shifted by one byte only if all its bytes are the same.
  const bool zeros =
      piece.empty() || (piece[0] == std::byte{0} && std::memcmp(piece.data(), piece.data() + 1, piece.size() - 1) == 0);
  if (zeros) return {};
  const XXH128_hash_t hash = XXH3_128bits(piece.data(), piece.size());
  return {hash.low64, hash.high64};
}

void appendDigest(Content& content, ByteView bytes) {
  forEachPiece(bytes, [&](ByteView piece) { content.pieces.push_back(hashOfPiece(piece)); });
  content.size += bytes.size();
}

Content digestOf(ByteView bytes) {
  Content content;
  appendDigest(content, bytes);
  return content;
}

}  // namespace gpurr::inline traces
