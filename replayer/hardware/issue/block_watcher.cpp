#include "replayer/hardware/issue/block_watcher.h"

namespace gpurr::inline replayer {
namespace {

using Note = BlockStubs::Note;

size_t mostStepsIn(std::span<const Batch> batches) {
  return std::ranges::max(batches, {}, [](const Batch& batch) { return batch.steps.size(); }).steps.size();
}

}  // namespace

BlockWatcher::BlockWatcher(const Driver& driver, const Plan& plan, std::span<const Batch> batches,
                           std::vector<uint64_t> programs)
    : driver_(driver),
      plan_(plan),
      programs_(std::move(programs)),
      stubs_(driver, mostStepsIn(batches)),
      stream_(createStream(driver)) {
  requirePlacementFitsInMemory({&plan, 1});
  uint64_t most = 1;
  for (const Batch& batch : batches) {
    uint64_t blocks = 0;
    for (const Step& step : batch.steps) blocks += blocksOf(step);
    most = std::max(most, blocks);
  }
  notes_ = allocateDevice(driver, most * sizeof(Note));
}

uint64_t BlockWatcher::blocksOf(const Step& step) const {
  const auto* launch = plan_.trace[step.operation].as<Launch>();
  return launch != nullptr && step.isTimed ? launch->grid.volume() : 0;
}

void BlockWatcher::addDetour(const Batch& batch, size_t index, QmdEdits& edits) const {
  if (blocksOf(batch.steps[index]) == 0) return;
  edits.detour = {programs_[number(batch.first) + index], stubs_.programOf(index)};
  edits.leastRegisters = std::max(edits.leastRegisters, BlockStubs::kRegisters);
}

void BlockWatcher::begin(const Batch& batch) {
  std::vector<BlockStubs::Target> targets;
  blocksInBatch_ = 0;
  for (const Step& step : batch.steps) {
    targets.push_back({programs_[number(batch.first) + targets.size()], notes_.get() + blocksInBatch_ * sizeof(Note)});
    blocksInBatch_ += blocksOf(step);
  }
  if (blocksInBatch_ == 0) return;
  stubs_.aim(targets);
  driver_.memsetD8Async(number(notes_.get()), 0, blocksInBatch_ * sizeof(Note), stream_.get());
  driver_.streamSynchronize(stream_.get());
}

void BlockWatcher::collect(const Batch& batch, std::span<const Interval> intervals, uint64_t originNs) {
  if (blocksInBatch_ == 0) return;
  std::vector<Note> notes(blocksInBatch_);
  driver_.memcpyAsync(number(addressOf(notes.data())), number(notes_.get()), notes.size() * sizeof(Note),
                      stream_.get());
  driver_.streamSynchronize(stream_.get());

  std::span<const Note> rest = notes;
  for (size_t index = 0; index < batch.steps.size(); ++index) {
    const Step& step = batch.steps[index];
    const uint64_t blocks = blocksOf(step);
    if (blocks > 0)
      placement_[step.operation] = placementOf(step, rest.first(blocks), originNs + intervals[index].start.count());
    rest = rest.subspan(blocks);
  }
}

BlockPlacement BlockWatcher::placementOf(const Step& step, std::span<const Note> notes, uint64_t startNs) const {
  const Partition& partition = plan_[step.partition];
  BlockPlacement blocks;
  for (const Note& note : notes) {
    if (!note.isWritten())
      throw finding("block {} of {} was not seen to run", blocks.sms.size(), describeWork(plan_.trace, step.operation));
    if (!std::ranges::binary_search(partition.sms(), note.sm())) {
      throw finding("block {} of {} ran on SM {}, outside its partition {}", blocks.sms.size(),
                    describeWork(plan_.trace, step.operation), number(note.sm()), partition.name());
    }
    blocks.sms.push_back(note.sm());
    blocks.starts.push_back(note.since(startNs));
  }
  return blocks;
}

}  // namespace gpurr::inline replayer
