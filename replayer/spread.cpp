#include "replayer/spread.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <set>

namespace gpurr::inline replayer {
namespace {

// Allocators align buffers to this, so a block seldom holds two.
constexpr size_t kBlockBytes = 512;
constexpr size_t kWords = kBlockBytes / sizeof(uint64_t);
constexpr size_t kLanes = kBlockBytes / sizeof(uint16_t);

// Where there is noise, a sample may lie 16 times as far outside the others as they lie apart.
constexpr int kSlackBits = 4;
// What one changed word can add.
constexpr uint64_t kFlipBits = 32;
// How many bits of a mask may differ in places where no replay's do.
constexpr uint64_t kMostNewFlips = 4;

// With this many noisy values, samples lie about equally far from each other: GROMACS's, to within half a bit.
constexpr uint64_t kLeastValuesForAMean = 4096;
constexpr double kMeanSlackBits = 1.5;

// Of one sample. Beyond that, only some values are compared.
constexpr size_t kMostScrambledWords = 1 << 16;

using Words = std::array<uint64_t, kWords>;
using Lanes = std::array<int16_t, kLanes>;

int bitsOf(int distance) { return static_cast<int>(std::bit_width(static_cast<unsigned>(std::abs(distance)))); }

uint64_t excessBits(int outside, int range) { return std::max(0, bitsOf(outside) - bitsOf(range) - kSlackBits); }

// Whether the values agree to within an eighth.
template <class Read>
bool agree(std::span<const uint64_t> samples, const Read& read) {
  const double first = read(samples.front());
  return std::ranges::all_of(samples,
                             [&](uint64_t sample) { return std::abs(read(sample) - first) <= std::abs(first) / 8; });
}

// Whether eight bytes keep their leading digits, when read as some common type. Small integers read as tiny floats.
bool keepsLeadingDigits(std::span<const uint64_t> samples) {
  const auto agreeAsFloats = [&](int bits) {
    for (int shift = 0; shift < 64; shift += bits) {
      const auto raw = [&](uint64_t word) { return static_cast<uint32_t>(word >> shift) << (32 - bits); };
      const auto isSame = [&](uint64_t word) { return raw(word) == raw(samples.front()); };
      const auto asFloat = [&](uint64_t word) { return static_cast<double>(std::bit_cast<float>(raw(word))); };
      if (!std::ranges::all_of(samples, isSame) && !agree(samples, asFloat)) return false;
    }
    return true;
  };
  return agreeAsFloats(32) || agreeAsFloats(16) ||
         agree(samples, [](uint64_t word) { return std::bit_cast<double>(word); }) ||
         agree(samples, [](uint64_t word) { return static_cast<double>(static_cast<int64_t>(word)); });
}

// Whether the samples differ as a mask's do. Rounding would change the lowest bits.
bool differByFlips(std::span<const uint64_t> samples) {
  constexpr uint64_t kLowestBits = 0x3'0000'0003;
  uint64_t changing = 0;
  for (const uint64_t sample : samples) changing |= sample ^ samples.front();
  return std::popcount(changing) <= 2 && (changing & kLowestBits) == 0;
}

// Whether they differ by no more than the rounding of sums of their largest value. Small integers are not normal.
template <class Real>
bool differByRounding(const Words& one, const Words& other) {
  using Reals = std::array<Real, kBlockBytes / sizeof(Real)>;
  const auto ours = std::bit_cast<Reals>(one);
  const auto theirs = std::bit_cast<Reals>(other);
  Real largest = 0;
  for (const Real value : ours) largest = std::max(largest, std::abs(value));
  const Real rounding = largest * std::numeric_limits<Real>::epsilon() * (1 << kSlackBits);
  return std::ranges::equal(ours, theirs, [&](Real first, Real second) {
    return std::ranges::equal(bytesOf(first), bytesOf(second)) ||
           (std::isnormal(first) && std::abs(first - second) <= std::min(rounding, std::abs(first) / 8));
  });
}

// How many words of `sample` have no partner in `other`. Both are sorted.
uint64_t unmatched(const std::vector<uint32_t>& sample, const std::vector<uint32_t>& other) {
  std::vector<uint32_t> rest;
  std::ranges::set_difference(sample, other, std::back_inserter(rest));
  return rest.size();
}

}  // namespace

// 512 bytes of every sample, padded with zeros.
class Spread::Block {
 public:
  explicit Block(size_t replays) : samples_(replays + 1) {}

  void load(ByteView recorded, std::span<const ByteView> replays, size_t offset) {
    for (size_t sample = 0; sample < samples_.size(); ++sample) {
      const ByteView rest = (sample < replays.size() ? replays[sample] : recorded).subspan(offset);
      samples_[sample] = {};
      std::memcpy(samples_[sample].data(), rest.data(), std::min(kBlockBytes, rest.size()));
    }
  }

  size_t replays() const { return samples_.size() - 1; }
  const Words& operator[](size_t sample) const { return samples_[sample]; }
  bool varies() const { return agreeingWith(0) < replays(); }

  // The replay that alone differs from all the others, if there is one.
  std::optional<size_t> loner() const {
    if (agreeingWith(0) == replays() - 1) return firstUnlike(0);
    return agreeingWith(1) == replays() - 1 ? std::optional<size_t>(0) : std::nullopt;
  }

  uint64_t bitsBetween(size_t sample, size_t other) const {
    uint64_t bits = 0;
    for (size_t word = 0; word < kWords; ++word) bits += std::popcount(samples_[sample][word] ^ samples_[other][word]);
    return bits;
  }

  // Adds to each sample how far it lies outside the other replays. Returns how many lanes vary.
  uint64_t measure(std::span<uint64_t> excess) const {
    // The two highest and the two lowest of each lane.
    Lanes high{};
    Lanes low{};
    Lanes nextHigh;
    Lanes nextLow;
    nextHigh.fill(INT16_MIN);
    nextLow.fill(INT16_MAX);
    for (size_t replay = 1; replay < replays(); ++replay) {
      const Lanes offsets = offsetsOf(replay, 0);
      for (size_t lane = 0; lane < kLanes; ++lane) {
        nextHigh[lane] = std::max(nextHigh[lane], std::min(offsets[lane], high[lane]));
        nextLow[lane] = std::min(nextLow[lane], std::max(offsets[lane], low[lane]));
        high[lane] = std::max(high[lane], offsets[lane]);
        low[lane] = std::min(low[lane], offsets[lane]);
      }
    }

    uint64_t varyingLanes = 0;
    const Lanes recorded = offsetsOf(replays(), 0);
    for (size_t lane = 0; lane < kLanes; ++lane) {
      if (const uint64_t bits = excessBits(high[lane] - nextHigh[lane], nextHigh[lane] - low[lane]))
        excess[replayAt(high[lane], lane)] += bits;
      if (const uint64_t bits = excessBits(nextLow[lane] - low[lane], high[lane] - nextLow[lane]))
        excess[replayAt(low[lane], lane)] += bits;
      excess.back() +=
          excessBits(std::max({0, recorded[lane] - high[lane], low[lane] - recorded[lane]}), high[lane] - low[lane]);
      varyingLanes += high[lane] > low[lane] ? 1 : 0;
    }
    return varyingLanes;
  }

  // Adds to each sample how far it lies from the first, in the four-byte values that vary. Returns how many do.
  uint64_t addDistances(std::span<uint64_t> bits) const {
    using Values = std::array<uint32_t, 2 * kWords>;
    const auto first = std::bit_cast<Values>(samples_[0]);
    Values changing{};
    for (size_t sample = 1; sample < samples_.size(); ++sample) {
      const auto values = std::bit_cast<Values>(samples_[sample]);
      for (size_t at = 0; at < values.size(); ++at) {
        if (sample < replays()) changing[at] |= values[at] ^ first[at];
        if (changing[at] != 0) bits[sample] += std::bit_width(std::min(values[at] - first[at], first[at] - values[at]));
      }
    }
    return changing.size() - std::ranges::count(changing, 0U);
  }

  // Counts of eight-byte words.
  struct Census {
    size_t used = 0;
    size_t varying = 0;
    size_t imprecise = 0;
    size_t growing = 0;
    size_t flipped = 0;
  };
  Census census() const {
    Census census;
    std::vector<uint64_t> values(replays());
    for (size_t word = 0; word < kWords; ++word) {
      for (size_t replay = 0; replay < replays(); ++replay) values[replay] = samples_[replay][word];
      const bool isSame = std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
      census.used += !isSame || values.front() != 0 ? 1 : 0;
      if (isSame) continue;
      ++census.varying;
      census.imprecise += keepsLeadingDigits(values) ? 0 : 1;
      census.growing += std::ranges::adjacent_find(values, std::greater_equal()) == values.end() ? 1 : 0;
      census.flipped += differByFlips(values) ? 1 : 0;
    }
    return census;
  }

 private:
  size_t agreeingWith(size_t replay) const {
    return std::count(samples_.begin(), samples_.end() - 1, samples_[replay]);
  }
  size_t firstUnlike(size_t replay) const {
    return std::ranges::find_if(samples_, [&](const Words& other) { return other != samples_[replay]; }) -
           samples_.begin();
  }

  // They wrap, so that a carry out of a lane looks small.
  Lanes offsetsOf(size_t sample, size_t from) const {
    auto offsets = std::bit_cast<Lanes>(samples_[sample]);
    const auto origin = std::bit_cast<Lanes>(samples_[from]);
    for (size_t lane = 0; lane < kLanes; ++lane) offsets[lane] = static_cast<int16_t>(offsets[lane] - origin[lane]);
    return offsets;
  }

  // The replay that lies this far from the first.
  size_t replayAt(int16_t offset, size_t lane) const {
    const auto valueIn = [&](size_t replay) { return samples_[replay][lane / 4] >> lane % 4 * 16; };
    size_t replay = 0;
    while (static_cast<int16_t>(valueIn(replay) - valueIn(0)) != offset) ++replay;
    return replay;
  }

  std::vector<Words> samples_;  // the recording is last
};

void Spread::Excess::add(uint64_t ofBlock) {
  total += ofBlock;
  worstBlock = std::max(worstBlock, ofBlock);
}

void Spread::add(ByteView recorded, std::span<const ByteView> replays) {
  const auto variesAt = [&](size_t offset) {
    if (offset >= recorded.size()) return false;
    Block neighbour(replays.size());
    neighbour.load(recorded, replays, offset);
    return neighbour.varies();
  };
  Block block(replays.size());
  for (size_t offset = 0; offset < recorded.size(); offset += kBlockBytes) {
    block.load(recorded, replays, offset);
    ++blocks_;
    if (block.varies()) {
      add(block);
      continue;
    }
    const Words& ofRecording = block[replays.size()];
    if (ofRecording == block[0]) continue;
    const bool isRounded =
        differByRounding<float>(block[0], ofRecording) || differByRounding<double>(block[0], ofRecording);
    // A few sums amid noisy ones may get one order in every replay under a mask, and have had another in the recording.
    if (isRounded && (variesAt(offset + kBlockBytes) || (offset > 0 && variesAt(offset - kBlockBytes)))) continue;
    const uint64_t bits = block.bitsBetween(replays.size(), 0);
    steady_.back().add(bits);
    if (isRounded) {
      ++roundedBlocks_;
    } else {
      beyondRounding_.add(bits);
    }
  }
}

void Spread::add(const Block& block) {
  const Block::Census census = block.census();
  if (census.growing == census.varying) {
    holdsClock_ = true;
    return;
  }
  ++varyingBlocks_;
  const std::optional<size_t> loner = block.loner();
  const bool isRareFlip = loner && census.varying <= 2;
  if (!isRareFlip && 4 * census.imprecise > census.used) return addScrambled(block);

  if (census.varying <= 2 && census.flipped == census.varying && 4 * census.used >= kWords) ++blocksWithFlips_;
  std::vector<uint64_t> excess(noisy_.size());
  varyingLanes_ += block.measure(excess);
  varyingValues_ += block.addDistances(distances_);
  for (size_t sample = 0; sample < excess.size(); ++sample) {
    if (sample == loner) {
      steady_[sample].add(block.bitsBetween(sample, sample == 0 ? 1 : 0));
    } else {
      noisy_[sample].add(excess[sample]);
    }
  }
}

// Words are chosen by their value, so the same ones are chosen wherever they lie.
void Spread::addScrambled(const Block& block) {
  holdsScrambled_ = true;
  const auto isPassedOver = [this](uint32_t word) { return word == 0 || word * 0x9e37'79b1U > chosenUpTo_; };
  for (size_t sample = 0; sample < scrambled_.size(); ++sample) {
    const auto words = std::bit_cast<std::array<uint32_t, 2 * kWords>>(block[sample]);
    std::ranges::remove_copy_if(words, std::back_inserter(scrambled_[sample]), isPassedOver);
  }
  if (scrambled_.front().size() <= kMostScrambledWords) return;
  chosenUpTo_ /= 2;
  for (std::vector<uint32_t>& words : scrambled_) std::erase_if(words, isPassedOver);
}

// An error of a few times the noise hides in each value, but not in many.
bool Spread::meanIsWithin(uint64_t leniency) const {
  if (varyingValues_ < kLeastValuesForAMean) return true;
  const auto [least, most] = std::ranges::minmax(std::span(distances_).subspan(1, distances_.size() - 2));
  const double slack = (kMeanSlackBits + static_cast<double>(leniency)) * static_cast<double>(varyingValues_);
  return distances_.back() <= most + (most - least) + static_cast<uint64_t>(slack);
}

bool Spread::recordingIsWithin(uint64_t leniency, const Excess& steady) const {
  const auto isWithin = [&](const Excess& recording, const std::vector<Excess>& bySample, uint64_t byChance) {
    Excess most;
    for (const Excess& replay : std::span(bySample).first(bySample.size() - 1))
      most = {std::max(most.total, replay.total), std::max(most.worstBlock, replay.worstBlock)};
    const auto allowed = [&](uint64_t bits) { return bits * (1 + leniency) + 3 * leniency; };
    return recording.total <= allowed(4 * most.total + byChance) &&
           recording.worstBlock <= allowed(3 * most.worstBlock + std::min(byChance, kFlipBits));
  };
  // Where the noise is a flipped bit here and there, as in a mask, the recording may have flipped others.
  const bool isMask = 2 * blocksWithFlips_ > varyingBlocks_;
  return meanIsWithin(leniency) && isWithin(noisy_.back(), noisy_, (isMask ? 2 * kFlipBits : 0) + varyingLanes_ / 16) &&
         isWithin(steady, steady_, isMask ? kMostNewFlips : 0);
}

// Atomics that hand out slots leave the same values in another order.
Spread::Verdict Spread::judgeScrambled() const {
  if (!holdsScrambled_) return Verdict::within;
  std::vector<std::vector<uint32_t>> sorted = scrambled_;
  for (std::vector<uint32_t>& words : sorted) std::ranges::sort(words);
  const auto distanceOf = [&](const auto& words) {
    return std::max(unmatched(words, sorted[0]), unmatched(sorted[0], words));
  };
  uint64_t amongReplays = 0;
  for (size_t replay = 1; replay + 1 < sorted.size(); ++replay)
    amongReplays = std::max(amongReplays, distanceOf(sorted[replay]));
  if (8 * amongReplays > sorted[0].size()) return Verdict::tooWide;
  if (distanceOf(sorted.back()) > 3 * amongReplays + sorted[0].size() / 256) return Verdict::outside;

  // Any noise among a few values, such as flags or labels, has about the same number of each.
  const bool isPermutation = amongReplays == 0 && distanceOf(sorted.back()) == 0 && !sorted[0].empty();
  const size_t distinct = std::set(sorted[0].begin(), sorted[0].end()).size();
  return isPermutation || 16 * distinct > sorted[0].size() ? Verdict::within : Verdict::tooWide;
}

Spread::Verdict Spread::judge() const {
  const Verdict ofScrambled = judgeScrambled();
  if (ofScrambled == Verdict::outside) return Verdict::outside;
  if (recordingIsWithin(0, steady_.back())) return holdsClock_ ? Verdict::clock : ofScrambled;
  // Other code rounds otherwise nearly everywhere, and a rare order of atomics only here and there.
  const Excess& steady = 4 * roundedBlocks_ <= blocks_ ? beyondRounding_ : steady_.back();
  if (recordingIsWithin(0, steady)) return Verdict::rounded;
  return recordingIsWithin(1, steady) ? Verdict::borderline : Verdict::outside;
}

}  // namespace gpurr::inline replayer
