// Reads a GPU's clocks and why they are lowered, through NVML. It changes nothing.
#pragma once

#include <optional>
#include <string>

#include "driver/context.h"

namespace gpurr::inline driver {

class Monitor : Immovable {
 public:
  // Where NVML is missing or does not know the GPU, every answer is empty.
  explicit Monitor(const DeviceUuid& gpu);
  ~Monitor();

  struct Sample {
    uint32_t smClockMhz = 0;
    uint32_t memoryClockMhz = 0;
    unsigned long long throttleReasons = 0;
  };

  std::optional<Sample> sample() const;
  std::string driverRelease() const;

 private:
  template <class... Args>
  bool call(const char* symbol, Args... arguments) const;

  void* library_;
  bool isInitialised_ = false;
  void* device_ = nullptr;
};

}  // namespace gpurr::inline driver
