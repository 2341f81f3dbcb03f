#include "replayer/backend.h"

#include "support/error.h"

namespace gpurr::inline replayer {

LoadedJob::LoadedJob(Job job) : job_(std::move(job)) { requireWellFormed(job_); }

std::optional<std::string> LoadedJob::obstacle(const Setting& setting) {
  const Device& gpu = device();
  for (const auto& [trace, request] : tenantsOf(job_, setting)) {
    try {
      makePlan(*trace, gpu, request);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::finding) throw;
      return (job_.members.size() > 1 ? error.within(trace->name) : error).what();
    }
  }
  return std::nullopt;
}

std::vector<Plan> LoadedJob::plansFor(const Setting& setting) {
  std::vector<Plan> plans;
  for (const auto& [trace, request] : tenantsOf(job_, setting)) plans.push_back(makePlan(*trace, device(), request));
  return plans;
}

}  // namespace gpurr::inline replayer
