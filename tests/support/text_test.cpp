#include "support/text.h"

#include "support/units.h"
#include "tests/support/catch.h"

namespace gpurr::test {

TEST_CASE("control characters and other bytes are escaped") {
  CHECK(printable("a\x1b[2J\n\xc2\x9b") == "a\\x1b[2J\\x0a\\xc2\\x9b");
}

TEST_CASE("visible characters stay as they are spelt, and invisible or broken ones do not") {
  CHECK(printable("größe/模型 é.gpurr") == "größe/模型 é.gpurr");
  CHECK(printable("a\xe2\x80\xae") == R"(a\xe2\x80\xae)");  // NOLINT(misc-misleading-bidirectional): the point
  CHECK(printable("\xe2\x80\xa8") == R"(\xe2\x80\xa8)");
  CHECK(printable("\xc0\x9b\xed\xa0\x80\xef\xbf\xbf") == R"(\xc0\x9b\xed\xa0\x80\xef\xbf\xbf)");
  CHECK(printable("\xe2\x1bö\xc3") == "\\xe2\\x1bö\\xc3");
}

TEST_CASE("numbers collapse into ranges") {
  CHECK(asRanges({0, 1, 2, 5, 7, 8}) == "0-2,5,7-8");
  CHECK(asRanges({}).empty());
}

TEST_CASE("quantities are shown to three digits") {
  CHECK(formatDuration(2'920'032ns) == "2.92 ms");
  CHECK(formatDuration(-45'900ns) == "-45.9 us");
  CHECK(formatDuration(7ns) == "7 ns");
  CHECK(formatSize(496 * kMiB) == "496 MiB");
}

TEST_CASE("quantities are read as people type them") {
  CHECK(parseDuration("1.5s") == 1500ms);
  CHECK(parseDuration(" 200 MS") == 200ms);
  CHECK(parseSize("512") == 512);
  CHECK(parseSize("64m") == 64 * kMiB);
  CHECK(parseSize("1.5GiB") == 1536 * kMiB);
  CHECK(parseSize("2GB") == 2'000'000'000);
  CHECK(parsePercentage("2.5%") == 0.025);
}

TEST_CASE("a quantity that is ambiguous or too large is refused") {
  CHECK_THROWS_WITH(parseDuration("5"), has("not a duration"));
  CHECK_THROWS_WITH(parseDuration("-1s"), has("not a duration"));
  CHECK_THROWS_WITH(parseSize("1,5GiB"), has("not a size"));
  CHECK_THROWS_WITH(parseSize("99999999999999GiB"), has("not a size"));
  CHECK_THROWS_WITH(parsePercentage("5"), has("not a percentage"));
}

}  // namespace gpurr::test
