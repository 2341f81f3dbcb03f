#include "driver/call_arguments.h"

#include <algorithm>
#include <bit>

namespace gpurr::inline driver {
namespace {

#if CUDA_VERSION >= 12080
static_assert(sizeof(CopyAttributes) == sizeof(CUmemcpyAttributes));
static_assert(sizeof(BatchedCopy3D) == sizeof(CUDA_MEMCPY3D_BATCH_OP));
static_assert(offsetof(BatchedCopy3D, access) == offsetof(CUDA_MEMCPY3D_BATCH_OP, srcAccessOrder));
#endif

Region movedBy(Region region, size_t bytes, size_t rows, size_t slices) {
  region.address = region.row(rows, slices) + bytes;
  return region;
}

std::optional<ArrayPlace> placeOf(CUarray array, const LocateArray& locate) {
  return locate ? locate(array) : std::nullopt;
}

// The driver's three descriptions of a copy name their fields alike.
template <class Description>
std::optional<Copy> copyOfFields(const Description& copy, const LocateArray& locate) {
  const auto side = [&](CUmemorytype type, const void* host, CUdeviceptr device, CUarray array,
                        size_t pitch) -> std::optional<Region> {
    if (type != CU_MEMORYTYPE_ARRAY)
      return Region{{}, type == CU_MEMORYTYPE_HOST ? addressOf(host) : DeviceAddress{device}, pitch};
    const std::optional<ArrayPlace> place = placeOf(array, locate);
    return place ? std::optional(place->region) : std::nullopt;
  };
  std::optional<Region> to = side(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray, copy.dstPitch);
  std::optional<Region> from = side(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray, copy.srcPitch);
  if (!to || !from) return std::nullopt;
  Extent extent{copy.WidthInBytes, copy.Height};
  if constexpr (requires { copy.Depth; }) {
    extent.slices = copy.Depth;
    if (copy.dstMemoryType != CU_MEMORYTYPE_ARRAY) to->slicePitch = copy.dstPitch * copy.dstHeight;
    if (copy.srcMemoryType != CU_MEMORYTYPE_ARRAY) from->slicePitch = copy.srcPitch * copy.srcHeight;
    to = movedBy(*to, 0, 0, copy.dstZ);
    from = movedBy(*from, 0, 0, copy.srcZ);
  }
  return Copy{movedBy(*to, copy.dstXInBytes, copy.dstY, 0), movedBy(*from, copy.srcXInBytes, copy.srcY, 0), extent};
}

void packArguments(std::span<const Parameter> parameters, void* const* arguments, Bytes& packed) {
  packed.assign(parameters.empty() ? 0 : parameters.back().offset + parameters.back().size, std::byte{0});
  for (const Parameter parameter : parameters) {
    std::memcpy(packed.data() + parameter.offset, *arguments++, parameter.size);
  }
}

// A list of keys and values.
ByteView packedArgumentsIn(void* const* extra) {
  const std::byte* data = nullptr;
  size_t size = 0;
  for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) data = static_cast<const std::byte*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const size_t*>(extra[1]);
  }
  return {data, data != nullptr ? size : 0};
}

}  // namespace

void gatherArguments(std::span<const Parameter> parameters, void* const* arguments, void* const* extra, Bytes& into) {
  if (arguments != nullptr) [[likely]]
    return packArguments(parameters, arguments, into);
  const ByteView packed = packedArgumentsIn(extra);
  into.assign(packed.begin(), packed.end());
}

CUlaunchAttribute cooperativeAttribute() {
  CUlaunchAttribute attribute{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  attribute.value.cooperative = 1;
  return attribute;
}

std::optional<size_t> portableAttributeBytes(uint32_t id) {
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW: return sizeof(CUaccessPolicyWindow);
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP: return sizeof(CUlaunchMemSyncDomainMap);
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
    case kPreferredClusterDimension: return 3 * sizeof(unsigned);
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
    case CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case kPreferredCarveout:
    case kNvlinkCentricScheduling:
    case kPortableClusterSizeMode:
    case kSharedMemoryMode: return sizeof(int);
    default: return std::nullopt;
  }
}

std::optional<Copy> copyOf(const CUDA_MEMCPY2D& description, const LocateArray& locate) {
  return copyOfFields(description, locate);
}

std::optional<Copy> copyOf(const CUDA_MEMCPY3D& description, const LocateArray& locate) {
  return copyOfFields(description, locate);
}

std::optional<Copy> copyOf(const CUDA_MEMCPY3D_PEER& description, const LocateArray& locate) {
  return copyOfFields(description, locate);
}

std::optional<Copy> copyOf(const BatchedCopy3D& description, const LocateArray& locate) {
  using Side = BatchedCopy3D::Side;
  // An element is a byte, unless a side is an array.
  size_t elementBytes = 1;
  Copy copy;
  const std::array sides = {std::pair(&description.to, &copy.to), std::pair(&description.from, &copy.from)};
  for (const auto& [side, region] : sides) {
    if (side->type != Side::Type::array) continue;
    const std::optional<ArrayPlace> place = placeOf(std::bit_cast<CUarray>(side->base), locate);
    if (!place) return std::nullopt;
    elementBytes = place->elementBytes;
    *region = movedBy(place->region, side->geometry[0] * elementBytes, side->geometry[1], side->geometry[2]);
  }
  const auto [width, height, depth] = description.elements;
  copy.extent = {width * elementBytes, height, depth};
  for (const auto& [side, region] : sides) {
    if (side->type == Side::Type::array) continue;
    const size_t rowPitch = std::max(side->geometry[0], width) * elementBytes;
    *region = {{}, DeviceAddress{side->base}, rowPitch, rowPitch * std::max(side->geometry[1], height)};
  }
  return copy;
}

CUDA_MEMCPY3D descriptionOf(const Copy& copy) {
  const auto& [to, from, extent] = copy;
  const auto rowsPerSlice = [&](const Region& region) {
    return copy.extent.slices > 1 && region.rowPitch > 0 ? region.slicePitch / region.rowPitch : copy.extent.rows;
  };
  return {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
          .srcDevice = number(from.address),
          .srcPitch = from.rowPitch,
          .srcHeight = rowsPerSlice(from),
          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
          .dstDevice = number(to.address),
          .dstPitch = to.rowPitch,
          .dstHeight = rowsPerSlice(to),
          .WidthInBytes = extent.rowBytes,
          .Height = extent.rows,
          .Depth = extent.slices};
}

Fill fillOf(const CUDA_MEMSET_NODE_PARAMS& node) {
  return {{Space::device, DeviceAddress{node.dst}, node.pitch},
          {node.width * node.elementSize, node.height},
          node.value,
          static_cast<uint8_t>(node.elementSize)};
}

}  // namespace gpurr::inline driver
