#include "traces/format/validator.h"

#include <algorithm>

#include "support/error.h"
#include "traces/format/limits.h"

namespace gpurr::inline traces {
namespace {

// No GPU or host has addresses this large, and sums of a few such numbers cannot overflow.
constexpr uint64_t kAddressLimit = uint64_t{1} << 57;

void require(bool holds, std::string_view otherwise) {
  if (!holds) throw badInput("{}", otherwise);
}

void requireAtMost(uint64_t count, uint64_t most, std::string_view what) {
  if (count > most) throw badInput("there are more {} than the limit of {}", what, most);
}

template <class Id>
void requireDefined(Id id, uint64_t count, std::string_view what) {
  if (number(id) >= count) throw badInput("{} {} is used but was never defined", what, number(id));
}

bool isWithin(Dim3 dim, Dim3 most) {
  return dim.x > 0 && dim.y > 0 && dim.z > 0 && dim.x <= most.x && dim.y <= most.y && dim.z <= most.z;
}

bool productIsAddressable(uint64_t a, uint64_t b) { return b == 0 || a < kAddressLimit / b; }

void requirePossible(const Region& region, const Extent& extent) {
  require(extent.rowBytes > 0 && extent.rows > 0 && extent.slices > 0, "a copy or fill is empty");
  require(number(region.address) < kAddressLimit && productIsAddressable(extent.rowBytes, extent.rows) &&
              productIsAddressable(extent.rowBytes * extent.rows, extent.slices) &&
              productIsAddressable(region.rowPitch, extent.rows) &&
              productIsAddressable(region.slicePitch, extent.slices),
          "a copy or fill reaches beyond any address");
}

void requireSmsBelow(const std::vector<SmId>& sms, uint32_t count) {
  require(std::ranges::all_of(sms, [&](SmId sm) { return number(sm) < count; }),
          "a record names an SM that its GPU lacks");
}

}  // namespace

void Validator::admit(const Record& record) {
  require(std::holds_alternative<Origin>(record) != hasOrigin_, "a trace has one origin, which comes first");
  std::visit(Overloaded{
                 [&](const Origin& origin) {
                   require(!origin.rank || origin.rank->rank < origin.rank->size, "a rank lies beyond its job");
                   hasOrigin_ = true;
                 },
                 [&](const Device& device) {
                   require(smCount_ == 0 || smCount_ == device.profile.smCount(), "the GPU changes its size");
                   smCount_ = device.profile.smCount();
                 },
                 [&](const Module&) { ++modules_; },
                 [&](const Function& function) {
                   check(function);
                   ++functions_;
                 },
                 [&](const Stream&) { ++streams_; },
                 [&](const Allocation& allocation) {
                   check(allocation);
                   allocationSizes_.push_back(allocation.range.size);
                 },
                 [&](const Operation& operation) {
                   check(operation);
                   ++operations_;
                 },
                 [&](const HostBytes& bytes) { requireDefined(bytes.operation, operations_, "operation"); },
                 [&](const RunInfo& run) {
                   runs_.push_back({run.device ? run.device->profile.smCount() : smCount_});
                   requireSmsBelow(run.sms, runs_.back().smCount);
                   for (const Grant& grant : run.grants) {
                     for (const auto* sms : {&grant.asked, &grant.granted, &grant.seen})
                       requireSmsBelow(*sms, runs_.back().smCount);
                   }
                 },
                 [&](const Times& times) { check(times); },
                 [&](const Completions& completions) {
                   requireDefined(RunId{0}, runs_.size(), "run");
                   for (const auto& end : completions.ends) requireDefined(end.first, operations_, "operation");
                 },
                 [&](const PlacementSlice& slice) { check(slice); },
                 [&](const Range& range) {
                   require(range.first <= range.end && number(range.end) <= operations_,
                           "a range covers operations that were never defined");
                 },
                 [&](const ReplayedQmd& replayed) {
                   requireDefined(replayed.run, runs_.size(), "run");
                   requireDefined(replayed.operation, operations_, "operation");
                 },
                 [&](const StandIn& standIn) { check(standIn); },
                 [](const Texture&) {},
                 [](const Limit&) {},
                 [](const Loss&) {},
                 [](const ClockSample&) {},
                 [](const Saving&) {},
             },
             record);
  requireAtMost(runs_.size(), kMaxRuns, "runs");
  requireAtMost(repetitions_ * operations_, kMaxTimeSlots, "repetitions times operations");
}

void Validator::check(const Function& function) const {
  requireAtMost(function.name.size(), kMaxKernelNameBytes, "bytes in a kernel's name");
  if (function.module) requireDefined(*function.module, modules_, "module");
  for (const Parameter parameter : function.parameters) {
    require(uint64_t{parameter.offset} + parameter.size <= kMaxArgumentBytes, "a parameter lies beyond the limit");
  }
}

void Validator::check(const Allocation& allocation) const {
  const AddressRange range = allocation.range;
  require(range.size > 0 && range.size < kAddressLimit && number(range.start) < kAddressLimit,
          "an allocation has an impossible address or size");
  require(!allocation.initial || allocation.initial->size == range.size,
          "an allocation's contents do not match its size");
  if (allocation.kind == Allocation::Kind::global) requireDefined(allocation.module, modules_, "module");
}

void Validator::check(const Operation& operation) const {
  require(smCount_ > 0, "there are operations but no GPU");
  if (operation.usesStream()) requireDefined(operation.stream, streams_, "stream");
  const auto requireAllocation = [&](AllocationId id) { requireDefined(id, allocationSizes_.size(), "allocation"); };
  operation.visit([&](const Launch& launch) { check(launch); },
                  [](const Copy& copy) {
                    requirePossible(copy.to, copy.extent);
                    requirePossible(copy.from, copy.extent);
                    require(!copy.to.onHost() || !copy.from.onHost(), "a copy does not involve the GPU");
                  },
                  [](const Fill& fill) {
                    requirePossible(fill.to, fill.extent);
                    require((fill.elementBytes == 1 || fill.elementBytes == 2 || fill.elementBytes == 4) &&
                                fill.extent.rowBytes % fill.elementBytes == 0 && fill.extent.slices == 1,
                            "a fill has an impossible shape");
                  },
                  [&](const Allocate& allocate) { requireAllocation(allocate.allocation); },
                  [&](const Free& free) { requireAllocation(free.allocation); },
                  [&](const Check& hashed) {
                    requireAllocation(hashed.allocation);
                    require(hashed.expected.size == allocationSizes_[number(hashed.allocation)],
                            "a check does not match its allocation's size");
                  },
                  [](const OneOf<RecordEvent, WaitForEvent, HostWait, GraphLaunch> auto&) {});
}

void Validator::check(const Launch& launch) const {
  requireDefined(launch.function, functions_, "function");
  const Dim3 grid = launch.grid;
  const Dim3 cluster = launch.cluster;
  require(isWithin(grid, {INT32_MAX, UINT16_MAX, UINT16_MAX}) && isWithin(launch.block, {1024, 1024, 1024}) &&
              isWithin(cluster, {64, 64, 64}) && grid.x % cluster.x == 0 && grid.y % cluster.y == 0 &&
              grid.z % cluster.z == 0,
          "a launch has an impossible grid, block or cluster");
  require(launch.blockTime >= Nanoseconds(0), "a launch's blocks have a negative duration");
  requireSmsBelow(launch.allowedSms, smCount_);
  require(launch.arguments.size() <= kMaxArgumentBytes, "a launch has more argument bytes than CUDA allows");
  for (const Launch::Attribute& attribute : launch.attributes) {
    require(attribute.value.size() <= Launch::kMaxAttributeBytes, "a launch attribute is too long");
  }
}

void Validator::check(const StandIn& standIn) const {
  constexpr uint64_t kMostBuffers = 1 << 16;
  constexpr uint64_t kLargestBuffer = uint64_t{1} << 40;
  const Exchange& exchange = standIn.exchange;
  requireDefined(standIn.operation, operations_, "operation");
  requireAtMost(exchange.inputs.size() + exchange.outputs.size(), kMostBuffers, "buffers in a stand-in");
  for (const auto* buffers : {&exchange.inputs, &exchange.outputs}) {
    for (const auto& [range, peer] : *buffers) {
      require(range.size > 0 && range.size < kLargestBuffer && number(range.start) < kAddressLimit,
              "a stand-in's buffer has an impossible address or size");
    }
  }
  require(standIn.time >= Nanoseconds(0) && standIn.time < std::chrono::hours(24), "a stand-in has an impossible time");
  require(standIn.hasBytes() || standIn.input.size + standIn.output.size == 0,
          "a stand-in's bytes do not match its buffers");
}

void Validator::check(const Times& times) {
  requireDefined(times.run, runs_.size(), "run");
  require(number(times.first) <= operations_ && times.intervals.size() <= operations_ - number(times.first),
          "there are times for operations that were never defined");
  std::vector<RepetitionSeen>& repetitions = runs_[number(times.run)].repetitions;
  require(times.repetition <= repetitions.size(), "a repetition is skipped");
  if (times.repetition == repetitions.size()) {
    repetitions.emplace_back();
    ++repetitions_;
  }
  auto& [entries, busy] = repetitions[times.repetition];
  require(number(times.first) == entries, "the times of a repetition have a gap");
  entries += times.intervals.size();
  for (const std::optional<Interval>& interval : times.intervals) {
    if (!interval) continue;
    require(interval->start > -kMaxTime && interval->end < kMaxTime && (busy += interval->duration()) < kMaxTime,
            "a repetition lasts longer than the limit of nine years");
  }
}

void Validator::check(const PlacementSlice& slice) const {
  requireDefined(slice.run, runs_.size(), "run");
  requireDefined(slice.operation, operations_, "operation");
  requireSmsBelow(slice.blocks.sms, runs_[number(slice.run)].smCount);
  require(std::ranges::all_of(slice.blocks.starts, [](Nanoseconds start) { return abs(start) < kMaxTime; }),
          "a block starts later than the limit of nine years");
}

}  // namespace gpurr::inline traces
