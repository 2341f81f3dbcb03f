#include "replayer/hardware/load/textures.h"

#include <algorithm>

namespace gpurr::inline replayer {
namespace {

template <class Description>
Description descriptionIn(const Bytes& bytes) {
  if (bytes.size() != sizeof(Description)) throw badInput("a texture's description is not of this CUDA version");
  return loadUnaligned<Description>(bytes.data());
}

Error handleIsLost(const Texture& object) {
  return finding("the driver does not give texture or surface object {} its recorded handle", object.handle);
}

}  // namespace

Textures::Textures(const Driver& driver, const Trace& trace) : driver_(driver), trace_(trace) {
  std::map<uint64_t, std::vector<size_t>> byHandle;
  for (size_t index = 0; index < trace.textures.size(); ++index) {
    const Texture& texture = trace.textures[index];
    if (texture.kind == Texture::Kind::array) {
      addArray(texture);
    } else {
      byHandle[texture.handle].push_back(index);
    }
  }
  const bool saysWhen = std::ranges::any_of(trace.operations, [](const Operation& operation) {
    const auto* launch = operation.as<Launch>();
    return launch != nullptr && std::ranges::count(launch->attributes, kTexturesInForce, &Launch::Attribute::id) > 0;
  });
  for (const auto& [handle, textures] : byHandle) {
    const Texture& first = trace.textures[textures.front()];
    addObject(first);
    if (std::ranges::all_of(textures, [&](size_t index) { return trace.textures[index] == first; })) continue;
    // Older traces do not say when each meaning holds. They have no addresses for arrays either.
    if (!saysWhen && first.address == DeviceAddress{})
      throw finding("texture object {} means different things at different times in the window", handle);
    reused_.push_back({textures, textures.front()});
  }
}

void Textures::bind(size_t inForce) {
  if (std::exchange(inForce_, inForce) == inForce) return;
  for (Reused& reused : reused_) {
    const auto after = std::ranges::lower_bound(reused.textures, inForce);
    const size_t wanted = after == reused.textures.begin() ? *after : *std::prev(after);
    if (std::exchange(reused.bound, wanted) != wanted) replaceObject(trace_.textures[wanted]);
  }
}

const ArrayLevel* Textures::levelAt(const AddressRange& range) const {
  const auto after = levels_.upper_bound(range.start);
  return after != levels_.begin() && std::prev(after)->second.range().contains(range) ? &std::prev(after)->second
                                                                                      : nullptr;
}

void Textures::addArray(const Texture& array) {
  if (array.address < kFirstArrayAddress) throw badInput("an array has the address of plain memory");
  if (levels_.contains(array.address)) return;  // a window that resumed has described it again
  if (array.levels == 0) {
    levels_[array.address] = createPlainArray(array.array, array.address);
    return;
  }
  const auto descriptor = descriptionIn<CUDA_ARRAY3D_DESCRIPTOR>(array.array);
  CUmipmappedArray made = nullptr;
  driver_.mipmappedArrayCreate(&made, &descriptor, array.levels);
  mipmapped_[array.address] = {made, [this](CUmipmappedArray own) { driver_.mipmappedArrayDestroy.attempt(own); }};
  for (const ArrayLevel& level : levelsOf(driver_, made, array.address)) levels_[level.address] = level;
}

ArrayLevel Textures::createPlainArray(const Bytes& descriptor, DeviceAddress address) {
  const auto description = descriptionIn<CUDA_ARRAY3D_DESCRIPTOR>(descriptor);
  CUarray array = nullptr;
  driver_.array3DCreate(&array, &description);
  arrays_.emplace_back(array, [this](CUarray made) { driver_.arrayDestroy.attempt(made); });
  const std::optional<ArrayLevel> level = levelOf(array, description, address);
  if (!level) throw badInput("an array has a format that cannot be replayed");
  return *level;
}

CUDA_RESOURCE_DESC Textures::resourceOf(const Texture& object) {
  auto resource = descriptionIn<CUDA_RESOURCE_DESC>(object.resource);
  const auto find = [&](const auto& byAddress) -> const auto& {
    const auto found = byAddress.find(object.address);
    if (found == byAddress.end()) throw badInput("texture or surface object {} has no array", object.handle);
    return found->second;
  };
  if (resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
    resource.res.mipmap.hMipmappedArray = find(mipmapped_).get();
  if (resource.resType != CU_RESOURCE_TYPE_ARRAY) return resource;
  if (object.array.empty()) {
    resource.res.array.hArray = find(levels_).array;
    return resource;
  }
  // It brings an array of its own.
  const ArrayLevel level = createPlainArray(object.array, kFirstArrayAddress);
  if (level.extent.bytes() != object.texels.size) throw badInput("a texture's bytes are not of its array's size");
  const Bytes texels = trace_.blobs->read(object.texels);
  const CUDA_MEMCPY3D copy = descriptionOf(level.upload(addressOf(texels.data())), &level, nullptr);
  driver_.memcpy3DAsync(&copy, nullptr);
  driver_.ctxSynchronize();
  resource.res.array.hArray = level.array;
  return resource;
}

Owned<uint64_t> Textures::create(const Texture& object, const CUDA_RESOURCE_DESC& resource) {
  CUtexObject made = 0;
  if (object.kind == Texture::Kind::surface) {
    driver_.surfObjectCreate(&made, &resource);
    return {made, [this](uint64_t own) { driver_.surfObjectDestroy.attempt(own); }};
  }
  const auto sampling = descriptionIn<CUDA_TEXTURE_DESC>(object.sampling);
  const auto view =
      object.view.empty() ? CUDA_RESOURCE_VIEW_DESC{} : descriptionIn<CUDA_RESOURCE_VIEW_DESC>(object.view);
  driver_.texObjectCreate(&made, &resource, &sampling, object.view.empty() ? nullptr : &view);
  return {made, [this](uint64_t own) { driver_.texObjectDestroy.attempt(own); }};
}

// The driver counts handles up, in one series for textures and surfaces. Spare objects fill the gaps between the
// recorded ones.
void Textures::addObject(const Texture& object) {
  const CUDA_RESOURCE_DESC resource = resourceOf(object);
  uint64_t handle = 0;
  while (handle < object.handle) {
    Owned<uint64_t> made = create(object, resource);
    handle = made.get();
    objects_[handle] = std::move(made);
  }
  if (handle != object.handle) throw handleIsLost(object);
}

// It gives a handle again once the GPU is done with it. Until then it gives new ones.
void Textures::replaceObject(const Texture& object) {
  constexpr size_t kMostAttempts = 1000;
  const CUDA_RESOURCE_DESC resource = resourceOf(object);
  objects_.erase(object.handle);
  for (std::vector<Owned<uint64_t>> others; others.size() < kMostAttempts;) {
    driver_.ctxSynchronize();
    Owned<uint64_t> made = create(object, resource);
    if (made.get() == object.handle) {
      objects_[object.handle] = std::move(made);
      return;
    }
    others.push_back(std::move(made));
  }
  throw handleIsLost(object);
}

}  // namespace gpurr::inline replayer
