// For a library that NVTX loads, because NVTX_INJECTION64_PATH names it, and that wants to hear of ranges.
#pragma once

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <cwchar>
#include <locale>
#include <mutex>
#include <set>
#include <string>

namespace gpurr::nvtx {

// Domains and registered strings live for ever, and their handles are pointers to their text.
inline const char* intern(std::string_view text) {
  static std::mutex mutex;
  static auto& texts = *new std::set<std::string, std::less<>>;
  const std::scoped_lock lock(mutex);
  return texts.emplace(text).first->c_str();
}

inline std::string textOf(const char* text) { return text != nullptr ? text : ""; }

inline std::string textOf(const wchar_t* wide) {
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

inline std::string textOf(const nvtxEventAttributes_t* event) {
  if (event == nullptr || event->messageType == NVTX_MESSAGE_UNKNOWN) return {};
  return event->messageType == NVTX_MESSAGE_TYPE_UNICODE ? textOf(event->message.unicode)
                                                         : textOf(event->message.ascii);
}

// The same calls for the default domain lack the first argument.
template <auto Function>
struct InDefaultDomain;
template <class Result, class... Args, Result (*Function)(const char*, Args...)>
struct InDefaultDomain<Function> {
  static Result call(Args... arguments) { return Function(nullptr, arguments...); }
};

// The body of InitializeInjectionNvtx2. Each of the static functions of `Hooks` takes the domain first, which is null
// for the default one, and may not throw. A name is anything that textOf() takes.
template <class Hooks>
int install(NvtxGetExportTableFunc_t getExportTable) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(getExportTable(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;
  const auto put = [&](NvtxCallbackModule module, unsigned id, auto* function) {
    NvtxFunctionTable table = nullptr;
    unsigned size = 0;
    if (callbacks->GetModuleFunctionTable(module, &table, &size) != 0 && id < size && table[id] != nullptr) {
      *table[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  };
  using Event = const nvtxEventAttributes_t*;
  put(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushA, InDefaultDomain<Hooks::template push<const char*>>::call);
  put(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushW, InDefaultDomain<Hooks::template push<const wchar_t*>>::call);
  put(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushEx, InDefaultDomain<Hooks::template push<Event>>::call);
  put(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePop, InDefaultDomain<Hooks::pop>::call);
  put(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeStartA, InDefaultDomain<Hooks::template start<const char*>>::call);
  put(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeStartW, InDefaultDomain<Hooks::template start<const wchar_t*>>::call);
  put(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeStartEx, InDefaultDomain<Hooks::template start<Event>>::call);
  put(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeEnd, InDefaultDomain<Hooks::end>::call);
  put(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePushEx, Hooks::template push<Event>);
  put(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePop, Hooks::pop);
  put(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangeStartEx, Hooks::template start<Event>);
  put(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangeEnd, Hooks::end);
  put(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringA, Hooks::template registerText<const char*>);
  put(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringW, Hooks::template registerText<const wchar_t*>);
  put(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainCreateA,
      InDefaultDomain<Hooks::template registerText<const char*>>::call);
  put(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainCreateW,
      InDefaultDomain<Hooks::template registerText<const wchar_t*>>::call);
  return 1;
}

}  // namespace gpurr::nvtx
