#include "replayer/simulator/borrowed_times.h"

#include <cmath>
#include <set>

#include "gpu/kernel_name.h"
#include "replayer/simulator/measurements.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "support/text.h"

namespace gpurr::sim {
namespace {

using Kind = std::tuple<std::string, Dim3, Dim3, Dim3, uint64_t>;

// A copy or fill is matched by its direction and size.
Kind kindOfWork(const Operation& operation, const Trace& trace, std::map<FunctionId, std::string>& signatures) {
  if (const auto* launch = operation.as<Launch>()) {
    const auto [entry, isNew] = signatures.try_emplace(launch->function);
    if (isNew) entry->second = demangledName(trace[launch->function].name);
    return {entry->second, launch->grid, launch->block, launch->cluster, launch->dynamicSharedBytes};
  }
  return {std::string(kindOf(operation)), {}, {}, {}, bytesMovedBy(operation)};
}

struct Lender {
  std::vector<SimTime> times;
  size_t lent = 0;
  std::optional<SimTime> median;

  SimTime next() {
    if (lent < times.size()) return times[lent++];
    return median ? *median : median.emplace(medianOf(times));
  }
};

std::map<Kind, Lender> lendersIn(const Trace& baseline) {
  // Only what was measured on the whole GPU.
  Trace whole = baseline;
  std::erase_if(whole.runs, [&](const Run& run) {
    const bool isConfined = !run.info.sms.empty() && run.info.sms.size() < baseline.deviceOf(run).profile.smCount();
    return isConfined || run.info.hasNarrowRules() || !run.info.traits().isMeasured;
  });
  const Plan plan = makePlan(whole, whole.device, {});
  const Measurements measurements(plan);
  std::map<Kind, Lender> lenders;
  std::map<FunctionId, std::string> signatures;
  for (const Step& step : plan.steps) {
    if (const auto measured = measurements.timeOf(step.operation))
      lenders[kindOfWork(whole[step.operation], whole, signatures)].times.push_back(measured->time);
  }
  return lenders;
}

}  // namespace

void requireLendable(const Trace& baseline, const Profile& borrower) {
  const Profile& lender = baseline.device.profile;
  if (lender.architecture() != borrower.architecture() || lender.smCount() != borrower.smCount()) {
    throw badInput("{} is from {}, and times are not carried across GPUs", baseline.name, lender.name);
  }
  if (lendersIn(baseline).empty()) throw badInput("{} has no times that were measured on a whole GPU", baseline.name);
}

Run borrowTimes(const Trace& dryRun, const Trace& baseline) {
  std::map<Kind, Lender> lenders = lendersIn(baseline);
  std::map<FunctionId, std::string> signatures;
  std::set<std::string> without;
  Repetition times;
  dryRun.forEachOperation([&](OperationId id, const Operation& operation) {
    if (!operation.isWork()) return;
    const auto lender = lenders.find(kindOfWork(operation, dryRun, signatures));
    if (lender != lenders.end())
      return times.set(id, {times.total(), times.total() + Nanoseconds(std::llround(lender->second.next()))});
    if (const auto* launch = operation.as<Launch>()) without.insert(shortName(dryRun[launch->function].name));
  });

  Run run{{.origin = RunOrigin::borrowed, .notes = {diagnostics::timesBorrowed(baseline.name)}}, {std::move(times)}};
  for (const std::string& kernel : without)
    run.info.notes.push_back(diagnostics::noTimeToBorrow(baseline.name, kernel));
  return run;
}

}  // namespace gpurr::sim
