// A temporary folder in which the recorder has the driver's name, the driver has another, and the collector listens.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/file.h"
#include "support/temporaries.h"

namespace gpurr::inline recorder {

class Stage : Immovable {
 public:
  // One of the two is empty: a dry run has a virtual device, and no real driver.
  Stage(const std::string& realDriver, std::string virtualDevice, uint32_t virtualGpus);

  File listen() const;
  // This process's environment, with what makes a program use the stage.
  std::vector<std::string> environment() const;

 private:
  void offer(const std::filesystem::path& library, const std::string& name) const;

  TemporaryFolder folder_;
  std::string virtualDevice_;
  uint32_t virtualGpus_;
};

}  // namespace gpurr::inline recorder
