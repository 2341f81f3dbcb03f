#include <algorithm>

#include "recorder/preload/hooks/hooks.h"

namespace gpurr::hook {

void createTexture(Recorder& recorder, Call& call, const CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                   const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  if (!call.succeeds()) return;
  if (resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    return process.outbox.lose(Harm::state, "textures of mipmapped arrays are not recorded");
  }
  const LiveTexture texture{process.currentContext(), *handle, *resource, *sampling,
                            view != nullptr ? std::optional(*view) : std::nullopt};
  process.textures.add(texture);
  Window* window = hold.windowOf(texture.context);
  if (window == nullptr) return;
  if (texture.array() != nullptr) window->awaitGpu();
  window->addTexture(texture);
}

void destroyTexture(Recorder& recorder, Call& /*call*/, CUtexObject handle) {
  recorder.process().textures.remove(recorder.process().currentContext(), handle);
}

// An array is saved with each texture that is made of it, so what was written before that needs no recording.
void writeArray(Recorder& recorder, Call& call, CUarray array) {
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  const Window* window = hold.windowOf(process.currentContext());
  if (call.succeeds() && window != nullptr &&
      std::ranges::count(process.textures.in(window->context()), array, &LiveTexture::array) > 0) {
    window->outbox().lose(Harm::work, "a copy to an array that a texture reads is not recorded");
  }
}

}  // namespace gpurr::hook
