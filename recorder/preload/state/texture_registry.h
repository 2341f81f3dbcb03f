// The program's live texture objects.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace gpurr {

struct LiveTexture {
  CUcontext context = nullptr;
  CUtexObject handle = 0;
  CUDA_RESOURCE_DESC resource{};
  CUDA_TEXTURE_DESC sampling{};
  std::optional<CUDA_RESOURCE_VIEW_DESC> view;

  CUarray array() const { return resource.resType == CU_RESOURCE_TYPE_ARRAY ? resource.res.array.hArray : nullptr; }
};

class TextureRegistry {
 public:
  void add(const LiveTexture& texture) {
    const std::scoped_lock lock(mutex_);
    textures_[{texture.context, texture.handle}] = texture;
  }

  void remove(CUcontext context, CUtexObject handle) {
    const std::scoped_lock lock(mutex_);
    textures_.erase({context, handle});
  }

  std::vector<LiveTexture> in(CUcontext context) const {
    const std::scoped_lock lock(mutex_);
    std::vector<LiveTexture> found;
    for (const auto& [key, texture] : textures_) {
      if (texture.context == context) found.push_back(texture);
    }
    return found;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::pair<CUcontext, CUtexObject>, LiveTexture> textures_;
};

}  // namespace gpurr
