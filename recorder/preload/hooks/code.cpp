#include <fcntl.h>

#include <filesystem>

#include "fatbin/loaded_image.h"
#include "recorder/preload/hooks/hooks.h"

namespace gpurr::inline recorder::hook {

void loadImage(Recorder& recorder, Call& call, const Handle* loaded, const void* given) {
  if (!call.succeeds()) return;
  Process& process = recorder.process();
  const ByteView image = extentOfLoadedImage(given);
  const Registration origin = registrationOf(image.data()).value_or(Registration{fileHolding(given)});
  process.code.addImage(*loaded, image, origin);
  for (const std::string& name : origin.managedVariables) {
    process.outbox.lose(Harm::state, format("managed variables are not recorded ({} in {})", name, origin.file));
  }
}

void loadFile(Recorder& recorder, Call& call, const Handle* loaded, const char* path) {
  if (!call.succeeds()) return;
  // Not openToRead(), which would wait on a pipe and take the program's own input for "-".
  Bytes image = File(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path).readAll();
  image.push_back(std::byte{0});  // PTX must end in a zero, and other images ignore it
  recorder.process().code.addImage(*loaded, image, {std::filesystem::path(path).filename()});
}

void unloadImage(Recorder& recorder, Call& call, Handle loaded) {
  const Recorder::Hold hold(recorder);
  CodeRegistry& code = recorder.process().code;
  const Serial module = code.moduleOf(loaded);
  if (module == Serial::none) return;
  // Before the driver can hand out the same handles again.
  code.removeImage(loaded);
  releaseWhere(recorder, hold, [&](const LiveAllocation& live) { return live.module == module; });
  call.forward();
}

void deriveKernel(Recorder& recorder, Call& call, const Handle* kernel, Handle library) {
  if (call.succeeds()) recorder.process().code.addDerived(*kernel, CodeRegistry::Type::kernel, library);
}

void deriveHandle(Recorder& recorder, Call& call, const Handle* derived, Handle from) {
  if (call.succeeds()) recorder.process().code.addDerived(*derived, CodeRegistry::Type::other, from);
}

void setFunctionAttribute(Recorder& recorder, Call& call, Handle function, int attribute, int value) {
  if (call.succeeds()) recorder.process().code.noteSetting(function, attribute, value);
}

void setKernelAttribute(Recorder& recorder, Call& call, int attribute, int value, Handle kernel) {
  setFunctionAttribute(recorder, call, kernel, attribute, value);
}

void setCacheConfig(Recorder& recorder, Call& call, Handle function, int config) {
  setFunctionAttribute(recorder, call, function, CodeRegistry::kCacheConfig, config);
}

void setContextCacheConfig(Recorder& recorder, Call& call) {
  if (call.succeeds()) recorder.process().code.forgetDescriptions();
}

}  // namespace gpurr::inline recorder::hook
