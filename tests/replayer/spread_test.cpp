#include "replayer/spread.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/support/catch.h"

namespace gpurr::test {
namespace {

using Verdict = Spread::Verdict;
using Random = std::mt19937_64;

constexpr size_t kCount = 20'000;

// `sample` makes each replay and the recording, and `change` then spoils the recording.
template <class Sample, class Change>
Verdict verdictOn(const Sample& sample, const Change& change, size_t replays = 12) {
  Random random(replays);
  std::vector<decltype(sample(random))> samples;
  while (samples.size() <= replays) samples.push_back(sample(random));
  change(samples.back());
  std::vector<ByteView> views;
  for (const auto& values : samples) views.push_back(std::as_bytes(std::span(values)));
  Spread spread(replays);
  spread.add(views.back(), std::span(views).first(replays));
  return spread.judge();
}

constexpr auto kUnchanged = [](auto& /*values*/) {};

// Values of both signs and many sizes, each with its own rounding noise.
template <class Encode>
auto noisy(double noise, Encode encode) {
  return [=](Random& random) {
    std::vector<decltype(encode(0.0))> values;
    std::normal_distribution<double> error(0, noise);
    for (size_t index = 0; index < kCount; ++index)
      values.push_back(encode(std::sin(static_cast<double>(index)) * 10 + error(random)));
    return values;
  };
}

// The true values pass, and the same with every value off by `error` do not.
template <class Encode>
void checkType(double noise, double error, Encode encode) {
  const auto sample = noisy(noise, encode);
  CHECK(verdictOn(sample, kUnchanged) == Verdict::within);
  CHECK(verdictOn(sample, [&](auto& values) {
          Random random;
          values = noisy(error, encode)(random);
        }) == Verdict::outside);
}

float asFloat(double value) { return static_cast<float>(value); }

}  // namespace

TEST_CASE("a spread is judged without knowing the type of its values") {
  checkType(1e-6, 1e-3, asFloat);
  checkType(1e-14, 1e-10, [](double value) { return value; });
  checkType(1e-4, 1, [](double value) { return static_cast<uint16_t>(std::bit_cast<uint32_t>(asFloat(value)) >> 16); });
  checkType(1e-6, 1e-3, [](double value) { return static_cast<int64_t>(std::ldexp(value, 32)); });
  checkType(1e-4, 0.5, [](double value) { return static_cast<int32_t>(value * 1000); });
}

TEST_CASE("an error of twenty times the noise shows if many values have it") { checkType(1e-4, 2e-3, asFloat); }

TEST_CASE("noise in one part of a result does not excuse another part") {
  const auto halfNoisy = [](Random& random) {
    std::vector<float> values = noisy(1e-6, asFloat)(random);
    values.resize(2 * kCount, 3);
    return values;
  };
  CHECK(verdictOn(halfNoisy, kUnchanged) == Verdict::within);
  CHECK(verdictOn(halfNoisy, [](auto& values) { values.back() = 3.1F; }) == Verdict::outside);
  CHECK(verdictOn(halfNoisy, [](auto& values) { values.back() = std::nextafter(3.0F, 4.0F); }) == Verdict::rounded);
}

TEST_CASE("sums that few threads add to are in doubt if a few are rounded otherwise, and wrong if many are") {
  constexpr size_t kRow = 128;
  const auto oneNoisyRow = [](Random& random) {
    std::vector<float> values = noisy(1e-6, asFloat)(random);
    std::fill(values.begin() + kRow, values.end(), 3);
    return values;
  };
  const auto verdictWithRows = [&](size_t rows, float value) {
    return verdictOn(oneNoisyRow, [&](auto& values) { std::fill_n(values.rbegin(), rows * kRow, value); });
  };
  CHECK(verdictWithRows(6, std::nextafter(3.0F, 4.0F)) == Verdict::rounded);
  CHECK(verdictWithRows(6, 3.001F) == Verdict::outside);
  CHECK(verdictWithRows(100, std::nextafter(3.0F, 4.0F)) == Verdict::outside);
}

TEST_CASE("a few sums amid noisy ones may be rounded otherwise in the recording, though all replays agree on them") {
  constexpr size_t kSteady = 1280;
  const auto withSteadyBlock = [](Random& random) {
    std::vector<float> values = noisy(1e-6, asFloat)(random);
    std::fill_n(values.begin() + kSteady, 128, 0);
    std::ranges::copy(std::array{-5.153754F, 590.6318F, std::bit_cast<float>(7)}, values.begin() + kSteady);
    return values;
  };
  const auto verdictWith = [&](size_t index, float value) {
    return verdictOn(withSteadyBlock, [&](auto& values) { values[kSteady + index] = value; });
  };
  CHECK(verdictWith(0, -5.15381F) == Verdict::within);
  CHECK(verdictWith(0, -5.16F) == Verdict::outside);
  CHECK(verdictWith(2, std::bit_cast<float>(8)) == Verdict::outside);
  CHECK(verdictWith(3, 1e-5F) == Verdict::outside);
}

TEST_CASE("one noisy sum does not excuse a wrong value beside it") {
  const auto oneSum = [](Random& random) {
    std::vector<float> values(kCount, 3);
    values.front() = asFloat(std::normal_distribution(1000.0, 1e-3)(random));
    return values;
  };
  CHECK(verdictOn(oneSum, kUnchanged) == Verdict::within);
  CHECK(verdictOn(oneSum, [](auto& values) { values.back() = -1234.5F; }) == Verdict::outside);
}

TEST_CASE("labels that are drawn anew in each run are not taken for the same values in another order") {
  const auto labels = [](Random& random) {
    std::vector<uint32_t> values(kCount);
    std::ranges::generate(values, [&] { return 1 + random() % 4; });
    return values;
  };
  CHECK(verdictOn(labels, kUnchanged) == Verdict::tooWide);
}

TEST_CASE("a single sum is judged by its own spread") {
  const auto sum = [](Random& random) { return std::vector{asFloat(std::normal_distribution(1000.0, 1e-3)(random))}; };
  CHECK(verdictOn(sum, kUnchanged) == Verdict::within);
  CHECK(verdictOn(sum, [](auto& values) { values[0] *= 1.01F; }) == Verdict::outside);
}

TEST_CASE("a mask may have a few bits flipped, but not many") {
  const auto mask = [](Random& random) {
    std::vector<uint32_t> words(kCount, 0x5a5a'f0f0);
    for (int flip = 0; flip < 2; ++flip) words[random() % kCount] ^= 1U << random() % 32;
    return words;
  };
  CHECK(verdictOn(mask, kUnchanged) == Verdict::within);
  CHECK(verdictOn(mask, [](auto& words) { std::fill_n(words.begin(), 64, 0); }) == Verdict::outside);
}

TEST_CASE("values may come in any order, but must be the same values") {
  const auto slots = [](Random& random) {
    std::vector<uint32_t> values(kCount);
    std::iota(values.begin(), values.end(), 1);
    std::ranges::shuffle(values, random);
    return values;
  };
  CHECK(verdictOn(slots, kUnchanged) == Verdict::within);
  CHECK(verdictOn(slots, [](auto& values) { std::fill_n(values.begin(), kCount / 50, 7); }) == Verdict::outside);
}

TEST_CASE("a spread that anything would pass is not taken for agreement") {
  CHECK(verdictOn(noisy(10, asFloat), kUnchanged) == Verdict::tooWide);
  size_t made = 0;
  const auto onceWild = [&](Random& random) { return noisy(++made == 3 ? 10 : 0, asFloat)(random); };
  CHECK(verdictOn(onceWild, kUnchanged) == Verdict::tooWide);
  uint64_t now = 1'000'000'000;
  CHECK(verdictOn([&](Random& random) { return std::vector{now += 1 + random() % 5000}; }, kUnchanged) ==
        Verdict::clock);
}

}  // namespace gpurr::test
