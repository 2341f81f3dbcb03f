#include "replayer/simulator/running_kernel.h"

#include <cmath>
#include <queue>

namespace gpurr::sim {
namespace {

// So much of a kernel is waiting that a fuller SM does not lengthen.
constexpr SimTime kStartAndDrain = 2000;

// How many whole periods have passed, and one more for that which is under way.
uint64_t periodsBegun(SimTime elapsed, SimTime period, uint64_t most) {
  const double begun = period > 0 ? std::ceil(elapsed / period) : static_cast<double>(most);
  return begun >= static_cast<double>(most) ? most : std::max<uint64_t>(1, static_cast<uint64_t>(begun));
}

}  // namespace

double RunningKernel::bandwidth() const {
  if (isAlone()) return cost().bandwidth;
  uint64_t running = 0;
  for (const Batch& batch : batches_) running += batch.wave.blocks;
  const uint64_t alone = std::min<uint64_t>(cost().grid.blocks, cost().footprint.blocksPerWave);
  return cost().bandwidth * static_cast<double>(running) / static_cast<double>(alone);
}

// The tighter of the two limits decides. In a thin last wave its SMs make it faster.
void RunningKernel::share(double slowdownByMemory) {
  slowdown_ = slowdownByMemory;
  if (isAlone() || batches_.empty()) return;
  double blocks = 0;
  double pace = 0;
  for (const Batch& batch : batches_) {
    blocks += static_cast<double>(batch.wave.blocks);
    pace += pool_.paceOf(batch.wave, cost().grid);
  }
  const double bySms = blocks / pace / cost().grid.waveTime(cost().blocksOnSmAtFirst());
  const double stretchable = 1 - kStartAndDrain / std::max(kStartAndDrain, cost().wavesAlone());
  slowdown_ = bySms > 1 ? std::max(1 + (bySms - 1) * stretchable, slowdownByMemory) : bySms * slowdownByMemory;
  // Thin waves that others have split off may add up to less than whole ones, but no neighbour makes a kernel faster.
  if (const SimTime left = lastEnd() - progress_; undispatched_ == 0 && left > 0)
    slowdown_ = std::max(slowdown_, (cost().wavesAlone() - timeOnSms()) / left);
}

SimTime RunningKernel::lastEnd() const {
  return std::ranges::max_element(batches_, {}, &Batch::progressAtEnd)->progressAtEnd();
}

SimTime RunningKernel::timeLeft() const {
  if (isAlone()) return (cost().wavesAlone() - progress_) * slowdown_;
  if (batches_.empty())
    return cost().wavesAlone() * static_cast<double>(undispatched_) / static_cast<double>(cost().grid.blocks);
  if (undispatched_ == 0) return std::max(0.0, lastEnd() - progress_) * slowdown_;
  double running = 0;
  double blockTimeLeft = 0;
  for (const Batch& batch : batches_) {
    running += static_cast<double>(batch.wave.blocks);
    blockTimeLeft += static_cast<double>(batch.wave.blocks) * (batch.progressAtEnd() - progress_);
  }
  const double moreWaves = std::max(1.0, static_cast<double>(undispatched_) / running);
  return (blockTimeLeft / running + moreWaves * batches_.front().each) * slowdown_;
}

void RunningKernel::runAlone() {
  firstStart_ = aloneSince_ = now_;
  undispatched_ = 0;
}

void RunningKernel::placeWavesSoFar() {
  const SimTime since = *std::exchange(aloneSince_, std::nullopt);
  const Footprint& footprint = cost().footprint;
  const SimTime ofFullWaves = static_cast<double>(footprint.fullWaves) * cost().fullWave;
  const bool isInLastWave = footprint.fullWaves == 0 || (footprint.lastOnOneSm > 0 && progress_ >= ofFullWaves);
  const auto nextWave = [&] { return pool_.choose(cost().grid, undispatched_, *submission_.territory); };
  undispatched_ = cost().grid.blocks;
  if (!isInLastWave) return start(nextWave(), periodsBegun(progress_, cost().fullWave, footprint.fullWaves), 0, since);

  if (footprint.fullWaves > 0) {
    const Batch full{nextWave(), footprint.fullWaves, cost().fullWave, 0, since};
    notePlacement(full);
    undispatched_ -= full.repeats * full.wave.blocks;
  }
  start(nextWave(), 1, ofFullWaves, since + (progress_ > 0 ? (now_ - since) * ofFullWaves / progress_ : 0));
  // From here on, it is the slowdown that makes a thin wave shorter.
  if (const SimTime thin = cost().waveTime(footprint.lastOnOneSm); thin > 0)
    progress_ = ofFullWaves + (progress_ - ofFullWaves) * batches_.back().each / thin;
}

void RunningKernel::expectCompany() {
  if (isAlone()) placeWavesSoFar();
  for (Batch& batch : batches_) {
    const uint64_t begun = periodsBegun(progress_ - batch.progressAtStart, batch.each, batch.repeats);
    undispatched_ += (std::exchange(batch.repeats, begun) - begun) * batch.wave.blocks;
  }
}

bool RunningKernel::dispatch(const SmSet& barred) {
  Wave wave = pool_.choose(cost().grid, undispatched_, *submission_.territory, barred);
  if (wave.blocks == 0 || (cost().isCooperative && wave.blocks < undispatched_)) return false;
  start(std::move(wave), 1, progress_, now_);
  firstStart_ = firstStart_.value_or(now_);
  if (!cost().hasFixedBlocks) mergeLastWave();
  return true;
}

// A kernel starts on each SM as the previous one leaves it, which would split its waves. Waves that start close
// together become one, at their mean start, which keeps the work the same.
void RunningKernel::mergeLastWave() {
  constexpr double kClose = 0.5;  // of a wave
  const Batch& last = batches_.back();
  const auto earlier = std::find_if(batches_.begin(), batches_.end() - 1, [&](const Batch& batch) {
    return batch.repeats == 1 && progress_ - batch.progressAtStart < kClose * last.each;
  });
  if (earlier == batches_.end() - 1) return;
  Wave& wave = earlier->wave;
  wave.blocks += last.wave.blocks;
  std::ranges::copy(last.wave.shares, std::back_inserter(wave.shares));
  std::ranges::copy(last.wave.smOfBlock, std::back_inserter(wave.smOfBlock));
  const double weight = static_cast<double>(last.wave.blocks) / static_cast<double>(wave.blocks);
  earlier->progressAtStart += weight * (progress_ - earlier->progressAtStart);
  earlier->startedAt += weight * (now_ - earlier->startedAt);
  batches_.pop_back();
}

void RunningKernel::start(Wave wave, uint64_t repeats, SimTime progressAtStart, SimTime startedAt) {
  pool_.occupy(wave, cost());
  undispatched_ -= repeats * wave.blocks;
  const SimTime each = cost().waveTime(cost().blocksOnSmAtFirst());
  batches_.push_back({std::move(wave), repeats, each, progressAtStart, startedAt});
}

SimTime RunningKernel::nextMilestone() const {
  if (isAlone()) return cost().wavesAlone();
  return std::max(progress_, std::ranges::min_element(batches_, {}, &Batch::progressAtEnd)->progressAtEnd());
}

void RunningKernel::advance(SimTime elapsed, bool reachesEvent) {
  progress_ = reachesEvent ? nextMilestone() : std::min(nextMilestone(), progress_ + elapsed / slowdown_);
}

// All its waves take blocks from one queue. Each takes less than its share, so the last waves are placed one by one.
uint64_t RunningKernel::safeRepeats() const {
  double blocksPerRepeat = 0;
  for (const Batch& batch : batches_) blocksPerRepeat += static_cast<double>(batch.wave.blocks);
  const auto share = static_cast<uint64_t>(static_cast<double>(undispatched_) / blocksPerRepeat * (1 - 1e-9));
  return std::max<uint64_t>(share, 2) - 1;
}

bool RunningKernel::endWaves(const SmSet& barred) {
  if (isAlone()) {
    if (progress_ < cost().wavesAlone()) return false;
    if (submission_.placement != nullptr) {
      placeWavesSoFar();
      for (const Batch& batch : batches_) {
        notePlacement(batch);
        pool_.release(batch.wave, cost());
      }
      writePlacement();
    }
    batches_.clear();
    aloneSince_.reset();
    undispatched_ = 0;
    return true;
  }

  uint64_t ending = 0;
  for (const Batch& batch : batches_) ending += batch.progressAtEnd() <= progress_ ? batch.wave.blocks : 0;
  const bool hasBlocksForAll = undispatched_ > ending;
  bool freesRoom = false;
  for (auto batch = batches_.begin(); batch != batches_.end();) {
    if (batch->progressAtEnd() > progress_) {
      ++batch;
      continue;
    }
    notePlacement(*batch);
    const auto isClaimed = [&](const Share& share) { return share.meets(barred); };
    if (hasBlocksForAll && undispatched_ > batch->wave.blocks && std::ranges::none_of(batch->wave.shares, isClaimed)) {
      batch->repeats = safeRepeats();
      batch->progressAtStart = progress_;
      batch->startedAt = now_;
      undispatched_ -= batch->repeats * batch->wave.blocks;
      ++batch;
    } else {
      pool_.release(batch->wave, cost());
      batch = batches_.erase(batch);
      freesRoom = true;
    }
  }
  if (isDone() && submission_.placement != nullptr) writePlacement();
  return freesRoom;
}

void RunningKernel::notePlacement(const Batch& batch) {
  if (submission_.placement == nullptr) return;
  const SimTime progressed = progress_ - batch.progressAtStart;
  placed_.emplace_back(batch).each = progressed > 0 ? batch.each * (now_ - batch.startedAt) / progressed : 0;
}

void RunningKernel::writePlacement() {
  BlockPlacement& blocks = *submission_.placement;
  blocks.sms.reserve(cost().grid.blocks);
  blocks.starts.reserve(cost().grid.blocks);
  using Next = std::tuple<SimTime, size_t, uint64_t>;  // a start, its batch, and which repeat of it
  std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
  for (size_t index = 0; index < placed_.size(); ++index) queue.emplace(placed_[index].startedAt, index, 0);
  while (!queue.empty()) {
    const auto [start, index, repeat] = queue.top();
    queue.pop();
    const Batch& batch = placed_[index];
    batch.wave.appendSmsTo(blocks.sms, *submission_.territory);
    blocks.starts.resize(blocks.sms.size(), Nanoseconds(std::llround(start - submission_.began)));
    if (repeat + 1 < batch.repeats)
      queue.emplace(batch.startedAt + static_cast<double>(repeat + 1) * batch.each, index, repeat + 1);
  }
}

}  // namespace gpurr::sim
