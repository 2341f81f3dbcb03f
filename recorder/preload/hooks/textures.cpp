#include "recorder/preload/hooks/hooks.h"
#include "recorder/preload/window/arrays.h"

namespace gpurr::inline recorder::hook {
namespace {

using LevelsAt = std::function<std::vector<ArrayLevel>(DeviceAddress)>;

// An array that cannot be recorded is left out, and marks the trace when an object or a copy uses it.
void track(Recorder& recorder, LiveArray made, const LevelsAt& levelsAt) {
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  made.context = process.currentContext();
  const std::optional<LiveArray> array = process.textures.addArray(made, levelsAt);
  if (Window* window = hold.windowOf(made.context); array && window != nullptr)
    addArray(process, *window, *array, Window::Contents::fresh);
}

void track(Recorder& recorder, LiveTexture made) {
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  made.context = process.currentContext();
  const LiveTexture texture = process.textures.add(made);
  if (const Window* window = hold.windowOf(texture.context)) addTexture(*window, texture);
}

}  // namespace

void createArray(Recorder& recorder, Call& call, const CUarray* handle) {
  if (!call.succeeds()) return;
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  recorder.driver().array3DGetDescriptor(&descriptor, *handle);
  track(recorder, {.handle = *handle, .descriptor = descriptor}, [&](DeviceAddress address) {
    const std::optional<ArrayLevel> level = levelOf(*handle, descriptor, address);
    return level ? std::vector{*level} : std::vector<ArrayLevel>();
  });
}

void createMipmappedArray(Recorder& recorder, Call& call, const CUmipmappedArray* handle,
                          const CUDA_ARRAY3D_DESCRIPTOR* descriptor) {
  if (!call.succeeds()) return;
  track(recorder, {.handle = *handle, .descriptor = *descriptor, .isMipmapped = true},
        [&](DeviceAddress address) { return levelsOf(recorder.driver(), *handle, address); });
}

void destroyArray(Recorder& recorder, Call& call, Handle handle) {
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  const std::optional<LiveArray> array = process.textures.removeArray(handle);
  if (Window* window = array ? hold.windowOf(array->context) : nullptr; window != nullptr && window->withData()) {
    window->awaitGpu();
    checkArray(process, *window, *array);
  }
  call.forward();
}

void createTexture(Recorder& recorder, Call& call, const CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                   const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  if (!call.succeeds()) return;
  track(recorder, {.handle = *handle,
                   .resource = *resource,
                   .sampling = *sampling,
                   .view = view != nullptr ? std::optional(*view) : std::nullopt});
}

void createSurface(Recorder& recorder, Call& call, const CUsurfObject* handle, const CUDA_RESOURCE_DESC* resource) {
  if (call.succeeds()) track(recorder, {.handle = *handle, .resource = *resource});
}

// Textures and surfaces take their handles from one series.
void destroyTexture(Recorder& recorder, Call& /*call*/, uint64_t handle) {
  recorder.process().textures.remove(recorder.process().currentContext(), handle);
}

}  // namespace gpurr::inline recorder::hook
