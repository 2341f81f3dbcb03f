#include "traces/format/blob_store.h"

#include <algorithm>

#include "support/error.h"

namespace gpurr::inline traces {

std::shared_ptr<BlobStore> BlobStore::duplicate() const {
  auto other = std::make_shared<BlobStore>(chunks_.file().duplicate());
  other->blobs_ = blobs_;
  other->kept_ = kept_;
  return other;
}

Content BlobStore::keep(ByteView bytes) {
  forEachPiece(bytes, [&](ByteView piece) { kept_.try_emplace(hashOfPiece(piece), piece.begin(), piece.end()); });
  return digestOf(bytes);
}

void BlobStore::readPiece(Hash piece, MutableBytes into) const {
  if (piece.isOfZeros()) {
    std::memset(into.data(), 0, into.size());
    return;
  }
  if (const auto kept = kept_.find(piece); kept != kept_.end() && kept->second.size() == into.size()) {
    std::memcpy(into.data(), kept->second.data(), into.size());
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

}  // namespace gpurr::inline traces
