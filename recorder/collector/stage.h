// A private folder in which the recorder stands as the driver, the driver has another name, and the collector listens.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "recorder/collector/recording.h"

namespace gpurr {

class Stage : Immovable {
 public:
  Stage(const std::string& recorderLibrary, const std::string& driverLibrary,
        const std::optional<VirtualGpu>& virtualGpu);
  ~Stage();

  std::string socketPath() const { return folder_ / "collector"; }
  // This process's environment, with what makes a program use the stage.
  std::vector<std::string> environment() const;

 private:
  std::filesystem::path folder_;
  std::string virtualDevice_;
};

}  // namespace gpurr
