// An entry point for every call of the driver. They are weak, so those that the virtual device has replace them.
#include "recorder/dry_run/report.h"

namespace {

int unsupported(const char* call) noexcept {
  constexpr int kNotSupported = 801;
  try {
    gpurr::dry_run::reportUnsupported(call);
    return kNotSupported;
  } catch (const std::exception&) {
    return kNotSupported;  // out of memory: the program still gets its error
  }
}

}  // namespace

#define GPURR_ENTRY(name) \
  extern "C" [[gnu::weak, gnu::visibility("default")]] int name() { return unsupported(#name); }
#define GPURR_none(name)
#define GPURR_ptds(name) GPURR_ENTRY(name##_ptds)
#define GPURR_ptsz(name) GPURR_ENTRY(name##_ptsz)

#define RECORDED(name, twin, ...) GPURR_ENTRY(name) GPURR_##twin(name)
#define UNSUPPORTED(name, twin, ...) GPURR_ENTRY(name) GPURR_##twin(name)
#define HARMLESS(name) GPURR_ENTRY(name)
#define REDIRECTING(name) GPURR_ENTRY(name)
#include "recorder/preload/hooks/calls.def"
