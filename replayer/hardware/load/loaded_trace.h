// A trace's code and memory on the GPU, for any number of plans.
#pragma once

#include "replayer/hardware/issue/issuer.h"
#include "replayer/hardware/load/machine.h"
#include "replayer/hardware/load/memory_image.h"
#include "replayer/hardware/load/textures.h"

namespace gpurr {

struct LoadedTrace : Immovable {
  LoadedTrace(const Machine& machine, const Trace& trace, Progress& watched, bool withTextures = true)
      : progress(watched),
        textures(withTextures ? std::make_unique<Textures>(machine.driver(), trace) : nullptr),
        code(machine.driver(), machine.kernels(), trace, machine.device().profile),
        issuer(machine.driver(), machine.addresses(), code),
        memory(machine.driver(), machine.kernels(), trace, code, progress) {}
  // Giving memory back waits for the GPU, which may be what has failed.
  ~LoadedTrace() { progress.setUp(); }

  Progress& progress;
  std::unique_ptr<Textures> textures;
  LoadedCode code;
  Issuer issuer;
  MemoryImage memory;
};

}  // namespace gpurr
