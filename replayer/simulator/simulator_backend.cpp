#include "replayer/simulator/simulator_backend.h"

#include "replayer/simulator/ranks.h"
#include "replayer/simulator/simulator.h"
#include "support/error.h"

namespace gpurr::sim {
namespace {

class SimulatedJob : public LoadedJob {
 public:
  SimulatedJob(const Job& job, const std::optional<Device>& device)
      : LoadedJob(job), device_(device.value_or(job.members.front().trace->device)) {}

  const Device& device() override { return device_; }

  Result run(const Setting& setting) override {
    const std::vector<Plan> plans = plansFor(setting);
    const Placement placement = job().keepsPlacement ? Placement::keep : Placement::omit;
    if (measurements_.empty()) measurements_ = std::vector<Measurements>(plans.begin(), plans.end());
    if (job().protocol == Protocol::sideBySide) return {simulateSideBySide(plans, measurements_, placement)};
    if (job().protocol == Protocol::ranks) return {simulateRanks(plans, measurements_, placement)};
    Result result;
    result.byMember.push_back({simulate(plans.front(), measurements_.front(), placement)});
    return result;
  }

 private:
  Device device_;
  std::vector<Measurements> measurements_;  // by member, from the first run on
};

}  // namespace

std::unique_ptr<LoadedJob> SimulatorBackend::load(const Job& job) const {
  if (job.protocol == Protocol::interleaved)
    throw badInput("the simulator runs no code, so it cannot compare two builds");
  return std::make_unique<SimulatedJob>(job, device_);
}

}  // namespace gpurr::sim
