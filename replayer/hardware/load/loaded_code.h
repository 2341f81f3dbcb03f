// A trace's modules in this process: their functions, and their globals, which the driver has put at new addresses.
#pragma once

#include <atomic>
#include <set>

#include "driver/builtin_kernels.h"
#include "fatbin/callers.h"
#include "replayer/hardware/load/displacement.h"
#include "replayer/hardware/load/relocation.h"
#include "traces/model/trace.h"

namespace gpurr::inline replayer {

class LoadedCode {
 public:
  // Loads every function now, since loading one lazily would wait for a held stream.
  LoadedCode(const Driver& driver, const BuiltinKernels& kernels, const Trace& trace, Displacement displacement,
             const Profile& profile);

  // With the settings that it was recorded with.
  CUfunction prepare(const Launch& launch);

  // Whether it may call cudaGraphSetConditional, and whether it may launch kernels itself.
  bool setsConditions(FunctionId function) const { return mayCall(function, &DriverCalls::setCondition); }
  bool launchesKernels(FunctionId function) const { return mayCall(function, &DriverCalls::launchKernel); }

  // Such a function is not loaded. prepare() gives the stand-in kernel.
  bool waitsForPeers(FunctionId function) const { return functions_[number(function)] == standIn_; }
  uint32_t staticSharedBytesOf(FunctionId function) const {
    return trace_[function].attribute(FunctionAttribute::staticSharedBytes);
  }

  DeviceAddress startOf(AllocationId allocation) const;
  bool isDisplaced() const { return displacement_.steps > 0; }
  // An address can be a global's at one time and other memory's at another, so a pass tells what it has freed.
  void beginPass();
  void noteFreed(AllocationId allocation);
  // Whether pointers are patched as they were when the pass began.
  bool patchesAsAtStart() const { return freed_.empty(); }

  // Where a recorded range is now; nothing unless it is within a global or displaced memory.
  std::optional<DeviceAddress> moved(const AddressRange& recorded) const { return forward_.moved(recorded); }
  // These patch pointers into those: in what goes to the GPU, and in what is compared with the recording.
  void toReplay(MutableBytes bytes);
  void toRecording(MutableBytes bytes) const { backward_.patch(bytes); }
  bool hasPatched() const { return hasPatched_; }

 private:
  struct InForce {
    FunctionId function{};
    uint32_t dynamicSharedBytes = 0;
  };

  struct Global {
    DeviceAddress now{};
    std::vector<AllocationId> forerunners;  // that had its address before it
  };

  struct DriverCalls {
    fatbin::Callers setCondition;
    fatbin::Callers launchKernel;
  };

  static DriverCalls driverCallsIn(const std::optional<fatbin::Image>& image);
  bool mayCall(FunctionId id, fatbin::Callers DriverCalls::* call) const;
  void loadModules(const Profile& profile);
  void findFunctions(const Profile& profile);
  CUfunction loadStandIn(const Profile& profile);
  void findGlobals();
  void learnLoadersPointers(const Allocation& global, DeviceAddress now);
  void findForerunners();
  void relocateWhatIsLive();
  void applySettings(FunctionId id, uint32_t dynamicSharedBytes);

  const Driver& driver_;
  const Trace& trace_;
  Displacement displacement_;
  std::vector<Owned<CUmodule>> modules_;
  std::vector<DriverCalls> driverCalls_;  // by module
  std::vector<CUfunction> functions_;
  Owned<CUmodule> standInModule_;
  CUfunction standIn_ = nullptr;
  std::map<CUfunction, InForce> settings_;
  std::map<AllocationId, Global> globals_;
  std::map<DeviceAddress, DeviceAddress> loadersPointers_;
  std::set<AllocationId> contested_;
  std::set<AllocationId> freed_;  // of those
  Relocation forward_;
  Relocation backward_;
  std::atomic<bool> hasPatched_ = false;
};

}  // namespace gpurr::inline replayer
