#include "recorder/collector/staging/staging.h"

#include <sys/mman.h>

#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

// How many of sixteen pieces go to pages that the process already has, with one piece staged before.
size_t piecesInPreparedPages(uint64_t limit, uint64_t prepared) {
  const Sandbox box;
  Staging staging(limit, box.path("t.gpurr"));
  const Bytes piece(kPieceBytes);
  std::vector<SharedPiece> kept{staging.keep(piece)};
  staging.prepareRoom(prepared, {});
  size_t resident = 0;
  const auto look = [&](std::byte* to, ByteView /*from*/) {
    unsigned char state = 0;
    REQUIRE(mincore(to + kPieceBytes - 4 * kKiB, 1, &state) == 0);
    resident += state & 1U;
  };
  while (kept.size() <= 16) kept.push_back(staging.keep(piece, look));
  return resident;
}

}  // namespace

TEST_CASE("staging prepares as much room as is asked for, within its limit") {
  CHECK(piecesInPreparedPages(64 * kMiB, 0) == 0);
  CHECK(piecesInPreparedPages(64 * kMiB, 8 * kMiB) == 8);
  CHECK(piecesInPreparedPages(4 * kMiB, 8 * kMiB) == 3);
}

}  // namespace gpurr::test
