#include "recorder/preload/hooks/unknown_calls.h"

#include <algorithm>

#include "recorder/preload/hooks/call.h"
#include "recorder/preload/qmd/qmd_trap.h"
#include "recorder/preload/window/recorder.h"

namespace gpurr::inline recorder {
namespace {

constexpr size_t kMostUnknownCalls = 256;

// Nothing is known of the arguments, so this has every register that x86-64 passes them in, and much of the stack.
using Stack = std::array<Word, 24>;
using AnyCall = Word (*)(Word, Word, Word, Word, Word, Word, double, double, double, double, double, double, double,
                         double, Stack);

struct Watched {
  AnyCall real = nullptr;
  const std::string* name = nullptr;  // never freed, like everything that a late call may need
};

constinit std::array<Watched, kMostUnknownCalls> watched;

[[gnu::noinline]] void mark(const std::string& name) noexcept {
  // Inside a hook, it is the driver calling itself.
  Recorder* recorder = QmdTrap::innermost() == nullptr ? Recorder::ofThisProcess() : nullptr;
  if (recorder == nullptr) return;
  try {
    // The call may have changed what later windows depend on. It may also be work, and so opens the window.
    recorder->process().outbox.lose(Harm::state, format("calls that gpurr does not know are not recorded ({})", name));
    const QmdTrap ourOwn;
    Recorder::Hold hold(*recorder);
    recorder->windowForWork(hold, CU_STREAM_LEGACY);
  } catch (const std::exception&) {
    recorder->process().channel.hangUp();
  }
}

template <size_t Index>
[[gnu::no_sanitize_address]] Word wrapper(Word w0, Word w1, Word w2, Word w3, Word w4, Word w5, double f0, double f1,
                                          double f2, double f3, double f4, double f5, double f6, double f7,
                                          Stack stack) {
  mark(*watched[Index].name);
  return watched[Index].real(w0, w1, w2, w3, w4, w5, f0, f1, f2, f3, f4, f5, f6, f7, stack);
}

constexpr auto kWrappers = []<size_t... Index>(std::index_sequence<Index...>) {
  return std::array<AnyCall, kMostUnknownCalls>{wrapper<Index>...};
}(std::make_index_sequence<kMostUnknownCalls>());

struct Row {
  std::string_view name;
  bool hasTwin = false;
};

// A harmless call's twin is harmless too.
constexpr Row kRows[] = {
#define RECORDED(name, twin, ...) {#name, std::string_view(#twin) != "none"},
#define UNSUPPORTED(name, twin, ...) {#name, std::string_view(#twin) != "none"},
#define HARMLESS(name) {#name, true},
#define REDIRECTING(name) {#name},
#include "recorder/preload/hooks/calls.def"
};

}  // namespace

bool isInCallTable(std::string_view symbol) {
  const bool isTwin = symbol.ends_with("_ptsz") || symbol.ends_with("_ptds");
  if (isTwin) symbol = symbol.substr(0, symbol.rfind('_'));
  return std::ranges::any_of(kRows, [&](const Row& row) { return row.name == symbol && (row.hasTwin || !isTwin); });
}

void* watchUnknownCall(void* real, std::string_view name) {
  static constinit std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const auto call = reinterpret_cast<AnyCall>(real);
  if (std::ranges::count(kWrappers, call) > 0) return real;
  for (size_t index = 0; index < watched.size(); ++index) {
    if (watched[index].real == nullptr) watched[index] = {call, new std::string(name)};
    if (watched[index].real == call) return reinterpret_cast<void*>(kWrappers[index]);
  }
  mark(format("more than {} of them, too many to tell which are called", kMostUnknownCalls));
  return real;
}

}  // namespace gpurr::inline recorder
