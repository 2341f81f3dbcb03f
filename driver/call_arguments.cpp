#include "driver/call_arguments.h"

#include <algorithm>

namespace gpurr::inline driver {
namespace {

DeviceAddress baseOf(CUmemorytype type, const void* host, CUdeviceptr device) {
  return type == CU_MEMORYTYPE_HOST ? addressOf(host) : DeviceAddress{device};
}

// For CUDA_MEMCPY2D, and the part of CUDA_MEMCPY3D that has the same names.
template <class Description>
std::optional<Copy> firstSliceOf(const Description& copy) {
  if (copy.dstMemoryType == CU_MEMORYTYPE_ARRAY || copy.srcMemoryType == CU_MEMORYTYPE_ARRAY) return std::nullopt;
  const DeviceAddress to = baseOf(copy.dstMemoryType, copy.dstHost, copy.dstDevice);
  const DeviceAddress from = baseOf(copy.srcMemoryType, copy.srcHost, copy.srcDevice);
  return Copy{{{}, to + copy.dstY * copy.dstPitch + copy.dstXInBytes, copy.dstPitch},
              {{}, from + copy.srcY * copy.srcPitch + copy.srcXInBytes, copy.srcPitch},
              {copy.WidthInBytes, copy.Height}};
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
  if (arguments != nullptr) return packArguments(parameters, arguments, into);
  const ByteView packed = packedArgumentsIn(extra);
  into.assign(packed.begin(), packed.end());
}

CUlaunchAttribute cooperativeAttribute() {
  CUlaunchAttribute attribute{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  attribute.value.cooperative = 1;
  return attribute;
}

std::optional<size_t> portableAttributeBytes(uint32_t id) {
  // Newer than the oldest supported toolkit.
  constexpr uint32_t kPreferredClusterDimension = 11;
  constexpr uint32_t kPreferredCarveout = 14;
  constexpr uint32_t kNvlinkCentricScheduling = 16;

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
    case kNvlinkCentricScheduling: return sizeof(int);
    default: return std::nullopt;
  }
}

std::optional<Copy> copyOf(const CUDA_MEMCPY2D& description) { return firstSliceOf(description); }

std::optional<Copy> copyOf(const CUDA_MEMCPY3D& description) {
  std::optional<Copy> copy = firstSliceOf(description);
  if (!copy) return std::nullopt;
  copy->extent.slices = description.Depth;
  copy->to.slicePitch = description.dstPitch * description.dstHeight;
  copy->from.slicePitch = description.srcPitch * description.srcHeight;
  copy->to.address = copy->to.row(0, description.dstZ);
  copy->from.address = copy->from.row(0, description.srcZ);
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

std::optional<Extent> extentOf(const CUDA_ARRAY3D_DESCRIPTOR& array) {
  size_t channelBytes = 0;
  switch (array.Format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: channelBytes = 1; break;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: channelBytes = 2; break;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: channelBytes = 4; break;
    default: return std::nullopt;
  }
  return Extent{array.Width * array.NumChannels * channelBytes, std::max<size_t>(1, array.Height),
                std::max<size_t>(1, array.Depth)};
}

CUDA_MEMCPY3D wholeArrayCopy(Direction direction, CUarray array, const Extent& extent, std::byte* host) {
  CUDA_MEMCPY3D copy{.WidthInBytes = extent.rowBytes, .Height = extent.rows, .Depth = extent.slices};
  copy.srcMemoryType = direction == Direction::toArray ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_ARRAY;
  copy.dstMemoryType = direction == Direction::toArray ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_HOST;
  // Each side reads only the fields of its type.
  copy.srcArray = copy.dstArray = array;
  copy.srcHost = copy.dstHost = host;
  copy.srcPitch = copy.dstPitch = extent.rowBytes;
  copy.srcHeight = copy.dstHeight = extent.rows;
  return copy;
}

Fill fillOf(const CUDA_MEMSET_NODE_PARAMS& node) {
  return {{Space::device, DeviceAddress{node.dst}, node.pitch},
          {node.width * node.elementSize, node.height},
          node.value,
          static_cast<uint8_t>(node.elementSize)};
}

}  // namespace gpurr::inline driver
