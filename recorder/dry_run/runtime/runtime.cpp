// The context and errors.
#include "recorder/dry_run/runtime/runtime.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "recorder/dry_run/report.h"

namespace gpurr::dry_run {
namespace {

thread_local cudaError_t lastError = cudaSuccess;

struct Described {
  cudaError_t code;
  const char* name;
  const char* text;
};

const Described& describe(cudaError_t code) {
#define GPURR_ERROR(code, text) {code, #code, text}
  static constexpr auto kErrors = std::to_array<Described>({
      GPURR_ERROR(cudaSuccess, "no error"),
      GPURR_ERROR(cudaErrorInvalidValue, "invalid argument"),
      GPURR_ERROR(cudaErrorMemoryAllocation, "out of memory"),
      GPURR_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
      GPURR_ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
      GPURR_ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
      GPURR_ERROR(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
      GPURR_ERROR(cudaErrorMissingConfiguration, "__global__ function call is not configured"),
      GPURR_ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
      GPURR_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
      GPURR_ERROR(cudaErrorInvalidKernelImage, "device kernel image is invalid"),
      GPURR_ERROR(cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"),
      GPURR_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
      GPURR_ERROR(cudaErrorSymbolNotFound, "named symbol not found"),
      GPURR_ERROR(cudaErrorNotReady, "device not ready"),
      GPURR_ERROR(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
      GPURR_ERROR(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
      GPURR_ERROR(cudaErrorNotSupported, "operation not supported"),
      GPURR_ERROR(cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
      GPURR_ERROR(cudaErrorInvalidClusterSize, "a kernel launch error has occurred due to cluster misconfiguration"),
      GPURR_ERROR(cudaErrorUnknown, "unknown error"),
  });
  const auto* found = std::ranges::find(kErrors, code, &Described::code);
  return found != kErrors.end() ? *found : kErrors.back();
}

}  // namespace

void useDevice(int device) {
  static std::mutex& mutex = *new std::mutex;
  static auto& primaries = *new std::map<int, CUcontext>;
  const std::scoped_lock lock(mutex);
  CUcontext& primary = primaries[device];
  if (primary == nullptr) {
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&primary, device));
  }
  check(cuCtxSetCurrent(primary));
}

void ensureContext() {
  CUcontext current = nullptr;
  check(cuCtxGetCurrent(&current));
  if (current == nullptr) useDevice(0);
}

void resetContext() {
  CUcontext context = nullptr;
  CUdevice device = 0;
  check(cuCtxGetDevice(&device));
  check(cuDevicePrimaryCtxReset(device));
  check(cuDevicePrimaryCtxRetain(&context, device));
}

cudaError_t conclude(cudaError_t code, const char* signature) noexcept {
  if (code != cudaErrorNotReady) lastError = code;
  try {
    const std::string_view upToName = std::string_view(signature).substr(0, std::string_view(signature).find('('));
    if (code == cudaErrorNotSupported) reportUnsupported(std::string(upToName.substr(upToName.rfind(' ') + 1)));
    return code;
  } catch (const std::exception&) {
    return code;  // out of memory: the program still gets its error
  }
}

GPURR_RUNTIME cudaError_t cudaGetLastError() { return std::exchange(lastError, cudaSuccess); }
GPURR_RUNTIME cudaError_t cudaPeekAtLastError() { return lastError; }
GPURR_RUNTIME const char* cudaGetErrorName(cudaError_t code) { return describe(code).name; }
GPURR_RUNTIME const char* cudaGetErrorString(cudaError_t code) { return describe(code).text; }

}  // namespace gpurr::dry_run
