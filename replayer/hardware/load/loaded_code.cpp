#include "replayer/hardware/load/loaded_code.h"

#include <algorithm>
#include <array>

#include "driver/call_arguments.h"
#include "driver/stand_in_kernels.h"
#include "fatbin/compatibility.h"
#include "fatbin/unpacker.h"
#include "gpu/kernel_name.h"
#include "replayer/hardware/load/in_parallel.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

constexpr std::array kSettings = {
    FunctionAttribute::maxDynamicSharedBytes,  FunctionAttribute::carveoutPercent,
    FunctionAttribute::nonPortableClusterSize, FunctionAttribute::clusterSchedulingPolicy,
    FunctionAttribute::requiredClusterX,       FunctionAttribute::requiredClusterY,
    FunctionAttribute::requiredClusterZ,       kFunctionSharedMemoryMode,
};

std::string describe(const Module& module) {
  return module.file.empty() ? "code that the program made at run time" : "the code from " + printable(module.file);
}

void allowEveryShape(const Driver& driver, CUfunction kernel, const Profile& profile) {
  driver.funcSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                          static_cast<int>(profile[Attribute::maxSharedBytesPerBlock]));
  driver.funcSetAttribute.attempt(kernel, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
}

bool couldBeAddress(DeviceAddress word) {
  return number(word) >= uint64_t{1} << 32 && number(word) < uint64_t{1} << 48;
}

}  // namespace

LoadedCode::LoadedCode(const Driver& driver, const BuiltinKernels& kernels, const Trace& trace,
                       Displacement displacement, const Profile& profile)
    : driver_(driver), trace_(trace), displacement_(displacement) {
  if (trace.origin.hasData) {
    loadModules(profile);
    findFunctions(profile);
    findGlobals();
    return;
  }
  // A scenario's launches share one kernel.
  functions_.assign(trace.functions.size(), kernels.function(kTimedKernel));
  allowEveryShape(driver, kernels.function(kTimedKernel), profile);
}

// Taking a kernel to set conditions only costs time, so that is assumed of code that cannot be read.
LoadedCode::DriverCalls LoadedCode::driverCallsIn(const std::optional<fatbin::Image>& image) {
  if (!image || image->isOpaque()) return {.setCondition = {.mayBeAny = true}};
  fatbin::Unpacker unpacker;
  const fatbin::Region code = unpacker.unpack(*image);
  return {fatbin::callersOf("cudaGraphSetConditional", image->kind, code),
          fatbin::callersOf("LaunchDevice", image->kind, code)};
}

bool LoadedCode::mayCall(FunctionId id, fatbin::Callers DriverCalls::* call) const {
  const Function& function = trace_[id];
  return trace_.origin.hasData && function.module &&
         (driverCalls_[number(*function.module)].*call).mayInclude(function.name);
}

void LoadedCode::loadModules(const Profile& profile) {
  const fatbin::Platform platform{profile[Attribute::computeMajor], profile[Attribute::computeMinor],
                                  driver_.version()};
  std::vector<Bytes> images;
  std::vector<std::optional<fatbin::Image>> picked;
  for (const Module& module : trace_.modules) {
    Bytes& image = images.emplace_back(module.image.size + 1);  // PTX must end in a zero
    inParallel(std::span(image).first(module.image.size),
               [&](uint64_t offset, MutableBytes part) { trace_.blobs->read(module.image, part, offset); });
    const fatbin::Verdict verdict = fatbin::judge(image, platform);
    if (verdict.fitness > fatbin::Fitness::jit) {
      throw finding("{} cannot run on this {}: {}", describe(module), profile.architecture(), verdict.reason)
          .advising(verdict.advice());
    }
    picked.push_back(verdict.picked);
  }
  // Other threads unpack the code while the driver loads it.
  std::future<void> scan = std::async(
      std::launch::async, [&] { std::ranges::transform(picked, std::back_inserter(driverCalls_), driverCallsIn); });
  for (const Module& module : trace_.modules) {
    try {
      modules_.push_back(loadModule(driver_, images[modules_.size()].data()));
    } catch (const DriverError& error) {
      throw finding("{} does not load on this GPU: {}", describe(module), error.what());
    }
  }
  scan.get();
}

CUfunction LoadedCode::loadStandIn(const Profile& profile) {
  if (standIn_ != nullptr) return standIn_;
  standInModule_ = loadModule(driver_, kStandInSource);
  driver_.moduleGetFunction(&standIn_, standInModule_.get(), kStandInKernel);
  driver_.funcLoad(standIn_);
  allowEveryShape(driver_, standIn_, profile);
  return standIn_;
}

void LoadedCode::findFunctions(const Profile& profile) {
  for (const Function& function : trace_.functions) {
    if (function.waitsForPeers()) {
      functions_.push_back(loadStandIn(profile));
      continue;
    }
    if (!function.module) throw badInput("the trace has no code for {}", shortName(function.name));
    try {
      CUfunction& handle = functions_.emplace_back();
      driver_.moduleGetFunction(&handle, modules_[number(*function.module)].get(), function.name.c_str());
      driver_.funcLoad(handle);
      applySettings(static_cast<FunctionId>(functions_.size() - 1), 0);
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
    globals_[static_cast<AllocationId>(&allocation - trace_.allocations.data())].now = DeviceAddress{address};
  }
  for (const auto& [id, global] : globals_) learnLoadersPointers(trace_[id], global.now);
  findForerunners();
  relocateWhatIsLive();
}

void LoadedCode::findForerunners() {
  std::multimap<DeviceAddress, AllocationId> globalsByEnd;
  uint64_t largest = 0;
  for (const auto& [id, global] : globals_) {
    globalsByEnd.emplace(trace_[id].range.end(), id);
    largest = std::max(largest, trace_[id].range.size);
  }
  for (uint32_t index = 0; index < trace_.allocations.size(); ++index) {
    const AllocationId other{index};
    const AddressRange& range = trace_[other].range;
    for (auto entry = globalsByEnd.upper_bound(range.start);
         entry != globalsByEnd.end() && entry->first < range.end() + largest; ++entry) {
      const AllocationId global = entry->second;
      if (global == other || trace_[global].range.start >= range.end()) continue;
      contested_.insert({global, other});
      if (other < global) globals_[global].forerunners.push_back(other);
    }
  }
}

void LoadedCode::beginPass() {
  if (!std::exchange(freed_, {}).empty()) relocateWhatIsLive();
}

void LoadedCode::noteFreed(AllocationId allocation) {
  if (contested_.contains(allocation) && freed_.insert(allocation).second) relocateWhatIsLive();
}

// A global can be initialised with the address of a function or a string, which only the driver knows. Those are the
// words that look like addresses both in the recording and in the module as it was just loaded.
void LoadedCode::learnLoadersPointers(const Allocation& global, DeviceAddress now) {
  if (!global.initial) return;
  const Bytes recorded = trace_.blobs->read(*global.initial);
  Bytes loaded(recorded.size());
  driver_.memcpyAsync(number(addressOf(loaded.data())), number(now), loaded.size(), nullptr);
  driver_.streamSynchronize(nullptr);
  for (size_t at = 0; at + sizeof now <= loaded.size(); at += sizeof now) {
    const auto then = loadUnaligned<DeviceAddress>(&recorded[at]);
    const auto fresh = loadUnaligned<DeviceAddress>(&loaded[at]);
    const auto isPlainMemory = [&](const Allocation& other) { return other.range.contains(then); };
    if (then != fresh && couldBeAddress(then) && couldBeAddress(fresh) &&
        std::ranges::none_of(trace_.allocations, isPlainMemory)) {
      loadersPointers_[then] = fresh;
    }
  }
}

void LoadedCode::relocateWhatIsLive() {
  forward_ = backward_ = {};
  const auto relocate = [&](const AddressRange& recorded, DeviceAddress now) {
    forward_.add(recorded, now);
    backward_.add({now, recorded.size}, recorded.start);
  };
  const auto isFreed = [&](AllocationId id) { return freed_.contains(id); };
  for (const auto& [id, global] : globals_) {
    if (!isFreed(id) && std::ranges::all_of(global.forerunners, isFreed)) relocate(trace_[id].range, global.now);
  }
  for (const auto& [then, now] : loadersPointers_) relocate({then, 1}, now);
  if (!isDisplaced()) return;
  // A pointer may be to the end of its memory, or a little outside it.
  for (AddressRange recorded : addressesOf(trace_, 2 * kMiB)) {
    ++recorded.size;
    forward_.addBeneath(recorded, displacement_.of(recorded).start);
    backward_.addBeneath(displacement_.of(recorded), recorded.start);
  }
}

DeviceAddress LoadedCode::startOf(AllocationId allocation) const {
  const auto global = globals_.find(allocation);
  return global != globals_.end() ? global->second.now : displacement_.of(trace_[allocation].range).start;
}

void LoadedCode::toReplay(MutableBytes bytes) {
  if (forward_.patch(bytes)) hasPatched_ = true;
}

CUfunction LoadedCode::prepare(const Launch& launch) {
  CUfunction handle = functions_[number(launch.function)];
  if (!trace_.origin.hasData || handle == standIn_) return handle;
  const InForce& inForce = settings_[handle];
  if (inForce.function != launch.function || inForce.dynamicSharedBytes < launch.dynamicSharedBytes) {
    applySettings(launch.function, launch.dynamicSharedBytes);
  }
  return handle;
}

void LoadedCode::applySettings(FunctionId id, uint32_t dynamicSharedBytes) {
  CUfunction handle = functions_[number(id)];
  const Function& function = trace_[id];
  // A graph's node keeps its shared memory, even if the function's limit has been lowered since.
  const int sharedLimit =
      std::max(function.attribute(FunctionAttribute::maxDynamicSharedBytes), static_cast<int>(dynamicSharedBytes));
  for (const FunctionAttribute setting : kSettings) {
    // A value that was compiled in cannot be set, even to itself.
    const auto attribute = static_cast<CUfunction_attribute>(setting);
    int present = 0;
    if (!driver_.funcGetAttribute.succeeds(&present, attribute, handle)) continue;
    const int wanted =
        setting == FunctionAttribute::maxDynamicSharedBytes ? sharedLimit : function.attribute(setting, present);
    if (wanted != present) driver_.funcSetAttribute(handle, attribute, wanted);
  }
  const bool isNew = settings_.insert_or_assign(handle, InForce{id, static_cast<uint32_t>(sharedLimit)}).second;
  if (function.cacheConfig != 0 || !isNew)
    driver_.funcSetCacheConfig(handle, static_cast<CUfunc_cache>(function.cacheConfig));
}

}  // namespace gpurr::inline replayer
