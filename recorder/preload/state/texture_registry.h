// The program's live arrays, and its texture and surface objects.
#pragma once

#include <map>
#include <mutex>

#include "driver/arrays.h"

namespace gpurr::inline recorder {

constexpr const char* kUnknownArray =
    "arrays that are sparse, compressed, in a video format or from outside the process are not recorded";

struct LiveArray {
  CUcontext context = nullptr;
  const void* handle = nullptr;  // a CUarray or a CUmipmappedArray
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  bool isMipmapped = false;
  std::vector<ArrayLevel> levels;

  DeviceAddress address() const { return levels.front().address; }
};

struct LiveTexture {
  CUcontext context = nullptr;
  uint64_t handle = 0;
  CUDA_RESOURCE_DESC resource{};
  std::optional<CUDA_TEXTURE_DESC> sampling;  // a surface has none
  std::optional<CUDA_RESOURCE_VIEW_DESC> view;
  std::optional<DeviceAddress> address;  // of its array, if it has one and that is recorded

  bool hasArray() const {
    return resource.resType == CU_RESOURCE_TYPE_ARRAY || resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
  }
};

class TextureRegistry {
 public:
  // `levelsAt` lays the array out from an address on. Nothing if it gives no levels.
  std::optional<LiveArray> addArray(LiveArray array,
                                    const std::function<std::vector<ArrayLevel>(DeviceAddress)>& levelsAt);
  // The objects that show the array go with it: a program may keep them, but must not use them again.
  std::optional<LiveArray> removeArray(const void* handle);
  LocateArray locator() const;

  // Fills in the address.
  LiveTexture add(LiveTexture texture);
  void remove(CUcontext context, uint64_t handle);

  std::vector<LiveArray> arraysIn(CUcontext context) const;
  std::vector<LiveTexture> texturesIn(CUcontext context) const;
  void forgetContext(CUcontext context);

 private:
  mutable std::recursive_mutex mutex_;
  DeviceAddress nextAddress_ = kFirstArrayAddress;
  std::map<const void*, LiveArray> arrays_;
  std::map<CUarray, ArrayLevel> levels_;
  std::map<std::pair<CUcontext, uint64_t>, LiveTexture> textures_;
};

}  // namespace gpurr::inline recorder
