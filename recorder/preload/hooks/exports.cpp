// Makes an exported function of every row of calls.def that is not harmless. Harmless calls are not defined here at
// all, so the dynamic linker binds them straight to the real driver.

#include <dlfcn.h>

#include <unordered_map>

#include "driver/fault.h"
#include "recorder/preload/hooks/bypass.h"
#include "recorder/preload/hooks/hooks.h"
#include "recorder/preload/hooks/unknown_calls.h"
#include "recorder/preload/qmd/qmd_trap.h"

namespace gpurr::inline recorder {
namespace {

using Handler = void (*)(Recorder&, Call&);

void* realSymbol(const char* symbol) noexcept {
  static void* const driver = dlopen(kRealDriver, RTLD_NOW);
  return driver != nullptr ? dlsym(driver, symbol) : nullptr;
}

template <class... Args>
void callHook(void (*hook)(Recorder&, Call&, Args...), Recorder& recorder, Call& call) {
  [&]<size_t... Index>(std::index_sequence<Index...>) {
    hook(recorder, call, call.argument<Args>(Index)...);
  }(std::index_sequence_for<Args...>{});
}

[[gnu::noinline]] void reportFailure(Recorder& recorder, const char* symbol, const std::exception& error) noexcept {
  try {
    // What comes after a fault never runs, so the trace does not miss it.
    if (faultIn(error)) return recorder.noteFault();
    if (dynamic_cast<const PauseTooLong*>(&error) != nullptr) {
      const Recorder::Hold hold(recorder);
      for (const auto& window : hold.windows()) window->giveUp(error.what());
      return;
    }
    // Outside a window a hook only tracks state, which later windows then lack. A graph that could not be read marks
    // the trace when it is launched.
    const bool harmsState =
        Recorder::Hold(recorder).windows().empty() && !std::string_view(symbol).starts_with("cuGraph");
    recorder.process().outbox.lose(harmsState ? Harm::state : Harm::work,
                                   format("{} could not be recorded: {}", symbol, error.what()));
  } catch (const std::exception&) {
    recorder.process().channel.hangUp();
  }
}

template <auto Hook>
constexpr bool kIsLaunch = false;
template <>
constexpr bool kIsLaunch<hook::launch> = true;
template <>
constexpr bool kIsLaunch<hook::launchEx> = true;

[[gnu::always_inline]] inline CUresult bypass(Call call) {
  const CUresult result = call.forward();
  launchBypass.leave();
  return result;
}

[[gnu::flatten]] CUresult intercept(Call call, const char* symbol, Handler handler) {
  // Inside a hook already, it is the driver calling itself.
  if (QmdTrap::innermost() != nullptr) [[unlikely]]
    return call.forward();
  Recorder* recorder = Recorder::ofThisProcess();
  if (recorder == nullptr) [[unlikely]]
    return call.forward();

  const QmdTrap driversOwn;
  try {
    handler(*recorder, call);
    // Now, since the program may abort without running any exit handler.
    if (isKernelFault(call.forward())) [[unlikely]]
      recorder->noteFault();
  } catch (const std::exception& error) {
    reportFailure(*recorder, symbol, error);
  }
  return call.forward();
}

}  // namespace

// For the virtual driver and runtime, which lie on either side of the hooks.
extern "C" [[gnu::visibility("default")]] void gpurrNoteLoss(const char* what) noexcept {
  Recorder* recorder = Recorder::ofThisProcess();
  try {
    if (recorder != nullptr) recorder->process().outbox.lose(Harm::state, what);
  } catch (const std::exception&) {
    recorder->process().channel.hangUp();
  }
}

// Names are only ever pasted or quoted here, since cuda.h defines many of them as macros for other versions.
#define GPURR_WORDS(type)                                                                                       \
  type w0, type w1, type w2, type w3, type w4, type w5, type w6, type w7, type w8, type w9, type w10, type w11, \
      type w12, type w13
#define GPURR_EXPORT(function, symbol, perThread, isLaunch, ...)                                             \
  [[gnu::visibility("default")]] CUresult function(GPURR_WORDS(Word)) asm(symbol);                           \
  CUresult function(GPURR_WORDS(Word)) {                                                                     \
    static void* const real = realSymbol(symbol);                                                            \
    const Words14 words{GPURR_WORDS()};                                                                      \
    if (isLaunch && launchBypass.enter()) return bypass({real, words, perThread});                           \
    return intercept({real, words, perThread}, symbol, [](Recorder& recorder, Call& call) { __VA_ARGS__; }); \
  }
#define GPURR_none(...)
#define GPURR_ptds(each, function, symbol, ...) each(function##_twin, symbol "_ptds", true, __VA_ARGS__)
#define GPURR_ptsz(each, function, symbol, ...) each(function##_twin, symbol "_ptsz", true, __VA_ARGS__)
#define GPURR_ROW(function, symbol, twin, ...) \
  GPURR_EACH(function, symbol, false, __VA_ARGS__) GPURR_##twin(GPURR_EACH, function, symbol, __VA_ARGS__)

#define RECORDED(name, twin, function) \
  GPURR_ROW(export_##name, #name, twin, kIsLaunch<hook::function>, callHook(hook::function, recorder, call))
#define UNSUPPORTED(name, twin, harm, what) \
  GPURR_ROW(export_##name, #name, twin, false, hook::markUnsupported(recorder, call, Harm::harm, what " (" #name ")"))
#define HARMLESS(name)
#define REDIRECTING(name)

#define GPURR_EACH GPURR_EXPORT
#include "recorder/preload/hooks/calls.def"
#undef GPURR_EACH

// The runtime and NVIDIA's libraries look every call up by name and version. Comparing the answer with the driver's
// own exports tells which row it is, without our knowing how the driver chooses.
[[gnu::visibility("default")]] CUresult getProcAddress(const char* name, void** function, int version,
                                                       cuuint64_t flags) asm("cuGetProcAddress");
[[gnu::visibility("default")]] CUresult getProcAddress2(const char* name, void** function, int version,
                                                        cuuint64_t flags, void* status) asm("cuGetProcAddress_v2");

namespace {

// For an entry point that has no hook.
void* watchedIfUnknown(void* function, const char* name, int version) {
  Dl_info info{};
  const bool isExported = dladdr(function, &info) != 0 && info.dli_saddr == function && info.dli_sname != nullptr;
  if (isExported && isInCallTable(info.dli_sname)) return function;
  return watchUnknownCall(function, isExported ? info.dli_sname : format("{} of version {}", name, version));
}

CUresult redirect(CUresult result, void** function, const char* name, int version) noexcept {
  using Exports = std::unordered_map<void*, void*>;
  try {
#define GPURR_EACH(ours, symbol, ...) {realSymbol(symbol), reinterpret_cast<void*>(ours)},
    // Never destroyed, like everything that a late call may need.
    static const Exports& exports =
        *new Exports{GPURR_EACH(getProcAddress, "cuGetProcAddress") GPURR_EACH(getProcAddress2, "cuGetProcAddress_v2")
#include "recorder/preload/hooks/calls.def"
        };
    if (result != CUDA_SUCCESS || *function == nullptr) return result;
    const auto ours = exports.find(*function);
    *function = ours != exports.end() ? ours->second : watchedIfUnknown(*function, name, version);
    return result;
  } catch (const std::exception&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

}  // namespace

CUresult getProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  static const auto real = reinterpret_cast<decltype(&getProcAddress)>(realSymbol("cuGetProcAddress"));
  return redirect(real(name, function, version, flags), function, name, version);
}

CUresult getProcAddress2(const char* name, void** function, int version, cuuint64_t flags, void* status) {
  static const auto real = reinterpret_cast<decltype(&getProcAddress2)>(realSymbol("cuGetProcAddress_v2"));
  return redirect(real(name, function, version, flags, status), function, name, version);
}

}  // namespace gpurr::inline recorder
