// Entry points: the driver itself and its devices.

#include <dlfcn.h>

#include "driver/call_callback.h"
#include "gpu/fence.h"
#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

namespace {

CUresult subscribe(uint32_t* handle, qmd_callback::Function function, void* user) {
  return serve([&](Gpu& gpu) {
    require(!gpu.subscriber() && !gpu.configuration().callbackSlotIsTaken, CUDA_ERROR_ALREADY_ACQUIRED);
    gpu.subscriber() = {function, user};
    gpu.noteSubscriber();
    *handle = 1;
  });
}

CUresult unsubscribe(uint32_t /*handle*/) {
  return serve([](Gpu& gpu) { gpu.subscriber().reset(); });
}

CUresult enable(uint32_t enabled, uint32_t /*handle*/, int domain, int id) {
  return serve([&](Gpu& gpu) {
    std::optional<Gpu::Subscriber>& subscriber = gpu.subscriber();
    if (subscriber && domain == call_callback::kDomain) return subscriber->followedCalls.push_back(id);
    require(subscriber && domain == qmd_callback::kDomain && id == qmd_callback::kBeforeUpload);
    if (subscriber) subscriber->isEnabled = enabled != 0;
  });
}

// How profilers and `gpurr run` get into a program.
void inject() {
  const char* path = std::getenv(kInjectionVariable);
  void* library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  if (void* start = library != nullptr ? dlsym(library, "InitializeInjection") : nullptr)
    reinterpret_cast<int (*)()>(start)();
}

// By this library's own handle, since a recorder in front of it has the same names.
void* ownExport(const std::string& symbol) {
  static void* const self = [] {
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(subscribe), &info);
    return dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  }();
  return dlsym(self, symbol.c_str());
}

}  // namespace

CUresult cuInit(unsigned flags) {
  static std::once_flag injected;
  std::call_once(injected, inject);
  return serve([&](Gpu&) { require(flags == 0); });
}

CUresult cuDriverGetVersion(int* version) {
  return serve([&](Gpu& gpu) { *version = gpu.configuration().driverVersion; });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
#define GPURR_NAMED(code) {code, #code}
  static constexpr std::pair<CUresult, const char*> kNames[] = {
      GPURR_NAMED(CUDA_SUCCESS),
      GPURR_NAMED(CUDA_ERROR_INVALID_VALUE),
      GPURR_NAMED(CUDA_ERROR_OUT_OF_MEMORY),
      GPURR_NAMED(CUDA_ERROR_INVALID_DEVICE),
      GPURR_NAMED(CUDA_ERROR_INVALID_IMAGE),
      GPURR_NAMED(CUDA_ERROR_INVALID_CONTEXT),
      GPURR_NAMED(CUDA_ERROR_INVALID_HANDLE),
      GPURR_NAMED(CUDA_ERROR_INVALID_PTX),
      GPURR_NAMED(CUDA_ERROR_INVALID_CLUSTER_SIZE),
      GPURR_NAMED(CUDA_ERROR_FILE_NOT_FOUND),
      GPURR_NAMED(CUDA_ERROR_NOT_FOUND),
      GPURR_NAMED(CUDA_ERROR_NOT_READY),
      GPURR_NAMED(CUDA_ERROR_NOT_SUPPORTED),
      GPURR_NAMED(CUDA_ERROR_ILLEGAL_ADDRESS),
      GPURR_NAMED(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE),
      GPURR_NAMED(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED),
      GPURR_NAMED(CUDA_ERROR_NO_BINARY_FOR_GPU),
      GPURR_NAMED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES),
      GPURR_NAMED(CUDA_ERROR_UNKNOWN),
  };
  *name = nullptr;
  for (const auto& [code, text] : kNames) {
    if (code == error) *name = text;
  }
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) { return cuGetErrorName(error, text); }

CUresult cuGetProcAddress(const char* name, void** function, int /*version*/, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  return serve([&](Gpu&) {
    *function = nullptr;
    const bool perThread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    for (const char* suffix : {perThread ? "_ptsz" : "_v2", "_v2", ""}) {
      if (*function == nullptr) *function = ownExport(std::string(name) + suffix);
    }
    if (status != nullptr)
      *status = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  });
}

CUresult cuGetExportTable(const void** table, const CUuuid* id) {
  static constexpr qmd_callback::Table kTable{.subscribe = subscribe, .unsubscribe = unsubscribe, .enable = enable};
  return serve([&](Gpu& gpu) {
    const bool isKnown = std::memcmp(id, qmd_callback::kTableId.data(), sizeof *id) == 0;
    if (!isKnown) gpu.configuration().refusedPrivateTable();
    require(isKnown);
    *table = &kTable;
  });
}

CUresult cuDeviceGetCount(int* count) {
  return serve([&](Gpu& gpu) { *count = gpu.configuration().cards; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return serveDevice(ordinal, [&](Gpu&) { *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return serveDevice(device, [&](Gpu& gpu) {
    require(length > 0);
    name[gpu.profile().name.copy(name, length - 1)] = '\0';
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return serveDevice(device, [&](Gpu&) {
    auto words = std::bit_cast<std::array<CUdevice, 4>>(CUuuid{"gpurr-virtual-0"});
    words[0] ^= device;
    *uuid = std::bit_cast<CUuuid>(words);
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return serveDevice(device, [&](Gpu& gpu) { *bytes = gpu.profile().memoryBytes; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return serveDevice(device, [&](Gpu& gpu) {
    const auto found = gpu.profile().attributes.find(static_cast<Attribute>(attribute));
    require(found != gpu.profile().attributes.end());
    *value = found->second;
  });
}
