// NVTX does not go through the driver. It loads the library that NVTX_INJECTION64_PATH names, which is this one.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cwchar>
#include <locale>
#include <set>

#include "recorder/preload/qmd/qmd_trap.h"
#include "recorder/preload/window/recorder.h"

namespace gpurr::inline recorder {
namespace {

// Domains and registered strings live for ever, and their handles are pointers to their text.
const char* intern(std::string_view text) {
  static std::mutex mutex;
  static auto& texts = *new std::set<std::string, std::less<>>;
  const std::scoped_lock lock(mutex);
  return texts.emplace(text).first->c_str();
}

std::string textOf(const char* text) { return text != nullptr ? text : ""; }

std::string textOf(const wchar_t* wide) {
  std::string text;
  std::mbstate_t state{};
  // This facet converts to UTF-8, whatever the program's locale is.
  const auto& codec = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  for (; wide != nullptr && *wide != 0; ++wide) {
    const auto character = static_cast<char32_t>(*wide);
    std::array<char8_t, 4> bytes{};
    const char32_t* taken = nullptr;
    char8_t* end = bytes.data();
    const auto result = codec.out(state, &character, &character + 1, taken, bytes.begin(), bytes.end(), end);
    text += result == std::codecvt_base::ok ? std::string(bytes.data(), end) : "?";
  }
  return text;
}

std::string textOf(const nvtxEventAttributes_t* event) {
  if (event == nullptr || event->messageType == NVTX_MESSAGE_UNKNOWN) return {};
  return event->messageType == NVTX_MESSAGE_TYPE_UNICODE ? textOf(event->message.unicode)
                                                         : textOf(event->message.ascii);
}

template <class Result, class Body>
Result withRecorder(const Body& body) noexcept {
  try {
    Recorder* recorder = QmdTrap::innermost() == nullptr ? Recorder::ofThisProcess() : nullptr;
    const QmdTrap ourOwn;
    return recorder != nullptr ? body(*recorder) : Result();
  } catch (const std::exception&) {
    return Result();  // out of memory; only a name is lost
  }
}

Serial begin(Recorder& recorder, const char* domain, const std::string& name, uint32_t thread) {
  const Serial range = nextSerial();
  recorder.process().outbox.send(message::RangeBegan{range, thread, hostNow(), name, domain != nullptr ? domain : ""});
  recorder.schedule().rangeBegan(name, range);
  return range;
}

void end(Recorder& recorder, Serial range) {
  recorder.process().outbox.send(message::RangeEnded{range, hostNow()});
  recorder.schedule().rangeEnded(range);
}

// The ranges that each thread has pushed in each domain.
struct Stacks {
  std::mutex mutex;
  std::map<std::pair<uint32_t, const char*>, std::vector<Serial>> pushed;
};

Stacks& stacks() {
  static auto& all = *new Stacks;
  return all;
}

template <class Name>
int pushIn(const char* domain, Name name) {
  return withRecorder<int>([&](Recorder& recorder) {
    const Serial range = begin(recorder, domain, textOf(name), threadNumber());
    const std::scoped_lock lock(stacks().mutex);
    std::vector<Serial>& stack = stacks().pushed[{threadNumber(), domain}];
    stack.push_back(range);
    return static_cast<int>(stack.size()) - 1;
  });
}

int popIn(const char* domain) {
  return withRecorder<int>([&](Recorder& recorder) {
    std::unique_lock lock(stacks().mutex);
    std::vector<Serial>& stack = stacks().pushed[{threadNumber(), domain}];
    if (stack.empty()) return -1;
    const Serial range = stack.back();
    stack.pop_back();
    const int level = static_cast<int>(stack.size());
    lock.unlock();
    end(recorder, range);
    return level;
  });
}

template <class Name>
Serial startIn(const char* domain, Name name) {
  return withRecorder<Serial>(
      [&](Recorder& recorder) { return begin(recorder, domain, textOf(name), message::kEveryThread); });
}

void endIn(const char* /*domain*/, Serial range) {
  withRecorder<void>([&](Recorder& recorder) { end(recorder, range); });
}

template <class Name>
const char* registerIn(const char* /*domain*/, Name name) {
  return withRecorder<const char*>([&](Recorder&) { return intern(textOf(name)); });
}

// The same calls for the default domain lack the first argument.
template <auto Function>
struct InDefaultDomain;
template <class Result, class... Args, Result (*Function)(const char*, Args...)>
struct InDefaultDomain<Function> {
  static Result call(Args... arguments) { return Function(nullptr, arguments...); }
};

}  // namespace

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t getExportTable) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(getExportTable(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;
  const auto install = [&](NvtxCallbackModule module, unsigned id, auto* function) {
    NvtxFunctionTable table = nullptr;
    unsigned size = 0;
    if (callbacks->GetModuleFunctionTable(module, &table, &size) != 0 && id < size && table[id] != nullptr) {
      *table[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  };
  using Event = const nvtxEventAttributes_t*;
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushA, InDefaultDomain<pushIn<const char*>>::call);
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushW, InDefaultDomain<pushIn<const wchar_t*>>::call);
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushEx, InDefaultDomain<pushIn<Event>>::call);
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePop, InDefaultDomain<popIn>::call);
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeStartA, InDefaultDomain<startIn<const char*>>::call);
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeStartW, InDefaultDomain<startIn<const wchar_t*>>::call);
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeStartEx, InDefaultDomain<startIn<Event>>::call);
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeEnd, InDefaultDomain<endIn>::call);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePushEx, pushIn<Event>);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePop, popIn);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangeStartEx, startIn<Event>);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangeEnd, endIn);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringA, registerIn<const char*>);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringW, registerIn<const wchar_t*>);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainCreateA, InDefaultDomain<registerIn<const char*>>::call);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainCreateW, InDefaultDomain<registerIn<const wchar_t*>>::call);
  return 1;
}

}  // namespace gpurr::inline recorder
