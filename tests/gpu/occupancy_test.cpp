#include "gpu/occupancy.h"

#include <cuda_occupancy.h>

#include <random>

#include "tests/support/catch.h"
#include "tests/support/h100.h"

namespace gpurr::test {
namespace {

struct Generation {
  int major, minor, threadsPerSm, blocksPerSm, sharedKiB;
};

Profile profileOf(const Generation& generation) {
  Profile profile = h100().profile;
  profile.attributes[Attribute::computeMajor] = generation.major;
  profile.attributes[Attribute::computeMinor] = generation.minor;
  profile.attributes[Attribute::maxThreadsPerSm] = generation.threadsPerSm;
  profile.attributes[Attribute::maxBlocksPerSm] = generation.blocksPerSm;
  profile.attributes[Attribute::sharedBytesPerSm] = generation.sharedKiB * 1024;
  profile.attributes[Attribute::reservedSharedBytesPerBlock] = generation.major >= 8 ? 1024 : 0;
  return profile;
}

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
  const Profile profile = profileOf(GENERATE(Generation{7, 0, 2048, 32, 96}, Generation{7, 5, 1024, 16, 64},
                                             Generation{8, 0, 2048, 32, 164}, Generation{8, 6, 1536, 16, 100},
                                             Generation{8, 9, 1536, 24, 100}, Generation{9, 0, 2048, 32, 228}));
  std::mt19937 random(1);
  const auto upTo = [&](uint32_t most) { return static_cast<uint32_t>(random() % (most + 1)); };
  for (int round = 0; round < 5000; ++round) {
    const LaunchShape shape{.block = {1 + (upTo(1023) >> upTo(4))},
                            .registers = upTo(255) >> upTo(2),
                            .sharedBytes = upTo(profile[Attribute::sharedBytesPerSm]) >> upTo(12),
                            .carveoutPercent = upTo(1) == 0 ? kDefaultCarveout : static_cast<int32_t>(upTo(100))};
    CAPTURE(profile.architecture(), shape.block.x, shape.registers, shape.sharedBytes, shape.carveoutPercent);
    REQUIRE(occupancyOf(shape, profile).blocksPerSm == toolkitsAnswer(shape, profile));
  }
}

}  // namespace gpurr::test
