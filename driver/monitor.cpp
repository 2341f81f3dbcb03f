#include "driver/monitor.h"

#include <dlfcn.h>

#include "support/text.h"

namespace gpurr::inline driver {
namespace {

// The values of nvmlClockType_t.
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;

std::string spelt(const DeviceUuid& uuid) {
  std::string digits = hexadecimal(bytesOf(uuid));
  for (const size_t dash : {20, 16, 12, 8}) digits.insert(dash, "-");
  return "GPU-" + digits;
}

}  // namespace

template <class... Args>
bool Monitor::call(const char* symbol, Args... arguments) const {
  void* function = library_ != nullptr ? dlsym(library_, symbol) : nullptr;
  return function != nullptr && reinterpret_cast<int (*)(Args...)>(function)(arguments...) == 0;
}

Monitor::Monitor(const DeviceUuid& gpu)
    : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW)), isInitialised_(call("nvmlInit_v2")) {
  if (isInitialised_ && !call("nvmlDeviceGetHandleByUUID", spelt(gpu).c_str(), &device_)) device_ = nullptr;
}

Monitor::~Monitor() {
  if (isInitialised_) call("nvmlShutdown");
}

std::optional<Monitor::Sample> Monitor::sample() const {
  Sample sample;
  const bool hasClocks = device_ != nullptr && call("nvmlDeviceGetClockInfo", device_, kSmClock, &sample.smClockMhz) &&
                         call("nvmlDeviceGetClockInfo", device_, kMemoryClock, &sample.memoryClockMhz);
  if (!hasClocks) return std::nullopt;
  // The second name is the older one, which CUDA 14 is to drop.
  if (!call("nvmlDeviceGetCurrentClocksEventReasons", device_, &sample.throttleReasons))
    call("nvmlDeviceGetCurrentClocksThrottleReasons", device_, &sample.throttleReasons);
  return sample;
}

std::string Monitor::driverRelease() const {
  std::array<char, 96> release{};
  if (isInitialised_) call("nvmlSystemGetDriverVersion", release.data(), unsigned{release.size() - 1});
  return release.data();
}

}  // namespace gpurr::inline driver
