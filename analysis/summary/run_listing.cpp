#include "analysis/summary/run_listing.h"

#include <numeric>

#include "analysis/compare/measured.h"
#include "support/error.h"

namespace gpurr::inline analysis {
namespace {

// The same choice as Run::typical() makes.
uint32_t medianRepetition(const std::vector<Nanoseconds>& totals) {
  std::vector<uint32_t> repetitions(totals.size());
  std::iota(repetitions.begin(), repetitions.end(), 0);
  return medianOf(repetitions, [&](uint32_t repetition) { return totals[repetition]; });
}

}  // namespace

RunListing::RunListing(File file, std::optional<size_t> run, Repetitions repetitions) : scan_(std::move(file)) {
  if (const std::optional<size_t> index = runOf(head(), run).index()) {
    run_ = static_cast<RunId>(*index);
    const std::vector<Nanoseconds>& totals = scan_.totalsOf(*run_);
    if (repetitions == Repetitions::median && !totals.empty()) onlyRepetition_ = medianRepetition(totals);
    repetitionCount_ = onlyRepetition_ ? 1 : totals.size();
  }
  scan_.forEachRecord([&](const Record& record) {
    std::visit(
        Overloaded{[&](const OneOf<Operation, Times, Range, PlacementSlice, ReplayedQmd> auto& one) { add(one); },
                   [](const auto& /*in the head*/) {}},
        record);
  });
}

const Device& RunListing::device() const { return run_ ? head().deviceOf(head().runs[number(*run_)]) : head().device; }

void RunListing::requireTimes() const {
  if (repetitionCount_ == 0 || medianOf(scan_.totalsOf(run_.value())) <= Nanoseconds(0)) throw lacksTimes(head());
}

void RunListing::add(const Operation& operation) {
  Entry entry{kindOf(operation), operation.stream, operation.thread, operation.isUntimed, launches_.next(operation)};
  if (const auto* launch = operation.as<Launch>()) {
    entry.function = launch->function;
    entry.shape = shapeOf(*launch, head()[launch->function]);
  }
  entries_.append(entry);
}

void RunListing::add(const Times& times) {
  if (times.run != run_ || times.repetition != onlyRepetition_.value_or(times.repetition)) return;
  uint64_t slot = (onlyRepetition_ ? 0 : times.repetition) * scan_.operationCount() + number(times.first);
  for (const std::optional<Interval>& interval : times.intervals) times_.set(slot++, interval);
}

void RunListing::add(const Range& range) {
  const StoredRange stored{store(bytesOfText(range.name)), range.thread, number(range.first), number(range.end),
                           range.time.start};
  ranges_.append(stored);
  for (uint64_t id = stored.first; id < stored.end;) {
    const std::optional<StoredRange> known = innermost_[id];
    const bool isInner = !known || stored.opened > known->opened;
    if (isInner && stored.holds(entries_[id])) innermost_.set(id, stored);
    // Skipping the ranges within this one keeps deep nesting from taking quadratic time.
    id = !isInner && (!known->thread || known->thread == stored.thread) ? known->end : id + 1;
  }
}

void RunListing::add(const PlacementSlice& slice) {
  if (slice.run != run_) return;
  const Entry entry = (*this)[slice.operation];
  const std::optional<uint64_t> previous = lastSlice_[number(slice.operation)];
  const uint64_t placed = previous ? slices_[*previous].firstBlock + slices_[*previous].sms.size / sizeof(SmId) : 0;
  if (!entry.launch || slice.firstBlock != placed || placed + slice.blocks.sms.size() > entry.shape.blocks()) {
    throw badInput("{} is corrupt: the placement of operation {} does not match its blocks", head().name,
                   number(slice.operation));
  }
  lastSlice_.set(number(slice.operation), slices_.size());
  slices_.append({store(std::as_bytes(std::span(slice.blocks.sms))),
                  store(std::as_bytes(std::span(slice.blocks.starts))), placed, previous});
}

RunListing::Stretch RunListing::store(ByteView bytes) {
  const Stretch stretch{bytes_.size(), bytes.size()};
  bytes_.write(stretch.offset, bytes);
  return stretch;
}

std::string RunListing::textAt(Stretch stretch) const {
  std::string text(stretch.size, '\0');
  bytes_.read(stretch.offset, std::as_writable_bytes(std::span(text)));
  return text;
}

std::optional<std::string> RunListing::rangeOf(OperationId id) const {
  const std::optional<StoredRange> range = innermost_[number(id)];
  return range ? std::optional(textAt(range->name)) : std::nullopt;
}

BlockPlacement RunListing::placementOf(OperationId id) const {
  BlockPlacement blocks;
  for (std::optional<uint64_t> next = lastSlice_[number(id)]; next; next = slices_[*next].previous) {
    const StoredSlice slice = slices_[*next];
    const size_t count = slice.sms.size / sizeof(SmId);
    blocks.sms.resize(std::max(blocks.sms.size(), slice.firstBlock + count));
    blocks.starts.resize(blocks.sms.size());
    bytes_.read(slice.sms.offset, std::as_writable_bytes(std::span(blocks.sms).subspan(slice.firstBlock, count)));
    bytes_.read(slice.starts.offset, std::as_writable_bytes(std::span(blocks.starts).subspan(slice.firstBlock, count)));
  }
  return blocks;
}

Bytes RunListing::replayedQmdOf(OperationId id) const {
  const Stretch stretch = replayedQmds_[number(id)];
  Bytes qmd(stretch.size);
  bytes_.read(stretch.offset, qmd);
  return qmd;
}

void RunListing::forEachRange(const std::function<void(const std::string&, Interval)>& visit) const {
  for (uint64_t index = 0; index < ranges_.size(); ++index) {
    const StoredRange range = ranges_[index];
    std::optional<Interval> span;
    for (uint64_t id = range.first; id < range.end; ++id) {
      const Entry entry = entries_[id];
      const std::optional<Interval> one =
          range.holds(entry) && !entry.isUntimed ? timeOf(OperationId{id}) : std::nullopt;
      if (one) span = span ? Interval{std::min(span->start, one->start), std::max(span->end, one->end)} : one;
    }
    if (span) visit(textAt(range.name), *span);
  }
}

}  // namespace gpurr::inline analysis
