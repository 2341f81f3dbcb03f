#include "recorder/preload/state/texture_registry.h"

#include <algorithm>

namespace gpurr::inline recorder {
namespace {

template <class Map>
auto valuesIn(const Map& map, CUcontext context) {
  std::vector<typename Map::mapped_type> found;
  for (const auto& [key, value] : map) {
    if (value.context == context) found.push_back(value);
  }
  return found;
}

}  // namespace

std::optional<LiveArray> TextureRegistry::addArray(
    LiveArray array, const std::function<std::vector<ArrayLevel>(DeviceAddress)>& levelsAt) {
  const std::scoped_lock lock(mutex_);
  array.levels = levelsAt(nextAddress_);
  if (array.levels.empty()) return std::nullopt;
  nextAddress_ = array.levels.back().range().end();
  for (const ArrayLevel& level : array.levels) levels_[level.array] = level;
  return arrays_[array.handle] = array;
}

std::optional<LiveArray> TextureRegistry::removeArray(const void* handle) {
  const std::scoped_lock lock(mutex_);
  auto removed = arrays_.extract(handle);
  if (!removed) return std::nullopt;
  for (const ArrayLevel& level : removed.mapped().levels) {
    levels_.erase(level.array);
    std::erase_if(textures_, [&](const auto& entry) { return entry.second.address == level.address; });
  }
  return std::move(removed.mapped());
}

LocateArray TextureRegistry::locator() const {
  return [this](CUarray array) {
    const std::scoped_lock lock(mutex_);
    const auto found = levels_.find(array);
    return found != levels_.end() ? std::optional(found->second.place()) : std::nullopt;
  };
}

LiveTexture TextureRegistry::add(LiveTexture texture) {
  const std::scoped_lock lock(mutex_);
  if (texture.resource.resType == CU_RESOURCE_TYPE_ARRAY) {
    if (const auto level = levels_.find(texture.resource.res.array.hArray); level != levels_.end())
      texture.address = level->second.address;
  } else if (texture.resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    if (const auto array = arrays_.find(texture.resource.res.mipmap.hMipmappedArray); array != arrays_.end())
      texture.address = array->second.address();
  }
  return textures_[{texture.context, texture.handle}] = texture;
}

void TextureRegistry::remove(CUcontext context, uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  textures_.erase({context, handle});
}

std::vector<LiveArray> TextureRegistry::arraysIn(CUcontext context) const {
  const std::scoped_lock lock(mutex_);
  std::vector<LiveArray> arrays = valuesIn(arrays_, context);
  std::ranges::sort(arrays, {}, &LiveArray::address);
  return arrays;
}

std::vector<LiveTexture> TextureRegistry::texturesIn(CUcontext context) const {
  const std::scoped_lock lock(mutex_);
  return valuesIn(textures_, context);
}

void TextureRegistry::forgetContext(CUcontext context) {
  const std::scoped_lock lock(mutex_);
  for (const LiveArray& array : arraysIn(context)) removeArray(array.handle);
  std::erase_if(textures_, [&](const auto& entry) { return entry.second.context == context; });
}

}  // namespace gpurr::inline recorder
