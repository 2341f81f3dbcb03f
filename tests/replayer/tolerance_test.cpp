#include "replayer/tolerance.h"

#include <algorithm>
#include <cmath>

#include "tests/support/catch.h"

namespace gpurr::test {
namespace {

template <class T>
bool close(const std::vector<T>& actual, const std::vector<T>& expected, const std::vector<std::string>& spellings) {
  std::vector<Tolerance> tolerances;
  std::ranges::transform(spellings, std::back_inserter(tolerances), Tolerance::parse);
  return areClose(std::as_bytes(std::span(actual)), std::as_bytes(std::span(expected)), tolerances);
}

}  // namespace

TEST_CASE("a tolerance is absolute below 1 and relative above") {
  CHECK(close<float>({1000.005F, 5e-6F, -0.0F}, {1000, 0, 0}, {"f32:1e-5"}));
  CHECK(!close<float>({1000, 0, 1000.02F}, {1000, 0, 1000}, {"f32:1e-5"}));
  CHECK(!close<float>({2e-5F}, {0}, {"f32:1e-5"}));
  CHECK(close<double>({1 + 1e-13}, {1}, {"f64:1e-12"}));
  CHECK(!close<double>({1 + 1e-11}, {1}, {"f64:1e-12"}));
}

TEST_CASE("half-precision numbers are read as such, under whichever tolerance takes them") {
  CHECK(close<uint16_t>({0x3c01, 0x0001}, {0x3c00, 0}, {"f16:1e-3"}));
  CHECK(!close<uint16_t>({0x3c02}, {0x3c00}, {"f16:1e-3"}));
  CHECK(!close<uint16_t>({0x3f81, 0x3f81}, {0x3f80, 0x3f80}, {"f32:1e-5"}));
  CHECK(close<uint16_t>({0x3f81, 0x3f81}, {0x3f80, 0x3f80}, {"f32:1e-5", "bf16:1e-2"}));
}

TEST_CASE("no tolerance excuses another integer, an infinity or a new NaN") {
  CHECK(!close<uint32_t>({7}, {5}, {"f32:0.5", "f64:0.5", "bf16:0.5"}));
  CHECK(!close<float>({1}, {INFINITY}, {"f32:1"}));
  CHECK(!close<float>({NAN}, {1}, {"f32:1"}));
  CHECK(close<float>({NAN}, {-NAN}, {"f32:0"}));
}

TEST_CASE("a tolerance needs a known type and a bound") {
  for (const char* text : {"", "f32", "f32:", "i32:1", "f32:-1", "f32:inf", "f32:1e-5x", "f32:1:2"}) {
    CHECK_THROWS_WITH(Tolerance::parse(text), has("is not a tolerance"));
  }
}

}  // namespace gpurr::test
