#include "traces/blob_store.h"

#include <algorithm>

#include "support/error.h"

namespace gpurr {

void BlobStore::readPiece(Hash piece, MutableBytes into) const {
  if (piece.isOfZeros()) {
    std::memset(into.data(), 0, into.size());
    return;
  }
  try {
    const auto found = blobs_.find(piece);
    if (found == blobs_.end()) throw badInput("a piece of code or memory is missing");
    chunks_.unpack(found->second, into);
  } catch (const Error& error) {
    throw error.within(chunks_.name());
  }
}

void BlobStore::read(const Content& content, MutableBytes into, uint64_t offset) const {
  for (uint64_t done = 0; done < into.size(); done += kPieceBytes) {
    readPiece(content.pieces.at((offset + done) / kPieceBytes),
              into.subspan(done, std::min(kPieceBytes, into.size() - done)));
  }
}

Bytes BlobStore::read(const Content& content) const {
  Bytes bytes(content.size);
  read(content, bytes);
  return bytes;
}

}  // namespace gpurr
