#include "replayer/simulator/deadlock.h"

#include "support/text.h"

namespace gpurr::sim {
namespace {

bool holdsAnyOf(const RunningKernel& kernel, const SmSet& sms) {
  if (kernel.isAlone()) return kernel.sms().meets(sms);
  return std::ranges::any_of(kernel.batches(), [&](const RunningKernel::Batch& batch) {
    return std::ranges::any_of(batch.wave.shares, [&](const Share& share) { return share.meets(sms); });
  });
}

}  // namespace

Error deadlockOf(const RunningKernel& stuck, const BlockScheduler& scheduler, std::span<const Plan* const> plans) {
  const auto nameOf = [&](const RunningKernel& kernel) {
    const Job job = kernel.submission().job;
    const Plan& plan = *plans[job.tenant];
    return describeWork(plan.trace, plan[job.step].operation) + (plans.size() > 1 ? " of " + plan.trace.name : "");
  };
  constexpr size_t kMostNamed = 4;
  std::vector<std::string> causes;
  bool isAhead = true;
  for (const RunningKernel& kernel : scheduler.kernels()) {
    isAhead = isAhead && &kernel != &stuck;
    if (causes.size() == kMostNamed) break;
    if (holdsAnyOf(kernel, stuck.sms())) {
      causes.push_back(format("held by {}{}", &kernel == &stuck ? "its own blocks" : nameOf(kernel),
                              kernel.isMoving() ? "" : ", waiting at a grid barrier"));
    } else if (isAhead && kernel.undispatched() > 0 && kernel.sms().meets(stuck.sms())) {
      causes.push_back(format("promised to {}", nameOf(kernel)));
    }
  }
  if (causes.empty()) causes.emplace_back("taken by other work whenever they free up");

  const Job job = stuck.submission().job;
  const Plan& plan = *plans[job.tenant];
  return finding("deadlock: {} waits for ever for room for {}{} on SMs {}, which are {}", nameOf(stuck),
                 counted(stuck.undispatched(), "block"), stuck.cost().isCooperative ? " at once" : "",
                 formatSms(plan[plan[job.step].partition].sms()), joined(causes, "; and "))
      .advising("a partition that holds all its blocks, and that no other work shares");
}

}  // namespace gpurr::sim
