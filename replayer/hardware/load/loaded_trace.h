// A trace's code and memory on the GPU, for any number of plans.
#pragma once

#include "replayer/hardware/issue/issuer.h"
#include "replayer/hardware/load/machine.h"
#include "replayer/hardware/load/memory_image.h"
#include "replayer/hardware/load/textures.h"

namespace gpurr::inline replayer {

struct LoadedTrace : Immovable {
  // Texture handles can be had only once, so a second load of the same work shares those of the first.
  LoadedTrace(const Machine& machine, const Trace& trace, Displacement displacement, Progress& watched,
              const LoadedTrace* first = nullptr)
      : progress(watched),
        textures(first != nullptr ? first->textures : std::make_shared<Textures>(machine.driver(), trace)),
        code(machine.driver(), machine.kernels(), trace, displacement, machine.device().profile),
        issuer(machine.driver(), machine.addresses(), code, *textures),
        memory(machine.driver(), machine.kernels(), trace, code, progress) {}
  // Giving memory back waits for the GPU, which may be what has failed.
  ~LoadedTrace() { progress.setUp(); }

  // What the program uploaded, with pointers to globals where this replay has those.
  void stageUpload(const Trace& trace, OperationId copy, MutableBytes staged) {
    trace.blobs->read(trace.hostBytes.at(copy), staged);
    code.toReplay(staged);
  }

  Progress& progress;
  std::shared_ptr<Textures> textures;
  LoadedCode code;
  Issuer issuer;
  MemoryImage memory;
};

}  // namespace gpurr::inline replayer
