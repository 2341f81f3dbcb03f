// A trace's modules in this process: their functions, and their globals, which the driver has put at new addresses.
#pragma once

#include "driver/resources.h"
#include "traces/trace.h"

namespace gpurr {

class LoadedCode {
 public:
  // Loads every function now, since loading one lazily would wait for a held stream.
  LoadedCode(const Driver& driver, const Trace& trace);

  // With the settings that it was recorded with.
  CUfunction prepare(FunctionId id);

  // Where a recorded range within a global is now; nothing for any other range.
  std::optional<DeviceAddress> movedGlobal(const AddressRange& recorded) const;
  // Rewrites the aligned words that point into a global, and returns how many there were.
  size_t patchPointers(MutableBytes arguments) const;

 private:
  struct Global {
    AddressRange recorded;
    DeviceAddress now{};
  };

  void loadModules();
  void findFunctions();
  void findGlobals();

  const Driver& driver_;
  const Trace& trace_;
  std::vector<Owned<CUmodule>> modules_;
  std::vector<CUfunction> functions_;
  std::map<CUfunction, FunctionId> settingsInForce_;
  std::map<DeviceAddress, Global> globals_;
};

}  // namespace gpurr
