#include "replayer/hardware/loaded_code.h"

#include <array>

#include "gpu/kernel_name.h"
#include "support/text.h"

namespace gpurr {
namespace {

constexpr std::array kSettings = {
    FunctionAttribute::maxDynamicSharedBytes,  FunctionAttribute::carveoutPercent,
    FunctionAttribute::nonPortableClusterSize, FunctionAttribute::clusterSchedulingPolicy,
    FunctionAttribute::requiredClusterX,       FunctionAttribute::requiredClusterY,
    FunctionAttribute::requiredClusterZ,
};

}  // namespace

LoadedCode::LoadedCode(const Driver& driver, const Trace& trace) : driver_(driver), trace_(trace) {
  loadModules();
  findFunctions();
  findGlobals();
}

void LoadedCode::loadModules() {
  for (const Module& module : trace_.modules) {
    Bytes image = trace_.blobs->read(module.image);
    image.push_back(std::byte{0});
    try {
      modules_.push_back(loadModule(driver_, image.data()));
    } catch (const DriverError& error) {
      throw finding("the code from {} does not load on this GPU: {}",
                    module.file.empty() ? "the program's memory" : printable(module.file), error.what());
    }
  }
}

void LoadedCode::findFunctions() {
  for (const Function& function : trace_.functions) {
    if (!function.module) throw badInput("the trace has no code for {}", shortName(function.name));
    try {
      CUfunction& handle = functions_.emplace_back();
      driver_.moduleGetFunction(&handle, modules_[number(*function.module)].get(), function.name.c_str());
      driver_.funcLoad(handle);
      prepare(static_cast<FunctionId>(functions_.size() - 1));
    } catch (const DriverError& error) {
      throw finding("{} does not load on this GPU: {}", shortName(function.name), error.what());
    }
  }
}

void LoadedCode::findGlobals() {
  for (const Allocation& allocation : trace_.allocations) {
    if (allocation.kind != Allocation::Kind::global) continue;
    CUdeviceptr address = 0;
    size_t size = 0;
    CUmodule module = modules_[number(allocation.module)].get();
    if (!driver_.moduleGetGlobal.succeeds(&address, &size, module, allocation.symbol.c_str()) ||
        size != allocation.range.size) {
      throw finding("the code for this GPU has no global {} of {} bytes", printable(allocation.symbol),
                    allocation.range.size);
    }
    globals_[allocation.range.start] = {allocation.range, DeviceAddress{address}};
  }
}

CUfunction LoadedCode::prepare(FunctionId id) {
  CUfunction handle = functions_[number(id)];
  const auto [inForce, isNew] = settingsInForce_.try_emplace(handle, id);
  if (!isNew && std::exchange(inForce->second, id) == id) return handle;

  const Function& function = trace_[id];
  for (const FunctionAttribute setting : kSettings) {
    // A value that was compiled in cannot be set, even to itself.
    const auto attribute = static_cast<CUfunction_attribute>(setting);
    int present = 0;
    if (!driver_.funcGetAttribute.succeeds(&present, attribute, handle)) continue;
    const int recorded = function.attribute(setting, present);
    if (recorded != present) driver_.funcSetAttribute(handle, attribute, recorded);
  }
  if (function.cacheConfig != 0 || !isNew)
    driver_.funcSetCacheConfig(handle, static_cast<CUfunc_cache>(function.cacheConfig));
  return handle;
}

std::optional<DeviceAddress> LoadedCode::movedGlobal(const AddressRange& recorded) const {
  const auto after = globals_.upper_bound(recorded.start);
  if (after == globals_.begin()) return std::nullopt;
  const Global& global = std::prev(after)->second;
  if (!global.recorded.contains(recorded)) return std::nullopt;
  return global.now + (recorded.start - global.recorded.start);
}

size_t LoadedCode::patchPointers(MutableBytes arguments) const {
  size_t patched = 0;
  for (size_t at = 0; !globals_.empty() && at + sizeof(DeviceAddress) <= arguments.size();
       at += sizeof(DeviceAddress)) {
    if (const auto moved = movedGlobal({loadUnaligned<DeviceAddress>(&arguments[at]), 1})) {
      std::memcpy(&arguments[at], &*moved, sizeof *moved);
      ++patched;
    }
  }
  return patched;
}

}  // namespace gpurr
