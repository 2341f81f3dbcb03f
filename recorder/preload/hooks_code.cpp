#include <dlfcn.h>

#include "fatbin/loaded_image.h"
#include "recorder/preload/hooks.h"

namespace gpurr::hook {
namespace {

std::string_view withoutFolders(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view fileHolding(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? withoutFolders(info.dli_fname) : "";
}

}  // namespace

void loadImage(Recorder& recorder, Call& call, const Handle* loaded, const void* image) {
  if (call.succeeds()) recorder.code().addImage(*loaded, extentOfLoadedImage(image), fileHolding(image));
}

void loadFile(Recorder& recorder, Call& call, const Handle* loaded, const char* path) {
  if (!call.succeeds()) return;
  Bytes image = File::openToRead(path).readAll();
  image.push_back(std::byte{0});  // PTX in memory needs it, and nothing else minds
  recorder.code().addImage(*loaded, image, withoutFolders(path));
}

void unloadImage(Recorder& recorder, Call& call, Handle loaded) {
  const Recorder::Hold held = recorder.hold();
  const Serial module = recorder.code().moduleOf(loaded);
  if (module == Serial::none) return;
  for (const LiveAllocation& global :
       recorder.memory().select([&](const auto& live) { return live.module == module; })) {
    recorder.memory().remove(global);
    if (held.window != nullptr && global.isVisibleIn(held.window->context())) held.window->removeAllocation(global);
  }
  // Before the driver can hand out the same handles again.
  recorder.code().removeImage(loaded);
  call.forward();
}

void deriveKernel(Recorder& recorder, Call& call, const Handle* kernel, Handle library) {
  if (call.succeeds()) recorder.code().addDerived(*kernel, CodeRegistry::Type::kernel, library);
}

void deriveHandle(Recorder& recorder, Call& call, const Handle* derived, Handle from) {
  if (call.succeeds()) recorder.code().addDerived(*derived, CodeRegistry::Type::other, from);
}

void setFunctionAttribute(Recorder& recorder, Call& call, Handle function, int attribute, int value) {
  if (call.succeeds()) recorder.code().noteSetting(function, attribute, value);
}

void setKernelAttribute(Recorder& recorder, Call& call, int attribute, int value, Handle kernel) {
  setFunctionAttribute(recorder, call, kernel, attribute, value);
}

void setCacheConfig(Recorder& recorder, Call& call, Handle function, int config) {
  setFunctionAttribute(recorder, call, function, CodeRegistry::kCacheConfig, config);
}

}  // namespace gpurr::hook
