#include "support/paged_vector.h"

#include <array>
#include <random>

#include "tests/support/catch.h"

namespace gpurr::test {

TEST_CASE("a paged vector holds what a plain one does, far beyond its memory") {
  using Entry = std::array<uint32_t, 3>;  // some straddle two pages
  std::vector<Entry> plain(50'000);
  PagedVector<Entry> paged(2 * PagedBytes::kPageBytes);
  std::minstd_rand random(1);
  for (uint32_t step = 1; step <= 3000; ++step) {
    const size_t index = random() % plain.size();
    paged.set(index, plain[index] = {step, step + 1, step + 2});
  }
  size_t different = 0;
  for (size_t index = 0; index < plain.size(); ++index) different += paged[index] != plain[index] ? 1 : 0;
  CHECK(different == 0);
}

}  // namespace gpurr::test
