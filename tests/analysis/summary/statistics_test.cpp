#include "analysis/summary/statistics.h"

#include <random>

#include "tests/support/catch.h"

namespace gpurr::test {

TEST_CASE("critical values of t are those of the tables") {
  CHECK(criticalT(0.05, 1) == Approx(12.706).epsilon(1e-3));
  CHECK(criticalT(0.05, 2) == Approx(4.303).epsilon(1e-3));
  CHECK(criticalT(0.01, 5) == Approx(4.032).epsilon(1e-3));
  CHECK(criticalT(0.001, 10) == Approx(4.587).epsilon(1e-3));
  CHECK(criticalT(0.05, 120) == Approx(1.980).epsilon(1e-3));
}

TEST_CASE("p99 is by nearest rank") {
  std::vector<Nanoseconds> values;
  for (int value = 200; value > 0; --value) values.emplace_back(value);
  CHECK(tailOf(values).p99 == 198ns);
  CHECK(tailOf(values).largest == 200ns);
  CHECK(tailOf({1ns, 3ns, 2ns}).p99 == 3ns);
}

TEST_CASE("an interval misses the true change about as often as it says") {
  const size_t repetitions = GENERATE(5, 15, 40);
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, 1000);
  const auto sample = [&](double mean) {
    std::vector<Nanoseconds> times(repetitions);
    std::ranges::generate(times, [&] { return Nanoseconds(std::lround(mean + normal(random))); });
    return times;
  };
  int misses = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Difference difference = differenceOf(sample(100'000), sample(103'000), {}, 0.05);
    if (std::abs(difference.change - 3000) > difference.margin) ++misses;
  }
  CHECK(misses > 10);  // with five repetitions it errs on the wide side
  CHECK(misses < 140);
}

TEST_CASE("times that alternate between two levels neither raise an alarm nor hide a change") {
  std::vector<Nanoseconds> before;
  std::vector<Nanoseconds> after;
  for (int repetition = 0; repetition < 21; ++repetition) {
    before.push_back(repetition % 2 == 0 ? 100us : 110us);
    after.push_back(repetition % 2 == 0 ? 111us : 101us);
  }
  const Difference difference = differenceOf(before, after, {}, 0.05);
  CHECK(difference.change == 1000);
  CHECK(difference.margin < 1000);
}

TEST_CASE("one interrupted repetition does not widen an interval") {
  const std::vector<Nanoseconds> calm = {100us, 101us, 102us, 103us, 104us};
  const std::vector<Nanoseconds> interrupted = {100us, 101us, 102us, 103us, 900us};
  CHECK(differenceOf(calm, interrupted, {}, 0.05).margin == differenceOf(calm, calm, {}, 0.05).margin);
}

}  // namespace gpurr::test
