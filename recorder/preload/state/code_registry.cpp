#include "recorder/preload/state/code_registry.h"

#include <algorithm>

#include "driver/call_arguments.h"
#include "recorder/preload/peers/peer_kernels.h"
#include "support/process.h"

namespace gpurr::inline recorder {

void CodeRegistry::addImage(Handle loaded, ByteView image, const Registration& origin) {
  const message::ModuleLoaded announcement{nextSerial(), nextSerial(), origin.file, origin.kernels, origin.variables};
  outbox_.sendPieces(announcement.image, message::Piece::Use::image, image);
  outbox_.send(announcement);
  const std::scoped_lock lock(mutex_);
  entries_[loaded] = {announcement.module};
}

void CodeRegistry::removeImage(Handle loaded) {
  const Serial module = moduleOf(loaded);
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.module == module; });
  globals_.erase(module);
  generation_.advance();
  outbox_.send(message::ModuleUnloaded{module});
}

std::set<Serial> CodeRegistry::modules() const {
  const std::scoped_lock lock(mutex_);
  std::set<Serial> all;
  for (const auto& [handle, entry] : entries_) all.insert(entry.module);
  all.erase(Serial::none);
  return all;
}

std::vector<std::string> CodeRegistry::globalsOf(Serial module, const Profile& gpu) {
  std::unique_lock lock(mutex_);
  if (!globals_[module].contains(gpu.architecture())) {
    lock.unlock();
    std::string names = outbox_.ask(
        message::GlobalsWanted{module, gpu[Attribute::computeMajor], gpu[Attribute::computeMinor], driver_.version()});
    lock.lock();
    globals_[module][gpu.architecture()] = std::move(names);
  }
  return splitZeroTerminated(globals_[module][gpu.architecture()]);
}

Serial CodeRegistry::moduleOf(Handle handle) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(handle);
  return found == entries_.end() ? Serial::none : found->second.module;
}

void CodeRegistry::addDerived(Handle derived, Type type, Handle from) {
  const Serial module = moduleOf(from);
  if (module == Serial::none) return;
  const std::scoped_lock lock(mutex_);
  // No call tells us when a context destroys its handles, and the driver may then reuse them.
  Entry& entry = entries_[derived];
  if (entry.module == module && entry.parent == from) return;
  entry = {module, type, from};
  generation_.advance();
}

void CodeRegistry::noteSetting(Handle function, int attribute, int value) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entryOf(function);
  const auto [setting, isNew] = entry.settings.try_emplace(attribute, value);
  if (!isNew && std::exchange(setting->second, value) == value) return;
  ++changesOf(function, entry);
  generation_.advance();
}

void CodeRegistry::forgetDescriptions() {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, changes] : changesByName_) ++changes;
  generation_.advance();
}

// Some libraries, such as cuFFT, launch functions that no public call gave them.
CodeRegistry::Entry& CodeRegistry::entryOf(Handle function) {
  if (const auto known = entries_.find(function); known != entries_.end()) return known->second;

  Entry entry;
  auto* const kernel = static_cast<CUkernel>(const_cast<void*>(function));
  if (const char* name = nullptr; driver_.kernelGetName.succeeds(&name, kernel)) {
    entry.type = Type::kernel;
    if (CUlibrary library = nullptr; driver_.kernelGetLibrary.succeeds(&library, kernel)) entry.parent = library;
  } else if (CUmodule module = nullptr; driver_.funcGetModule.succeeds(&module, reinterpret_cast<CUfunction>(kernel))) {
    entry.parent = module;
  }
  if (const auto owner = entries_.find(entry.parent); owner != entries_.end()) entry.module = owner->second.module;
  if (entry.module == Serial::none && entry.type == Type::other) {
    entry.module = moduleOfKernelBehind(reinterpret_cast<CUfunction>(kernel));
  }
  return entries_[function] = entry;
}

uint64_t& CodeRegistry::changesOf(Handle function, Entry& entry) {
  if (entry.changes != nullptr) return *entry.changes;
  void* const handle = const_cast<void*>(function);
  const char* name = nullptr;
  if (entry.type == Type::kernel) {
    driver_.kernelGetName(&name, static_cast<CUkernel>(handle));
  } else {
    driver_.funcGetName(&name, static_cast<CUfunction>(handle));
  }
  return *(entry.changes = &changesByName_[name]);
}

// A graph's nodes name functions, even where the program captured kernels.
Serial CodeRegistry::moduleOfKernelBehind(CUfunction function) const {
  const char* wanted = nullptr;
  if (!driver_.funcGetName.succeeds(&wanted, function)) return Serial::none;
  for (const auto& [handle, entry] : entries_) {
    auto* const kernel = static_cast<CUkernel>(const_cast<void*>(handle));
    const char* name = nullptr;
    CUfunction behind = nullptr;
    if (entry.type == Type::kernel && driver_.kernelGetName.succeeds(&name, kernel) && std::strcmp(name, wanted) == 0 &&
        driver_.kernelGetFunction.succeeds(&behind, kernel) && behind == function) {
      return entry.module;
    }
  }
  return Serial::none;
}

[[gnu::noinline]] std::shared_ptr<const KnownFunction> CodeRegistry::function(CUfunction handle, CUcontext context) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entryOf(handle);
  const uint64_t changes = changesOf(handle, entry);
  if (!entry.described || entry.describedAtChange != changes || entry.described->context != context) {
    const Nanoseconds began = hostNow();
    const CurrentContext current(driver_, context);
    entry.described = describe(handle, entry, context);
    outbox_.send(message::Paused{hostNow() - began});
    entry.describedAtChange = changes;
  }
  return entry.described;
}

std::shared_ptr<const KnownFunction> CodeRegistry::describe(CUfunction handle, const Entry& entry, CUcontext context) {
  CUfunction function = handle;
  if (entry.type == Type::kernel) driver_.kernelGetFunction(&function, reinterpret_cast<CUkernel>(handle));
  const char* name = nullptr;
  driver_.funcGetName(&name, function);

  const auto described = std::make_shared<KnownFunction>();
  KnownFunction& known = *described;
  known.serial = entry.described ? entry.described->serial : nextSerial();
  if (entry.described ? entry.described->waitsForPeers() : peers_.includes(name)) known.peerSymbol = name;
  // Such a kernel is never run again, so its code stays out of the trace.
  known.module = known.waitsForPeers() ? Serial::none : entry.module;
  known.context = context;
  driver_.funcGetModule.attempt(&known.loadedAs, function);
  size_t offset = 0;
  size_t size = 0;
  while (driver_.funcGetParamInfo.succeeds(function, known.parameters.size(), &offset, &size)) {
    known.parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
  }

  std::vector<message::FunctionSeen::Attribute> attributes;
  for (uint16_t id = 0; id <= number(kFunctionSharedMemoryMode); ++id) {
    int value = 0;
    if (!driver_.funcGetAttribute.succeeds(&value, static_cast<CUfunction_attribute>(id), function)) continue;
    const auto attribute = static_cast<FunctionAttribute>(id);
    attributes.push_back({attribute, value});
    if (attribute == FunctionAttribute::requiredClusterX) known.requiredCluster.x = std::max(1, value);
    if (attribute == FunctionAttribute::requiredClusterY) known.requiredCluster.y = std::max(1, value);
    if (attribute == FunctionAttribute::requiredClusterZ) known.requiredCluster.z = std::max(1, value);
  }

  if (known.waitsForPeers()) attributes.push_back({FunctionAttribute::waitsForPeers, 1});
  // The driver cannot be asked for a function's cache configuration. One that has none takes the context's.
  const auto own = entry.settings.find(kCacheConfig);
  auto cacheConfig = static_cast<CUfunc_cache>(own != entry.settings.end() ? own->second : 0);
  if (cacheConfig == CU_FUNC_CACHE_PREFER_NONE) driver_.ctxGetCacheConfig.attempt(&cacheConfig);
  outbox_.send(message::FunctionSeen{known.serial, known.module, name, known.parameters, attributes,
                                     static_cast<uint8_t>(cacheConfig)});
  return described;
}

}  // namespace gpurr::inline recorder
