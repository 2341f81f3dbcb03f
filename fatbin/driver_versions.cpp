#include "fatbin/driver_versions.h"

namespace gpurr::fatbin {

// PTX 7.x came with CUDA 11.x, 8.x with 12.x and 9.x with 13.x, but for the last few of 8.
uint32_t firstDriverForPtx(Version ptx) {
  if (ptx.major < 7) return 0;
  if (ptx == Version{8, 6}) return 12070;
  if (ptx == Version{8, 7}) return 12080;
  if (ptx == Version{8, 8}) return 12090;
  return (ptx.major + 4) * 1000 + ptx.minor * 10;
}

uint32_t firstDriverForGpu(Architecture gpu) {
  switch (gpu.sm) {
    case 80: return 11000;
    case 86: return 11010;
    case 87: return 11040;
    case 89:
    case 90: return 11080;
    case 100:
    case 101: return 12070;
    case 120: return 12080;
    case 103:
    case 121: return 12090;
    case 88:
    case 110: return 13000;
    case 107: return 13040;
    default: return 0;
  }
}

// Kepler ended with release 470, and Maxwell, Pascal and Volta with 580.
std::optional<uint32_t> lastDriverForGpu(Architecture gpu) {
  if (gpu.sm >= 75) return std::nullopt;
  return gpu.sm < 50 ? 11040 : 13000;
}

std::string nameOfDriver(uint32_t version) { return Version{version / 1000, version % 1000 / 10}.name(); }

}  // namespace gpurr::fatbin
