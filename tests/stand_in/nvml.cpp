// A libnvidia-ml.so.1 for tests. STAND_IN_THROTTLE=BITS gives NVML's reasons, and with them a lower clock.
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

unsigned long long reasons() {
  const char* bits = std::getenv("STAND_IN_THROTTLE");
  return bits != nullptr ? std::strtoull(bits, nullptr, 0) : 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVML's.
#pragma GCC visibility push(default)
extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }

int nvmlSystemGetDriverVersion(char* release, unsigned size) {
  std::strncpy(release, "580.0", size);
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const void** device) {
  constexpr int kNotFound = 6;
  *device = "the one GPU";
  return std::string_view(uuid) == "GPU-67707572-722d-7669-7274-75616c2d3000" ? 0 : kNotFound;
}

int nvmlDeviceGetClockInfo(void* /*device*/, int clock, unsigned* megahertz) {
  const unsigned smClock = reasons() != 0 ? 1200 : 1980;
  *megahertz = clock == 1 ? smClock : 2619;
  return 0;
}

int nvmlDeviceGetCurrentClocksEventReasons(void* /*device*/, unsigned long long* bits) {
  *bits = reasons();
  return 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
