#include "replayer/hardware/load/textures.h"

#include "driver/call_arguments.h"

namespace gpurr {
namespace {

template <class Description>
Description descriptionIn(const Bytes& bytes) {
  if (bytes.size() != sizeof(Description)) throw badInput("a texture's description is not of this CUDA version");
  return loadUnaligned<Description>(bytes.data());
}

}  // namespace

Textures::Textures(const Driver& driver, const Trace& trace) : driver_(driver), trace_(trace) {
  std::map<uint64_t, const Texture*> byHandle;
  for (const Texture& texture : trace.textures) {
    if (*byHandle.try_emplace(texture.handle, &texture).first->second != texture) {
      throw finding("texture object {} means different things at different times in the window", texture.handle);
    }
  }
  for (const auto& [handle, texture] : byHandle) create(*texture);
}

// The driver counts handles up, so the gaps between the recorded ones are filled with spare objects.
void Textures::create(const Texture& texture) {
  auto resource = descriptionIn<CUDA_RESOURCE_DESC>(texture.resource);
  if (resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) throw badInput("a texture has a mipmapped array");
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY) resource.res.array.hArray = createArray(texture);
  const auto sampling = descriptionIn<CUDA_TEXTURE_DESC>(texture.sampling);
  const auto view =
      texture.view.empty() ? CUDA_RESOURCE_VIEW_DESC{} : descriptionIn<CUDA_RESOURCE_VIEW_DESC>(texture.view);

  CUtexObject made = 0;
  while (made < texture.handle &&
         driver_.texObjectCreate.succeeds(&made, &resource, &sampling, texture.view.empty() ? nullptr : &view)) {
    objects_.emplace_back(made, [this](CUtexObject object) { driver_.texObjectDestroy.attempt(object); });
  }
  if (made != texture.handle)
    throw finding("the driver does not give texture object {} its recorded handle", texture.handle);
}

CUarray Textures::createArray(const Texture& texture) {
  const auto description = descriptionIn<CUDA_ARRAY3D_DESCRIPTOR>(texture.array);
  CUarray array = nullptr;
  driver_.array3DCreate(&array, &description);
  arrays_.emplace_back(array, [this](CUarray made) { driver_.arrayDestroy.attempt(made); });
  const std::optional<Extent> extent = extentOf(description);
  if (!extent || extent->bytes() != texture.texels.size)
    throw badInput("a texture's bytes are not of its array's size");
  Bytes texels = trace_.blobs->read(texture.texels);
  const CUDA_MEMCPY3D copy = wholeArrayCopy(Direction::toArray, array, *extent, texels.data());
  driver_.memcpy3DAsync(&copy, nullptr);
  driver_.ctxSynchronize();
  return array;
}

}  // namespace gpurr
