// Judges a result that differs from replay to replay, as sums of atomics do: does the recording lie within the spread?
//
// A trace does not know the types of its memory, so the distance is one that suits them all: in how many low bits of
// each 16 does a sample lie outside the others? The recording is measured against the replays, and each replay against
// the other replays in the same way. That shows how far out a sample may be by chance.
#pragma once

#include "support/basics.h"

namespace gpurr::inline replayer {

class Spread {
 public:
  // With fewer, the replays say too little about each other.
  static constexpr size_t kLeastReplays = 6;

  explicit Spread(size_t replays)
      : noisy_(replays + 1), steady_(replays + 1), distances_(replays + 1), scrambled_(replays + 1) {}

  // Takes the same stretch of the result from each sample, with the replays in the order in which they ran.
  void add(ByteView recorded, std::span<const ByteView> replays);

  enum class Verdict : uint8_t {
    within,
    outside,
    borderline,  // outside, but by so little that a rare event could explain it
    rounded,     // outside only by the rounding of a few sums, whose terms may have come in a rare order
    tooWide,     // the replays agree on so little that anything would pass
    clock,       // it holds a time, which grows from run to run
  };
  Verdict judge() const;

 private:
  // In bits.
  struct Excess {
    uint64_t total = 0;
    uint64_t worstBlock = 0;
    void add(uint64_t ofBlock);
  };
  class Block;

  void add(const Block& block);
  void addScrambled(const Block& block);
  bool meanIsWithin(uint64_t leniency) const;
  // `steady` is the recording's excess in the blocks on which the replays agree.
  bool recordingIsWithin(uint64_t leniency, const Excess& steady) const;
  Verdict judgeScrambled() const;

  // These four have an entry for each replay, and then one for the recording.
  std::vector<Excess> noisy_;                     // in blocks that vary among the other samples
  std::vector<Excess> steady_;                    // in blocks on which the other samples agree
  std::vector<uint64_t> distances_;               // from the first replay, in bits, over all values that vary
  std::vector<std::vector<uint32_t>> scrambled_;  // the words of blocks that are too noisy to compare in place
  Excess beyondRounding_;  // the recording's steady excess, without the blocks that are merely rounded otherwise
  uint64_t blocks_ = 0;
  uint64_t roundedBlocks_ = 0;
  uint32_t chosenUpTo_ = UINT32_MAX;
  uint64_t varyingLanes_ = 0;
  uint64_t varyingValues_ = 0;
  uint64_t varyingBlocks_ = 0;
  uint64_t blocksWithFlips_ = 0;
  bool holdsScrambled_ = false;
  bool holdsClock_ = false;
};

}  // namespace gpurr::inline replayer
