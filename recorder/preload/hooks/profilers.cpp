// A profiler needs the driver's one callback slot more than we do: without it, it would silently see nothing.
// CUPTI does not ask the driver for it in any way that we see, so its own entry points are the only warning.

#include <dlfcn.h>

#include "recorder/preload/window/recorder.h"
#include "support/options.h"
#include "support/process.h"

namespace gpurr::inline recorder {
namespace {

// In the loaded library whose file name starts with `library`. RTLD_NEXT would not do: Python loads such privately.
void* symbolInLoaded(std::string_view library, const char* symbol) noexcept {
  const char* path = loadedLibrary(library);
  void* handle = path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  return handle != nullptr ? dlsym(handle, symbol) : nullptr;
}

void giveWay() noexcept {
  try {
    Recorder* recorder = Recorder::ofThisProcess();
    if (recorder == nullptr || !recorder->process().tap.surrender()) return;
    recorder->process().outbox.send(
        message::Notice{"the program starts a profiler, so the rest has no QMDs or times; {} records it without "
                        "them from the start",
                        Option::noQmd});
  } catch (const std::exception&) {
    return;  // the profiler then reports that it cannot subscribe
  }
}

int forwardToCupti(const char* symbol, uintptr_t first, uintptr_t second = 0, uintptr_t third = 0,
                   uintptr_t fourth = 0) {
  constexpr int kNotInitialized = 15;
  giveWay();
  const auto real =
      reinterpret_cast<int (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t)>(symbolInLoaded("libcupti", symbol));
  return real != nullptr ? real(first, second, third, fourth) : kNotInitialized;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
int cuptiActivityEnable(uintptr_t kind) { return forwardToCupti(__func__, kind); }
int cuptiActivityRegisterCallbacks(uintptr_t request, uintptr_t complete) {
  return forwardToCupti(__func__, request, complete);
}
int cuptiSubscribe(uintptr_t subscriber, uintptr_t callback, uintptr_t user) {
  return forwardToCupti(__func__, subscriber, callback, user);
}
int cuptiSubscribe_v2(uintptr_t subscriber, uintptr_t callback, uintptr_t user, uintptr_t options) {
  return forwardToCupti(__func__, subscriber, callback, user, options);
}
}
#pragma GCC visibility pop

}  // namespace gpurr::inline recorder
