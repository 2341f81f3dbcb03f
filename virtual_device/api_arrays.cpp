// Entry points: arrays, and texture and surface objects of them.

#include <bit>

#include "virtual_device/arrays.h"
#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

namespace {

// A CUarray points to one of these, and a CUmipmappedArray to a list of them.
struct Array {
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  ArrayLevel level;
};
using Levels = std::vector<CUarray>;

Array& arrayAt(CUarray handle) {
  require(handle != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return *reinterpret_cast<Array*>(handle);
}

Levels& levelsAt(CUmipmappedArray handle) {
  require(handle != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return *reinterpret_cast<Levels*>(handle);
}

// By handle. As on a card, both kinds take the lowest free handle, from 1 on.
std::vector<Levels>& objects() {
  static auto& all = *new std::vector<Levels>(1);
  return all;
}

CUarray createArray(Gpu& gpu, const CUDA_ARRAY3D_DESCRIPTOR& descriptor) {
  const std::optional<ArrayLevel> level = levelOf(nullptr, descriptor, {});
  require(level.has_value(), CUDA_ERROR_NOT_SUPPORTED);
  auto array = std::make_unique<Array>(Array{descriptor, level.value_or(ArrayLevel())});
  array->level.address = gpu.memory().allocate(Space::device, array->level.extent.bytes());
  return reinterpret_cast<CUarray>(array.release());
}

void destroyArray(Gpu& gpu, CUarray handle) {
  gpu.queues().waitForAll();
  const std::unique_ptr<Array> array(&arrayAt(handle));
  gpu.memory().release(array->level.address);
}

CUresult createObject(unsigned long long* handle, const CUDA_RESOURCE_DESC& resource) {
  return serveInContext([&](Gpu&) {
    const bool isMipmapped = resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    require(isMipmapped || resource.resType == CU_RESOURCE_TYPE_ARRAY, CUDA_ERROR_NOT_SUPPORTED);
    *handle = std::find(objects().begin() + 1, objects().end(), Levels()) - objects().begin();
    objects().resize(std::max<size_t>(objects().size(), *handle + 1));
    objects()[*handle] =
        isMipmapped ? levelsAt(resource.res.mipmap.hMipmappedArray) : Levels{resource.res.array.hArray};
  });
}

CUresult destroyObject(uint64_t handle) {
  return serve([&](Gpu& gpu) {
    require(handle < objects().size());
    gpu.queues().waitForAll();
    objects()[handle].clear();
  });
}

CUdeviceptr addressIn(CUarray array, size_t offset) { return number(arrayAt(array).level.address + offset); }

}  // namespace

std::optional<ArrayPlace> virtual_device::placeOfArray(CUarray array) { return arrayAt(array).level.place(); }

const ArrayLevel& virtual_device::levelShownBy(uint64_t object, size_t level) {
  require(object < objects().size() && level < objects()[object].size(), CUDA_ERROR_ILLEGAL_ADDRESS);
  return arrayAt(objects()[object][level]).level;
}

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* descriptor) {
  return serveInContext([&](Gpu& gpu) { *array = createArray(gpu, *descriptor); });
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* flat) {
  const CUDA_ARRAY3D_DESCRIPTOR descriptor{flat->Width, flat->Height, 0, flat->Format, flat->NumChannels};
  return cuArray3DCreate(array, &descriptor);
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* descriptor, CUarray array) {
  return serve([&](Gpu&) { *descriptor = arrayAt(array).descriptor; });
}

CUresult cuArrayDestroy(CUarray array) {
  return serveInContext([&](Gpu& gpu) { destroyArray(gpu, array); });
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* mipmapped, const CUDA_ARRAY3D_DESCRIPTOR* first, unsigned count) {
  return serveInContext([&](Gpu& gpu) {
    const auto halve = [](size_t& length) { length = length > 1 ? length / 2 : length; };
    CUDA_ARRAY3D_DESCRIPTOR descriptor = *first;
    const bool hasLayers = (descriptor.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0;
    const size_t most =
        std::bit_width(std::max({descriptor.Width, descriptor.Height, hasLayers ? 0 : descriptor.Depth}));
    auto levels = std::make_unique<Levels>();
    while (levels->size() < std::min<size_t>(std::max(count, 1U), most)) {
      levels->push_back(createArray(gpu, descriptor));
      halve(descriptor.Width);
      halve(descriptor.Height);
      if (!hasLayers) halve(descriptor.Depth);
    }
    *mipmapped = reinterpret_cast<CUmipmappedArray>(levels.release());
  });
}

CUresult cuMipmappedArrayGetLevel(CUarray* array, CUmipmappedArray mipmapped, unsigned level) {
  return serve([&](Gpu&) {
    require(level < levelsAt(mipmapped).size());
    *array = levelsAt(mipmapped)[level];
  });
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray mipmapped) {
  return serveInContext([&](Gpu& gpu) {
    const std::unique_ptr<Levels> levels(&levelsAt(mipmapped));
    for (CUarray level : *levels) destroyArray(gpu, level);
  });
}

CUresult cuTexObjectCreate(CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* /*sampling*/, const CUDA_RESOURCE_VIEW_DESC* /*view*/) {
  return createObject(handle, *resource);
}
CUresult cuSurfObjectCreate(CUsurfObject* handle, const CUDA_RESOURCE_DESC* resource) {
  return createObject(handle, *resource);
}
CUresult cuTexObjectDestroy(CUtexObject handle) { return destroyObject(handle); }
CUresult cuSurfObjectDestroy(CUsurfObject handle) { return destroyObject(handle); }

CUresult cuMemcpyHtoA(CUarray to, size_t offset, const void* from, size_t size) {
  return to != nullptr ? cuMemcpyHtoD(addressIn(to, offset), from, size) : CUDA_ERROR_INVALID_HANDLE;
}
CUresult cuMemcpyAtoD(CUdeviceptr to, CUarray from, size_t offset, size_t size) {
  return from != nullptr ? cuMemcpyDtoD(to, addressIn(from, offset), size) : CUDA_ERROR_INVALID_HANDLE;
}
