#include "replayer/extract/noise.h"

#include "replayer/float_encoding.h"

namespace gpurr::inline replayer {
namespace {

// Of a typical value. With more noise than this, the bound would let a wrong result pass.
constexpr double kMostNoise = 1.0 / (2 * kNoiseMargin);
constexpr size_t kFewValues = 8;
// Below this, the bits are more likely an integer.
constexpr double kLeastTypical = 1e-30;

std::optional<Capture::Noise> noiseAs(Tolerance::Type type, std::span<const Bytes> samples,
                                      const std::vector<size_t>& varyingWords) {
  const FloatEncoding& encoding = encodingOf(type);
  double largestDifference = 0;
  double largestValue = 0;
  std::vector<double> sizes;
  for (const size_t at : varyingWords) {
    for (int shift = 0; shift < 64; shift += encoding.bits()) {
      const double first = encoding.decode(wordAt(samples.front(), at) >> shift).value;
      double difference = 0;
      for (const Bytes& sample : samples) {
        const double value = encoding.decode(wordAt(sample, at) >> shift).value;
        if (!std::isfinite(value)) return std::nullopt;
        difference = std::max(difference, std::abs(value - first));
      }
      if (difference == 0) continue;
      largestDifference = std::max(largestDifference, difference);
      largestValue = std::max(largestValue, sizes.emplace_back(std::abs(first)));
    }
  }
  // Only the signs of zeros vary.
  if (sizes.empty()) return Capture::Noise{type, 0};
  const double typical = medianOf(sizes);
  if (typical < kLeastTypical || largestDifference > kMostNoise * typical) return std::nullopt;
  return Capture::Noise{
      type, kNoiseMargin * std::max(largestDifference, std::ldexp(largestValue, -encoding.fractionBits - 1))};
}

}  // namespace

std::optional<Capture::Noise> noiseAmong(std::span<const Bytes> samples) {
  std::vector<size_t> varyingWords;
  uint64_t varyingBits = 0;
  for (size_t at = 0; at < samples.front().size(); at += sizeof(uint64_t)) {
    uint64_t bits = 0;
    for (const Bytes& sample : samples) bits |= wordAt(sample, at) ^ wordAt(samples.front(), at);
    if (bits != 0) varyingWords.push_back(at);
    varyingBits |= bits;
  }
  // The narrowest type that fits. Read as a wider one, the lower of two numbers would go unseen; read as a narrower
  // one, the low half of a number has any size at all. Only where few values vary can that fit by chance.
  using Type = Tolerance::Type;
  const bool mayBeNarrow = (varyingBits & 0xffff'0000'ffff'0000) != 0 && varyingWords.size() >= kFewValues;
  for (const Type type : {Type::bf16, Type::f16, Type::f32, Type::f64}) {
    if (encodingOf(type).bits() == 16 && !mayBeNarrow) continue;
    if (const auto noise = noiseAs(type, samples, varyingWords)) return noise;
  }
  return std::nullopt;
}

}  // namespace gpurr::inline replayer
