#include "replayer/hardware/batch_runner.h"

#include <algorithm>
#include <cmath>
#include <thread>

namespace gpurr {
namespace {

using namespace std::chrono_literals;

// A hundred times what queueing a batch takes.
constexpr Nanoseconds kHoldPatience = 250ms;

// These end the context, and surface in whichever call comes next.
bool isKernelFault(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

template <class T>
T readShared(T& value) {
  return std::atomic_ref(value).load(std::memory_order_acquire);
}

}  // namespace

BatchRunner::BatchRunner(const Driver& driver, const Plan& plan, Issuer& issuer, QmdEditor& editor, Progress& progress)
    : driver_(driver),
      plan_(plan),
      issuer_(issuer),
      editor_(editor),
      progress_(progress),
      kernels_(driver),
      isAwaited_(plan.steps.size()),
      stamps_(allocatePinned<Stamp>(driver, kStartMarker + 1)),
      gate_(allocatePinned<GateFlags>(driver, 1)) {
  gate_.get().front() = {};
  // The plan has spelt out what the legacy stream implies, so all can be plain streams.
  for (const Stream& stream : plan.trace.streams) streams_.push_back(createStream(driver, stream.priority));
  for (const Step& step : plan.steps) {
    for (const StepId earlier : step.after) isAwaited_[number(earlier)] = true;
  }
  while (markers_.size() <= kStartMarker) {
    markers_.push_back({false, createEvent(driver, CU_EVENT_DEFAULT), createEvent(driver, CU_EVENT_DISABLE_TIMING)});
  }
}

std::vector<Interval> BatchRunner::run(const Batch& batch, DeviceAddress staging, Start start) {
  if (batch.steps.empty()) return {};
  size_t issued = 0;
  try {
    begin(batch, start);
    while (issued < batch.steps.size()) {
      issue(batch, issued, staging);
      ++issued;
      if (start == Start::atOnce) noteProgress(batch, issued);
    }
    GateFlags& gate = gate_.get().front();
    std::atomic_ref(gate.opened).store(ticket_, std::memory_order_release);
    awaitCompletion(batch);
    if (readShared(gate.expired) == ticket_) ++expiredHolds_;
    return intervalsOf(batch);
  } catch (const DriverError& error) {
    if (!isKernelFault(error.result())) throw;
    while (completed_ < issued && markers_[completed_].isStamped && isComplete(completed_)) ++completed_;
    const Step& oldest = batch.steps[std::min(completed_, batch.steps.size() - 1)];
    throw finding("the GPU faulted with {} while running {}", driver_.nameOf(error.result()),
                  describeWork(plan_.trace, oldest.operation));
  }
}

CUstream BatchRunner::streamOf(const Step& step) const {
  return streams_[number(plan_.trace[step.operation].stream)].get();
}

void BatchRunner::begin(const Batch& batch, Start start) {
  std::ranges::fill(stamps_.get(), Stamp{});
  completed_ = 0;
  ++ticket_;
  progress_.awaiting(batch.steps.front().operation);

  CUstream first = streamOf(batch.steps.front());
  Marker& marker = markers_[kStartMarker];
  const auto launchFirst = [&] {
    if (start == Start::held) return kernels_.launchGate(first, gate_.get().data(), ticket_, kHoldPatience);
    return kernels_.launchEmpty(first);
  };
  marker.isStamped = editor_.whileIssuing(nullptr, addressOf(&stamps_.get()[kStartMarker]), launchFirst).isStamped;
  driver_.eventRecord(marker.timed.get(), first);

  streamsInBatch_ = {first};
  for (const Step& step : batch.steps) {
    if (std::ranges::count(streamsInBatch_, streamOf(step)) > 0) continue;
    streamsInBatch_.push_back(streamOf(step));
    driver_.streamWaitEvent(streamOf(step), marker.timed.get(), 0);
  }
}

void BatchRunner::issue(const Batch& batch, size_t index, DeviceAddress staging) {
  const Step& step = batch.steps[index];
  const Operation& operation = plan_.trace[step.operation];
  const Partition& partition = plan_[step.partition];
  CUstream stream = streamOf(step);
  for (const StepId earlier : step.after) {
    if (earlier >= batch.first)
      driver_.streamWaitEvent(stream, markers_[number(earlier) - number(batch.first)].event(), 0);
  }

  QmdEditor::Outcome outcome;
  try {
    outcome = editor_.whileIssuing(&partition, addressOf(&stamps_.get()[index]),
                                   [&] { issuer_.issue(operation, stream, staging + batch.stagingOffsets[index]); });
  } catch (const DriverError& error) {
    if (isKernelFault(error.result())) throw;
    throw finding("the driver refuses {}: {}", describeWork(plan_.trace, step.operation), error.what());
  } catch (const Error& error) {
    throw error.within(describeWork(plan_.trace, step.operation));
  }
  if (outcome.refusal) {
    throw finding("with the driver's own mask, {} {}", describeWork(plan_.trace, step.operation), *outcome.refusal)
        .advising("a partition of whole GPCs");
  }
  if (outcome.qmd.empty() && !partition.isWhole() && operation.as<Launch>() != nullptr) {
    throw unavailable("the driver showed no QMD to mask for {}", describeWork(plan_.trace, step.operation));
  }

  if (operation.qmds.empty() && operation.as<Launch>() != nullptr && !outcome.qmd.empty())
    qmds_.try_emplace(step.operation, std::move(outcome.qmd));

  Marker& marker = markers_[index];
  marker.isStamped = outcome.isStamped && markers_[kStartMarker].isStamped;
  if (!marker.isStamped || isAwaited_[number(batch.first) + index]) driver_.eventRecord(marker.event(), stream);
}

bool BatchRunner::isComplete(size_t index) const {
  if (markers_[index].isStamped) return readShared(stamps_.get()[index].gpuNanoseconds) != 0;
  return driver_.eventQuery.succeeds(markers_[index].event());
}

void BatchRunner::noteProgress(const Batch& batch, size_t issued) {
  const size_t before = completed_;
  while (completed_ < issued && isComplete(completed_)) ++completed_;
  if (completed_ != before) progress_.awaiting(batch.steps[std::min(completed_, batch.steps.size() - 1)].operation);
}

// Polls, since a call that blocks would leave the watchdog without the name of what it blocks on.
void BatchRunner::awaitCompletion(const Batch& batch) {
  for (CUstream stream : streamsInBatch_) {
    CUresult result = CUDA_ERROR_NOT_READY;
    while ((result = driver_.streamQuery.attempt(stream)) == CUDA_ERROR_NOT_READY) {
      noteProgress(batch, batch.steps.size());
      std::this_thread::sleep_for(50us);
    }
    driver_.check(result, "cuStreamQuery");
  }
  // A stamp can trail the driver's own signal of completion.
  while (completed_ < batch.steps.size() || !isComplete(kStartMarker)) noteProgress(batch, batch.steps.size());
}

Nanoseconds BatchRunner::endOf(size_t index) const {
  const std::span<const Stamp> stamps = stamps_.get();
  if (markers_[index].isStamped) return Nanoseconds(stamps[index].gpuNanoseconds - stamps[kStartMarker].gpuNanoseconds);
  float milliseconds = 0;
  driver_.eventElapsedTime(&milliseconds, markers_[kStartMarker].timed.get(), markers_[index].timed.get());
  return Nanoseconds(std::llround(static_cast<double>(milliseconds) * 1e6));
}

// Only ends are measured. A step starts when the last thing that it waits for has ended.
std::vector<Interval> BatchRunner::intervalsOf(const Batch& batch) const {
  std::vector<Interval> intervals;
  std::map<CUstream, Nanoseconds> streamFree;
  for (const Step& step : batch.steps) {
    Nanoseconds& free = streamFree[streamOf(step)];
    Nanoseconds start = free;
    for (const StepId earlier : step.after) {
      if (earlier >= batch.first) start = std::max(start, intervals[number(earlier) - number(batch.first)].end);
    }
    free = std::max(start, endOf(intervals.size()));
    intervals.push_back({start, free});
  }
  return intervals;
}

}  // namespace gpurr
