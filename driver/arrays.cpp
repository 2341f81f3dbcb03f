#include "driver/arrays.h"

#include <algorithm>

namespace gpurr::inline driver {
namespace {

std::optional<size_t> elementBytesOf(const CUDA_ARRAY3D_DESCRIPTOR& array) {
  switch (array.Format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return array.NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return 2 * array.NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: return 4 * array.NumChannels;
    case CU_AD_FORMAT_UNORM_INT8X1:
    case CU_AD_FORMAT_SNORM_INT8X1: return 1;
    case CU_AD_FORMAT_UNORM_INT8X2:
    case CU_AD_FORMAT_SNORM_INT8X2:
    case CU_AD_FORMAT_UNORM_INT16X1:
    case CU_AD_FORMAT_SNORM_INT16X1: return 2;
    case CU_AD_FORMAT_UNORM_INT8X4:
    case CU_AD_FORMAT_SNORM_INT8X4:
    case CU_AD_FORMAT_UNORM_INT16X2:
    case CU_AD_FORMAT_SNORM_INT16X2: return 4;
    case CU_AD_FORMAT_UNORM_INT16X4:
    case CU_AD_FORMAT_SNORM_INT16X4: return 8;
    default: return std::nullopt;
  }
}

// In bytes, rows and slices.
std::tuple<size_t, size_t, size_t> offsetOf(DeviceAddress address, const ArrayLevel& level) {
  const uint64_t rows = (address - level.address) / level.extent.rowBytes;
  return {(address - level.address) % level.extent.rowBytes, rows % level.extent.rows, rows / level.extent.rows};
}

}  // namespace

std::optional<ArrayLevel> levelOf(CUarray array, const CUDA_ARRAY3D_DESCRIPTOR& descriptor, DeviceAddress address) {
  const size_t elementBytes = elementBytesOf(descriptor).value_or(0);
  const Extent extent{descriptor.Width * elementBytes, std::max<size_t>(1, descriptor.Height),
                      std::max<size_t>(1, descriptor.Depth)};
  if (extent.rowBytes == 0 || (descriptor.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0)
    return std::nullopt;
  return ArrayLevel{array, address, extent, elementBytes};
}

std::vector<ArrayLevel> levelsOf(const Driver& driver, CUmipmappedArray mipmapped, DeviceAddress address) {
  std::vector<ArrayLevel> levels;
  CUarray array = nullptr;
  while (driver.mipmappedArrayGetLevel.succeeds(&array, mipmapped, static_cast<unsigned>(levels.size()))) {
    CUDA_ARRAY3D_DESCRIPTOR descriptor{};
    driver.array3DGetDescriptor(&descriptor, array);
    const std::optional<ArrayLevel> level = levelOf(array, descriptor, address);
    if (!level) return {};
    address = levels.emplace_back(*level).range().end();
  }
  return levels;
}

CUDA_MEMCPY3D descriptionOf(const Copy& copy, const ArrayLevel* to, const ArrayLevel* from) {
  CUDA_MEMCPY3D description = descriptionOf(copy);
  description.dstPitch = std::max<size_t>(description.dstPitch, copy.extent.rowBytes);
  description.srcPitch = std::max<size_t>(description.srcPitch, copy.extent.rowBytes);
  if (to != nullptr) {
    description.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    description.dstDevice = 0;
    description.dstArray = to->array;
    std::tie(description.dstXInBytes, description.dstY, description.dstZ) = offsetOf(copy.to.address, *to);
  } else if (copy.to.space == Space::pageable) {
    description.dstMemoryType = CU_MEMORYTYPE_HOST;
    description.dstHost = hostPointer(copy.to.address);
  }
  if (from != nullptr) {
    description.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    description.srcDevice = 0;
    description.srcArray = from->array;
    std::tie(description.srcXInBytes, description.srcY, description.srcZ) = offsetOf(copy.from.address, *from);
  } else if (copy.from.space == Space::pageable) {
    description.srcMemoryType = CU_MEMORYTYPE_HOST;
    description.srcHost = hostPointer(copy.from.address);
  }
  return description;
}

}  // namespace gpurr::inline driver
