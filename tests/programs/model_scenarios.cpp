// Scenarios for work on single launches: a small model in one pool of memory, and versions of it.

#include <cudaProfiler.h>

#include <algorithm>
#include <random>

#include "tests/programs/scenarios.h"

namespace gpurr::test {
namespace {

enum class Version : uint8_t { base, moved, salt, weight, extra, aside };

// Each layer mixes its weights into the data, and then writes thirds of the data to a buffer that all layers use.
void model(const Harness& cuda, Version version, uint32_t layers, uint32_t count) {
  const size_t bytes = count * sizeof(uint32_t);
  const CUdeviceptr pool = Harness::allocate((layers + 3) * bytes);
  const bool isMoved = version == Version::moved;
  check(cuMemsetD8(pool, isMoved ? 0x4e : 0, (layers + 3) * bytes));
  const auto slot = [&](uint32_t index) { return pool + (isMoved ? layers + 2 - index : index) * bytes; };
  CUdeviceptr data = slot(0);
  CUdeviceptr thirds = slot(1);
  CUdeviceptr spare = slot(2);
  for (uint32_t layer = 0; layer < layers; ++layer) {
    std::vector<uint32_t> weights(count);
    std::ranges::generate(weights, std::mt19937(layer));
    if (version == Version::weight && layer == 2) ++weights[count - 5];
    check(cuMemcpyHtoD(slot(3 + layer), weights.data(), bytes));
  }
  check(cuMemsetD32(data, 1, count));
  check(cuProfilerStart());
  for (uint32_t layer = 0; layer < layers; ++layer) {
    CUdeviceptr weights = slot(3 + layer);
    uint32_t salt = version == Version::salt && layer == 2 ? 99 : layer;
    if (layer == 2 && (version == Version::extra || version == Version::aside))
      Harness::launch(cuda.kernel("mixTable"), {}, {version == Version::extra ? &data : &spare});
    Harness::launch(cuda.kernel("mix"), {}, {&data, &weights, &salt, &count});
    Harness::launch(cuda.kernel("third"), {}, {&thirds, &data, &count});
  }
  Harness::print(data);
}

template <Version kVersion>
void smallModel(const Harness& cuda) {
  model(cuda, kVersion, 4, Harness::kCount);
}

// Nothing reads what `third` writes before it is overwritten, or else `mix` makes much of its last bits.
void thirdAndThen(const Harness& cuda, bool isOverwritten) {
  CUdeviceptr in = Harness::upload(1);
  CUdeviceptr out = Harness::allocate();
  uint32_t count = Harness::kCount;
  Harness::launch(cuda.kernel("third"), {}, {&out, &in, &count});
  if (isOverwritten) check(cuMemsetD32(out, 7, count));
  cuda.mix(in, out, 1);
  Harness::print(in);
}

void dependsOnMask(const Harness& cuda) {
  CUdeviceptr data = Harness::upload(0);
  Harness::launch(cuda.kernel("lastSm"), {1056, 1024}, {&data});
  cuda.mix(data, data, 1);
}

}  // namespace

Scenarios modelScenarios() {
  return {{"model", smallModel<Version::base>},
          {"model-moved", smallModel<Version::moved>},
          {"model-salt", smallModel<Version::salt>},
          {"model-weight", smallModel<Version::weight>},
          {"model-extra", smallModel<Version::extra>},
          {"model-aside", smallModel<Version::aside>},
          {"deep-model", [](const Harness& cuda) { model(cuda, Version::base, 24, 3 << 18); }},
          {"third-overwritten", [](const Harness& cuda) { thirdAndThen(cuda, true); }},
          {"third-amplified", [](const Harness& cuda) { thirdAndThen(cuda, false); }},
          {"depends-on-mask", dependsOnMask}};
}

}  // namespace gpurr::test
