// Whether device code can run on a GPU, by NVIDIA's rules and with no driver at hand.
#pragma once

#include <span>

#include "fatbin/container.h"
#include "fatbin/unpacker.h"

namespace gpurr::fatbin {

struct Platform {
  uint32_t computeMajor = 0;
  uint32_t computeMinor = 0;
  uint32_t driverVersion = 0;  // as cuDriverGetVersion gives it; zero stands for one that is new enough

  Architecture gpu() const { return {computeMajor * 10 + computeMinor}; }
};

// From the best to the worst.
enum class Fitness : uint8_t { native, jit, needsLinking, cannotRun };

struct Verdict {
  Fitness fitness = Fitness::cannotRun;
  std::optional<Image> picked;  // what the driver, or else the linker, would take; none if it cannot run
  std::string reason;           // "it has code only for sm_80, sm_86"
  std::string flag;             // for nvcc, to make it native; empty if it is, or if no flag helps
  uint32_t driverNeeded = 0;    // set if a newer driver would let it run
  uint32_t lastDriver = 0;      // set if only an older driver would
  std::string warning;          // may be empty

  // What to do about it, as a phrase for Error::advising; empty if it is native.
  std::string advice() const;
};

// Of what a program hands to the driver: a fat binary, a cubin, or PTX. Throws if that is corrupt.
// The picked image points into `module`.
Verdict judge(ByteView module, const Platform& platform);
// Unpacks the cubins that suit the GPU.
Verdict judge(const Container& container, const Platform& platform, Unpacker& unpacker);
// Of images that have been inspected.
Verdict choose(std::span<const Image> images, const Platform& platform);

// For a GPU and a driver that a user pairs. A driver that is at hand supports the GPUs that it shows.
std::optional<Verdict> refusalOfDroppedGpu(const Platform& platform);

// Whether the image is for this GPU, leaving the driver and linking aside.
bool suits(const Image& image, Architecture gpu);

// "native", "jit", "needs-linking", "cannot-run".
std::string_view nameOf(Fitness fitness);

}  // namespace gpurr::fatbin
