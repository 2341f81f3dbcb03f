#include "replayer/hardware/issue/batches.h"

#include "replayer/hardware/issue/issuer.h"

namespace gpurr::inline replayer {
namespace {

constexpr uint64_t kMostArgumentBytes = 256 * kKiB;  // the driver's buffer for them is bounded too
constexpr uint64_t kMostStagingBytes = 256 * kMiB;   // but one copy is never split
constexpr uint64_t kMostStandInBytes = 2 * kGiB;     // on the GPU; likewise
constexpr uint64_t kStagingAlignment = 256;

uint64_t stagingBytesOf(const Operation& operation) {
  const auto* copy = operation.as<Copy>();
  const bool staged = copy != nullptr && copy->involvesHost();
  return staged ? roundUp(copy->extent.bytes(), kStagingAlignment) : 0;
}

// Fresh memory can be cleared ahead of time: whatever had its address was freed before the batch began.
bool needsIdleGpu(const Operation& operation, const Trace& trace) {
  return operation.visit(
      [&](const Allocate& allocate) { return trace[allocate.allocation].initial.has_value(); },
      [](const OneOf<Free, Check> auto&) { return true; },
      [](const OneOf<Launch, Copy, Fill, RecordEvent, WaitForEvent, HostWait, GraphLaunch> auto&) { return false; });
}

// Whether a step cannot join the batch.
bool startsAnother(const Batch& batch, uint64_t argumentBytes, const Step& step, const Operation& operation) {
  const uint64_t staging = stagingBytesOf(operation);
  return batch.isTimed != step.isTimed || batch.steps.size() == kMostStepsPerBatch ||
         argumentBytes >= kMostArgumentBytes || (staging > 0 && batch.stagingBytes + staging > kMostStagingBytes);
}

// The host must first reset the cache or bind textures anew.
bool followsSetUp(const Operation& operation) {
  return attributeOf(operation, kAfterPersistingL2Reset) != nullptr ||
         attributeOf(operation, kTexturesInForce) != nullptr;
}

}  // namespace

std::vector<Batch> splitIntoBatches(const Plan& plan) {
  std::vector<Batch> batches(1);
  uint32_t nextStep = 0;
  uint64_t argumentBytes = 0;
  uint64_t standInBytes = 0;
  plan.trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const bool isStep = nextStep < plan.steps.size() && plan.steps[nextStep].operation == id;
    const bool endsBatch = isStep ? startsAnother(batches.back(), argumentBytes, plan.steps[nextStep], operation)
                                  : needsIdleGpu(operation, plan.trace);
    const auto standIn = isStep ? plan.trace.standIns.find(id) : plan.trace.standIns.end();
    const uint64_t exchanged =
        standIn != plan.trace.standIns.end() ? standIn->second.input.size + standIn->second.output.size : 0;
    const bool lacksRoom = exchanged > 0 && standInBytes + exchanged > kMostStandInBytes;
    if (!batches.back().steps.empty() && (endsBatch || lacksRoom || followsSetUp(operation))) {
      batches.push_back({.first = StepId{nextStep}, .texturesInForce = batches.back().texturesInForce});
      argumentBytes = standInBytes = 0;
    }
    standInBytes += exchanged;

    Batch& batch = batches.back();
    batch.texturesInForce = numberIn(operation, kTexturesInForce).value_or(batch.texturesInForce);
    if (operation.as<Allocate>() != nullptr || needsIdleGpu(operation, plan.trace)) batch.before.push_back(id);
    if (!isStep) return;
    batch.isTimed = plan.steps[nextStep++].isTimed;
    batch.steps = std::span(plan.steps).subspan(number(batch.first), nextStep - number(batch.first));
    batch.stagingOffsets.push_back(std::exchange(batch.stagingBytes, batch.stagingBytes + stagingBytesOf(operation)));
    if (const auto* launch = operation.as<Launch>()) argumentBytes += launch->arguments.size();
  });
  return batches;
}

}  // namespace gpurr::inline replayer
