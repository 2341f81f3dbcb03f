// Makes passes over a plan, each from the memory of the window's start.
#pragma once

#include "replayer/hardware/batch_runner.h"
#include "replayer/hardware/memory_image.h"
#include "replayer/hardware/textures.h"
#include "replayer/hardware/verifier.h"

namespace gpurr {

class Passes {
 public:
  using Start = BatchRunner::Start;

  Passes(const Driver& driver, const Plan& plan, const AddressSpace& addresses, bool withQmds, Progress& progress);

  // Batches are laid end to end, so the time between them is not counted.
  Repetition run(Start start, Verifier* verifier = nullptr) { return runUpTo(plan_.steps.size(), start, verifier); }

  // A step that, given the same memory in several passes, left different memory; nothing if none could be caught.
  std::optional<StepId> findNondeterministicStep();

  // Of the launches that were recorded without one.
  const std::map<OperationId, Bytes>& qmds() const { return runner_.qmds(); }
  void addNotes(std::vector<std::string>& notes) const;

 private:
  Repetition runUpTo(size_t steps, Start start, Verifier* verifier);
  void prepare(const Batch& batch, Verifier* verifier);
  bool variesAfter(size_t steps);
  template <class Visit>
  void forEachStaged(const Batch& batch, bool (Copy::*isWanted)() const, const Visit& visit);

  const Plan& plan_;
  const Trace& trace_;
  Progress& progress_;
  std::vector<Batch> batches_;
  Textures textures_;
  LoadedCode code_;
  Issuer issuer_;
  QmdEditor editor_;
  BatchRunner runner_;
  Owned<MutableBytes> staging_;
  MemoryImage memory_;  // last, since it takes what GPU memory is left
};

}  // namespace gpurr
