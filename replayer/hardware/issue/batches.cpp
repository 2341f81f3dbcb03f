#include "replayer/hardware/issue/batches.h"

namespace gpurr {
namespace {

constexpr uint64_t kMostArgumentBytes = 256 * kKiB;  // the driver's buffer for them is bounded too
constexpr uint64_t kMostStagingBytes = 256 * kMiB;   // but one copy is never split
constexpr uint64_t kStagingAlignment = 256;

uint64_t stagingBytesOf(const Operation& operation) {
  const auto* copy = operation.as<Copy>();
  const bool staged = copy != nullptr && copy->involvesHost();
  return staged ? roundUp(copy->extent.bytes(), kStagingAlignment) : 0;
}

// Fresh memory can be cleared ahead of time: whatever had its address was freed before the batch began.
bool needsIdleGpu(const Operation& operation, const Trace& trace) {
  if (const auto* allocate = operation.as<Allocate>()) return trace[allocate->allocation].initial.has_value();
  return operation.as<Free>() != nullptr || operation.as<Check>() != nullptr;
}

}  // namespace

std::vector<Batch> splitIntoBatches(const Plan& plan) {
  std::vector<Batch> batches(1);
  uint32_t nextStep = 0;
  uint64_t argumentBytes = 0;
  plan.trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const bool isStep = nextStep < plan.steps.size() && plan.steps[nextStep].operation == id;
    const uint64_t staging = stagingBytesOf(operation);
    const bool startsAnother = (isStep && batches.back().isTimed != plan.steps[nextStep].isTimed) ||
                               batches.back().steps.size() == kMostStepsPerBatch ||
                               argumentBytes >= kMostArgumentBytes ||
                               (staging > 0 && batches.back().stagingBytes + staging > kMostStagingBytes);
    if (!batches.back().steps.empty() && (isStep ? startsAnother : needsIdleGpu(operation, plan.trace))) {
      batches.push_back({.first = StepId{nextStep}});
      argumentBytes = 0;
    }

    Batch& batch = batches.back();
    if (operation.as<Allocate>() != nullptr || needsIdleGpu(operation, plan.trace)) batch.before.push_back(id);
    if (!isStep) return;
    batch.isTimed = plan.steps[nextStep++].isTimed;
    batch.steps = std::span(plan.steps).subspan(number(batch.first), nextStep - number(batch.first));
    batch.stagingOffsets.push_back(std::exchange(batch.stagingBytes, batch.stagingBytes + staging));
    if (const auto* launch = operation.as<Launch>()) argumentBytes += launch->arguments.size();
  });
  return batches;
}

}  // namespace gpurr
