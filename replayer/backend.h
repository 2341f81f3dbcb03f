// Something that can replay a job. It loads the job once, and then runs it under any number of settings.
#pragma once

#include <memory>

#include "replayer/job.h"

namespace gpurr::inline replayer {

// For one thread at a time.
class LoadedJob : Immovable {
 public:
  explicit LoadedJob(Job job);
  virtual ~LoadedJob() = default;

  const Job& job() const { return job_; }
  // The GPU that it runs on.
  virtual const Device& device() = 0;
  // Optional: names the settings that will be run next, so that what they need can be made at once.
  virtual void prepare(std::span<const Setting> /*settings*/) {}
  // Throws a finding if a launch cannot run in its partition.
  virtual Result run(const Setting& setting) = 0;

  // Why a launch cannot run under a setting, if one cannot. Nothing is launched to find out.
  std::optional<std::string> obstacle(const Setting& setting);

 protected:
  // One for each member.
  std::vector<Plan> plansFor(const Setting& setting);

 private:
  Job job_;
};

class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::unique_ptr<LoadedJob> load(const Job& job) const = 0;
};

}  // namespace gpurr::inline replayer
