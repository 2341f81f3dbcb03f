#include "replayer/hardware/step/stepper.h"

namespace gpurr::inline replayer {
namespace {

size_t endOf(const Batch& batch) { return number(batch.first) + batch.steps.size(); }

}  // namespace

Stepper::Stepper(const Machine& machine, const std::vector<std::vector<Plan>>& plans, std::deque<LoadedTrace>& loaded)
    : machine_(machine),
      plans_(plans),
      loaded_(loaded),
      plan_(plans.at(0).at(0)),
      batches_(splitIntoBatches(plan_)),
      mirror_(machine, plan_.trace, atWindowStart(loaded)),
      staging_(
          allocatePinned(machine.driver(), std::ranges::max(batches_, {}, &Batch::stagingBytes).stagingBytes + 1)) {}

LoadedTrace& Stepper::atWindowStart(std::deque<LoadedTrace>& loaded) {
  for (LoadedTrace& member : loaded) member.code.beginPass();
  loaded.front().memory.restoreWindowStart();
  return loaded.front();
}

StepReply Stepper::answer(const StepRequest& request) {
  StepReply reply;
  switch (request.kind) {
    case StepRequest::Kind::advance: advance(request.operation); break;
    case StepRequest::Kind::attempt: reply.pieces = attempt(request); break;
    case StepRequest::Kind::read:
      for (const MemoryPiece& piece : request.pieces)
        reply.pieces.push_back({piece.id, 0, mirror_.remembered(piece.id)});
      break;
    case StepRequest::Kind::write:
      attemptCanStay_ = false;
      for (const MemoryPiece& piece : request.pieces) mirror_.replace(piece.id, piece.bytes);
      break;
  }
  reply.unlikeRecording = unlikeRecording_;
  return reply;
}

void Stepper::advance(OperationId operation) {
  const size_t target = std::ranges::lower_bound(plan_.steps, operation, {}, &Step::operation) - plan_.steps.begin();
  if (std::exchange(attemptCanStay_, false) && target > nextStep_) {
    ++nextStep_;
  } else {
    mirror_.restore();
  }
  for (;;) {
    if (batchesEntered_ > 0) {
      const size_t end = std::min(target, endOf(batches_[batchesEntered_ - 1]));
      if (end > nextStep_) run(end, 0, 0);
      nextStep_ = std::max(nextStep_, end);
      if (target < endOf(batches_[batchesEntered_ - 1])) break;
    }
    if (batchesEntered_ == batches_.size()) return;
    enter(batches_[batchesEntered_++]);
  }
  mirror_.remember();
}

void Stepper::enter(const Batch& batch) {
  MemoryImage& memory = loaded_.front().memory;
  for (const OperationId id : batch.before) {
    const Operation& operation = plan_.trace[id];
    if (const auto* allocate = operation.as<Allocate>()) {
      memory.initialise(allocate->allocation);
      mirror_.add(allocate->allocation);
    } else if (const auto* free = operation.as<Free>()) {
      for (LoadedTrace& member : loaded_) member.code.noteFreed(free->allocation);
      mirror_.remove(free->allocation);
    } else if (const auto* check = operation.as<Check>()) {
      if (!plan_.trace[check->allocation].isWrittenFromOutside() && memory.digest(check->allocation) != check->expected)
        ++unlikeRecording_;
    }
  }
}

std::vector<MemoryPiece> Stepper::attempt(const StepRequest& request) {
  if (batchesEntered_ == 0 || nextStep_ == plan_.steps.size() || plan_.steps[nextStep_].operation != request.operation)
    throw bug("the replay does not stand before {}", describeWork(plan_.trace, request.operation));
  std::set<PieceId> zeroed;
  for (const MemoryPiece& piece : request.pieces) zeroed.insert(piece.id);
  LoadedCode& code = loaded_.at(request.member).code;

  mirror_.restore(zeroed);
  if (request.member > 0) mirror_.lendGlobals(code);
  run(nextStep_ + 1, request.member, request.setting);
  if (request.member > 0) mirror_.takeBackGlobals(code);
  attemptCanStay_ = request.member == 0 && request.setting == 0 && zeroed.empty();

  std::vector<MemoryPiece> changed;
  for (const auto& [id, checksum] : mirror_.changes()) {
    MemoryPiece& piece = changed.emplace_back(MemoryPiece{id, checksum});
    if (request.withBytes) piece.bytes = mirror_.present(id);
    if (request.member > 0) code.toRecording(piece.bytes);
  }
  return changed;
}

// From the next step on, within the batch that was entered last.
void Stepper::run(size_t endStep, uint32_t member, uint32_t setting) {
  const Plan& plan = plans_.at(setting).at(member);
  const Batch& whole = batches_[batchesEntered_ - 1];
  Batch part{.first = static_cast<StepId>(nextStep_),
             .steps = std::span(plan.steps).subspan(nextStep_, endStep - nextStep_),
             .texturesInForce = whole.texturesInForce};
  for (size_t step = nextStep_; step < endStep; ++step) {
    const uint64_t offset = part.stagingOffsets.emplace_back(whole.stagingOffsets[step - number(whole.first)]);
    const OperationId id = plan.steps[step].operation;
    const auto* copy = plan.trace[id].as<Copy>();
    if (copy != nullptr && copy->isUpload())
      loaded_[member].stageUpload(plan.trace, id, staging_.get().subspan(offset, copy->extent.bytes()));
  }
  loaded_.front().memory.noteWork();
  BatchRunner& runner = runners_.try_emplace({member, setting}, machine_, plan, loaded_[member]).first->second;
  runner.run(part, addressOf(staging_.get().data()), {});
}

}  // namespace gpurr::inline replayer
