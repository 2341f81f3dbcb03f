// The virtual device as a dry run has it: any GPU's profile, and kernels that are never executed.
#include <algorithm>
#include <array>

#include "gpu/device_file.h"
#include "recorder/channel/startup.h"
#include "recorder/dry_run/report.h"
#include "support/process.h"
#include "virtual_device/gpu.h"

namespace gpurr::virtual_device {
namespace {

using dry_run::reportLoss;

// A profile from published figures lacks most of what a driver answers. These are alike on every supported GPU.
void completeAttributes(Profile& profile) {
  constexpr auto kUniversal = std::to_array<std::pair<CUdevice_attribute, int32_t>>({
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, UINT16_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, UINT16_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 48 * kKiB},
      {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 64 * kKiB},
      {CU_DEVICE_ATTRIBUTE_MAX_PITCH, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
      {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 512},
      {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1},
      {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
      {CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1},
  });
  for (const auto& [id, value] : kUniversal) profile.attributes.try_emplace(static_cast<Attribute>(id), value);
  for (int id = 1; id < CU_DEVICE_ATTRIBUTE_MAX; ++id) profile.attributes.try_emplace(static_cast<Attribute>(id), 0);
}

// NVIDIA's own code asks the driver for private tables, which only its own driver has.
void explainPrivateTable() {
  if (std::ranges::any_of(std::array{"libcublas", "libcufft", "libcudnn"}, loadedLibrary)) {
    reportLoss(
        "cuBLAS, cuFFT and cuDNN cannot run on the virtual device; to check a build without running it, give its "
        "binaries to gpurr compare");
  } else {
    reportLoss(
        "this program holds a static CUDA runtime, which cannot run on the virtual device; relink it with -cudart "
        "shared");
  }
}

// Nothing says which pointers a kernel writes through, so any may have been.
std::optional<Nanoseconds> skipKernel(const KernelRun& run) {
  if (run.function == nullptr) return run.turn.start;
  for (size_t at = 0; at + sizeof(DeviceAddress) <= run.arguments.size(); at += sizeof(DeviceAddress)) {
    run.memory.noteSkippedWrite(loadUnaligned<DeviceAddress>(&run.arguments[at]), run.function->name);
  }
  for (const DeviceAddress variable : run.function->module->writableGlobals)
    run.memory.noteSkippedWrite(variable, run.function->name);
  return run.turn.start;
}

}  // namespace

Configuration configure() {
  const std::string& name = virtualDeviceName();
  Configuration configuration{
      .device = loadDevice(name.empty() ? "h100" : name), .cards = virtualGpuCount(), .runKernel = skipKernel};
  completeAttributes(configuration.device.profile);
  configuration.warn = dry_run::tellOnce;
  configuration.reportLoss = reportLoss;
  configuration.refusedPrivateTable = explainPrivateTable;
  return configuration;
}

}  // namespace gpurr::virtual_device
