#include "replayer/plan/side_by_side.h"

#include "support/format.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

// Gives a tenant's ids their place after those that the merged trace has already.
template <class Id>
auto shiftBy(size_t count) {
  return [count](Id id) { return static_cast<Id>(number(id) + count); };
}

void appendWorkload(Trace& merged, const Trace& trace, uint32_t tenant) {
  const auto module = shiftBy<ModuleId>(merged.modules.size());
  const auto function = shiftBy<FunctionId>(merged.functions.size());
  const auto stream = shiftBy<StreamId>(merged.streams.size());
  const auto operation = shiftBy<OperationId>(merged.operations.size());

  std::ranges::copy(trace.modules, std::back_inserter(merged.modules));
  for (Function one : trace.functions) {
    if (one.module) one.module = module(*one.module);
    merged.functions.push_back(std::move(one));
  }
  for (const Stream& one : trace.streams) merged.streams.push_back({one.kind, one.priority, tenant, one.smCount});
  for (Operation one : trace.operations) {
    if (auto* launch = std::get_if<Launch>(&one.action)) {
      launch->function = function(launch->function);
      launch->allowedSms.clear();
    }
    // The merged trace has no allocations.
    if (!one.usesStream()) one.action = HostWait{HostWait::For::device};
    one.stream = stream(one.stream);
    merged.operations.push_back(std::move(one));
  }
  for (const auto& [id, standIn] : trace.standIns)
    merged.standIns[operation(id)] = {operation(id), standIn.exchange, standIn.time};
  for (Range range : trace.ranges) {
    range.first = operation(range.first);
    range.end = operation(range.end);
    merged.ranges.push_back(std::move(range));
  }
  std::ranges::copy(trace.gaps.losses, std::back_inserter(merged.gaps.losses));
  if (trace.gaps.damage) merged.gaps.damage = trace.gaps.damage;
}

void add(Verification::Counts& sum, const Verification::Counts& more) {
  sum = {sum.identical + more.identical, sum.different + more.different, sum.nondeterministic + more.nondeterministic,
         sum.close + more.close, sum.withinSpread + more.withinSpread};
}

bool hasResults(const Verification& memory) {
  return memory.allocations.total() + memory.downloads.total() + memory.globals.total() > 0;
}

void appendRun(Run& merged, const Run& run, const Trace& trace, uint32_t member, size_t firstOperation) {
  const auto operation = shiftBy<OperationId>(firstOperation);
  const Repetition& times = *run.typical();
  trace.forEachOperation([&](OperationId id, const Operation& /*operation*/) {
    if (const auto interval = times[id]) merged.repetitions.front().set(operation(id), *interval);
  });
  for (const auto& [id, blocks] : run.placement) merged.placement[operation(id)] = blocks;

  RunInfo& info = merged.info;
  for (const Diagnostic& note : run.info.notes) info.notes.push_back(note.about(trace.name));
  for (Grant grant : run.info.grants) {
    grant.rule = format("{}: {}", trace.name, grant.rule);
    grant.member = member;
    info.grants.push_back(std::move(grant));
  }
  info.isCalibrated = info.isCalibrated && run.info.isCalibrated;
  info.expectedError = std::max(info.expectedError, run.info.expectedError);
  info.conditions.throttleReasons |= run.info.conditions.throttleReasons;
  if (!run.info.memory) return;
  Verification& memory = info.memory ? *info.memory : info.memory.emplace();
  add(memory.allocations, run.info.memory->allocations);
  add(memory.downloads, run.info.memory->downloads);
  add(memory.globals, run.info.memory->globals);
  // A member with nothing to check must not pass for verified because the others have results.
  memory.uncheckedParts += std::max<uint64_t>(run.info.memory->uncheckedParts, hasResults(*run.info.memory) ? 0 : 1);
}

}  // namespace

double MemberRuns::slowdown() const {
  return static_cast<double>(together.meanTotal().count()) /
         static_cast<double>(std::max<int64_t>(1, alone.meanTotal().count()));
}

Trace mergeTenants(std::span<const Tenant> tenants, std::span<const MemberRuns> runs) {
  const Trace& first = *tenants.front().trace;
  const RunInfo& firstRun = runs.front().together.info;
  Trace merged{.origin = {first.origin.kind, first.origin.toolVersion},
               .device = first.deviceOf(runs.front().together)};
  Run run{{.origin = firstRun.origin,
           .driverVersion = firstRun.driverVersion,
           .isCalibrated = true,
           .conditions = firstRun.conditions,
           .statedTraits = firstRun.statedTraits},
          {Repetition()}};

  std::vector<std::string> partitions;
  for (uint32_t index = 0; index < tenants.size(); ++index) {
    const Trace& trace = *tenants[index].trace;
    appendRun(run, runs[index].together, trace, index, merged.operations.size());
    appendWorkload(merged, trace, index);
    merged.origin.command.push_back(trace.name);
    partitions.push_back(runs[index].together.info.partition);
  }
  merged.name = joined(merged.origin.command, " beside ");
  run.info.partition = joined(partitions, " beside ");
  merged.runs.push_back(std::move(run));
  return merged;
}

}  // namespace gpurr::inline replayer
