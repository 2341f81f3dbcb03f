#include "recorder/preload/state/registrations.h"

#include <dlfcn.h>

#include <functional>
#include <map>
#include <mutex>

#include "fatbin/loaded_image.h"
#include "recorder/channel/startup.h"
#include "support/text.h"

namespace gpurr::inline recorder {
namespace {

using Handle = void**;
using Word = uintptr_t;

struct Registered {
  const void* container = nullptr;
  void* scope = nullptr;  // where its runtime's functions are found
  Registration facts;
};

struct Registry {
  std::mutex mutex;
  std::map<Handle, Registered> byHandle;
};

// Used before main and after it.
Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

// A process can hold several runtimes, and Python loads them privately. Each object must get the one that it needs.
void* scopeOf(const void* address) {
  if (!virtualDeviceName().empty()) return RTLD_NEXT;  // one runtime then serves all
  Dl_info holder{};
  Dl_info ours{};
  Dl_info found{};
  void* object = dladdr(address, &holder) != 0 ? dlopen(holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (object == nullptr) return RTLD_NEXT;
  const bool hasRuntime = dladdr(dlsym(object, "__cudaRegisterFatBinary"), &found) != 0 &&
                          dladdr(reinterpret_cast<void*>(scopeOf), &ours) != 0 && found.dli_fbase != ours.dli_fbase;
  dlclose(object);  // or it could never be unloaded
  // The runtime's own handle, which stays valid while the object that needs it unregisters.
  return hasRuntime ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : RTLD_NEXT;
}

// Returns the scope of the handle's runtime.
template <class Change>
void* update(Handle handle, const Change& change) noexcept {
  void* scope = RTLD_NEXT;
  try {
    const std::scoped_lock lock(registry().mutex);
    if (const auto found = registry().byHandle.find(handle); found != registry().byHandle.end()) {
      scope = found->second.scope;
      change(found->second.facts);
    }
    return scope;
  } catch (const std::exception&) {
    return scope;  // out of memory: only a name is lost, and the runtime must still hear of it
  }
}

template <class... Words>
void forward(void* scope, const char* symbol, Handle handle, Words... rest) {
  if (const auto real = reinterpret_cast<void (*)(Handle, Words...)>(dlsym(scope, symbol))) real(handle, rest...);
}

}  // namespace

std::optional<Registration> registrationOf(const void* container) {
  const std::scoped_lock lock(registry().mutex);
  for (const auto& [handle, registered] : registry().byHandle) {
    if (registered.container == container) return registered.facts;
  }
  return std::nullopt;
}

std::string fileHolding(const void* address) {
  Dl_info info{};
  const std::string_view path = dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
  return std::string(fileNameOf(path));
}

#pragma GCC visibility push(default)
extern "C" {

Handle __cudaRegisterFatBinary(void* wrapper) noexcept {
  void* scope = scopeOf(wrapper);
  const auto real = reinterpret_cast<Handle (*)(void*)>(dlsym(scope, __func__));
  Handle handle = real != nullptr ? real(wrapper) : nullptr;
  try {
    Registered registered{extentOfLoadedImage(wrapper).data(), scope, {fileHolding(wrapper)}};
    const std::scoped_lock lock(registry().mutex);
    registry().byHandle[handle] = std::move(registered);
  } catch (const std::exception&) {
    return handle;  // out of memory: it is then known as a static runtime's would be
  }
  return handle;
}

void __cudaRegisterFatBinaryEnd(Handle handle) {
  forward(update(handle, [](Registration&) {}), __func__, handle);
}

void __cudaUnregisterFatBinary(Handle handle) {
  forward(update(handle, [&](Registration&) { registry().byHandle.erase(handle); }), __func__, handle);
}

void __cudaRegisterFunction(Handle handle, Word host, Word device, Word name, Word threadLimit, Word threadId,
                            Word blockId, Word block, Word grid, Word warpSize) {
  void* scope = update(handle, [](Registration& facts) { ++facts.kernels; });
  forward(scope, __func__, handle, host, device, name, threadLimit, threadId, blockId, block, grid, warpSize);
}

void __cudaRegisterVar(Handle handle, Word host, Word device, Word name, Word isExtern, Word size, Word isConstant,
                       Word isGlobal) {
  void* scope = update(handle, [](Registration& facts) { ++facts.variables; });
  forward(scope, __func__, handle, host, device, name, isExtern, size, isConstant, isGlobal);
}

void __cudaRegisterManagedVar(Handle handle, Word host, Word device, const char* name, Word isExtern, Word size,
                              Word isConstant, Word isGlobal) {
  void* scope = update(handle, [name](Registration& facts) { facts.managedVariables.emplace_back(name); });
  forward(scope, __func__, handle, host, device, name, isExtern, size, isConstant, isGlobal);
}
}
#pragma GCC visibility pop

}  // namespace gpurr::inline recorder
