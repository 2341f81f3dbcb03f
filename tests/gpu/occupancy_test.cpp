#include "gpu/occupancy.h"

#include <cuda.h>
#include <cuda_occupancy.h>

#include <random>

#include "gpu/architectures.h"
#include "support/basics.h"
#include "tests/support/catch.h"

namespace gpurr::test {
namespace {

uint32_t toolkitsAnswer(const LaunchShape& shape, const Profile& profile) {
  const auto number = [&](Attribute attribute) { return static_cast<int>(profile[attribute]); };
  cudaOccDeviceProp device;
  device.computeMajor = number(Attribute::computeMajor);
  device.computeMinor = number(Attribute::computeMinor);
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = number(Attribute::maxThreadsPerSm);
  device.regsPerBlock = device.regsPerMultiprocessor = number(Attribute::registersPerSm);
  device.warpSize = 32;
  device.numSms = 1;
  device.sharedMemPerBlock = 48 * kKiB;
  device.sharedMemPerMultiprocessor = profile[Attribute::sharedBytesPerSm];
  device.reservedSharedMemPerBlock = profile[Attribute::reservedSharedBytesPerBlock];
  device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;

  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = 1024;
  function.numRegs = static_cast<int>(shape.registers);
  function.numBlockBarriers = static_cast<int>(shape.barriers);
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  cudaOccDeviceState state;
  state.carveoutConfig = shape.carveoutPercent;
  cudaOccResult result{};
  REQUIRE(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, static_cast<int>(shape.block.x),
                                                  shape.sharedBytes) == CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

}  // namespace

TEST_CASE("occupancy equals the toolkit's calculator") {
  const int sm = GENERATE(70, 75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 107, 110, 120, 121);
  // Older toolkits know fewer GPUs.
  if (sm >= 100 && CUDA_VERSION < 13000) return;
  // Their calculator also gives sm_103 twice its barriers.
  if ((sm == 103 || sm == 107) && CUDA_VERSION < 13050) return;
  const Profile profile = publishedLimitsOf(sm).value();
  std::mt19937 random(1);
  const auto upTo = [&](uint32_t most) { return static_cast<uint32_t>(random() % (most + 1)); };
  for (int round = 0; round < 5000; ++round) {
    const LaunchShape shape{.block = {1 + (upTo(1023) >> upTo(4))},
                            .registers = upTo(255) >> upTo(2),
                            .sharedBytes = upTo(profile[Attribute::sharedBytesPerSm]) >> upTo(12),
                            .carveoutPercent = upTo(1) == 0 ? kDefaultCarveout : static_cast<int32_t>(upTo(100)),
                            .barriers = upTo(kMaxBarriersPerBlock)};
    CAPTURE(profile.architecture(), shape.block.x, shape.registers, shape.sharedBytes, shape.carveoutPercent,
            shape.barriers);
    REQUIRE(occupancyOf(shape, profile).blocksPerSm == toolkitsAnswer(shape, profile));
  }
}

TEST_CASE("the newest GPUs have the limits that CUDA 13.5 gives them") {
  const auto blocksOn = [](int sm, uint32_t threads, uint32_t barriers) {
    return occupancyOf({.block = {threads}, .barriers = barriers}, publishedLimitsOf(sm).value()).blocksPerSm;
  };
  CHECK(blocksOn(100, 32, 4) == 16);
  CHECK(blocksOn(103, 32, 4) == 8);
  CHECK(blocksOn(107, 32, 0) == 16);
  CHECK(blocksOn(107, 256, 0) == 4);
}

}  // namespace gpurr::test
