// Code and memory are named by the hashes of their pieces, so that each piece is stored once.
#pragma once

#include <compare>
#include <vector>

#include "support/basics.h"

namespace gpurr::inline traces {

constexpr uint64_t kPieceBytes = kMiB;

struct Hash {
  uint64_t low = 0;
  uint64_t high = 0;

  bool isOfZeros() const { return low == 0 && high == 0; }
  auto operator<=>(const Hash&) const = default;
};

Hash hashOfPiece(ByteView piece);

struct Content {
  uint64_t size = 0;
  std::vector<Hash> pieces;

  bool operator==(const Content&) const = default;
};

// Calls `visit` with each piece of `bytes`.
template <class Visit>
void forEachPiece(ByteView bytes, const Visit& visit) {
  for (size_t offset = 0; offset < bytes.size(); offset += kPieceBytes) {
    visit(bytes.subspan(offset, std::min(kPieceBytes, bytes.size() - offset)));
  }
}

// Extends a content whose size is a whole number of pieces.
void appendDigest(Content& content, ByteView bytes);
Content digestOf(ByteView bytes);

}  // namespace gpurr::inline traces
