#include "replayer/simulator/block_scheduler.h"

#include "replayer/simulator/scaling.h"
#include "support/error.h"

namespace gpurr::sim {
namespace {

// NVIDIA publishes this limit for every GPU since Volta, except the smallest.
constexpr ptrdiff_t kMostResidentGrids = 128;
// Ends that differ only by rounding count as simultaneous.
constexpr SimTime kInstant = 1e-3;
// Bounds the work: every event visits every wave, and kernels that share SMs can break up into one-block waves.
constexpr uint64_t kVisitsAtFirst = 1 << 28;
constexpr uint64_t kVisitsPerKernel = 1 << 14;

}  // namespace

std::optional<SimTime> BlockScheduler::nextEvent() const {
  std::optional<SimTime> next;
  for (const RunningKernel& kernel : kernels_) {
    if (kernel.isMoving()) next = std::min(next.value_or(kernel.nextEvent()), kernel.nextEvent());
  }
  return next;
}

void BlockScheduler::advanceTo(SimTime time) {
  for (RunningKernel& kernel : kernels_) {
    wavesVisited_ += 1 + kernel.batches().size();
    if (!kernel.isMoving()) continue;
    const bool isDue = kernel.nextEvent() <= time + kInstant;
    kernel.advance(time - now_, isDue);
    if (isDue) due_.push_back(&kernel);
  }
  if (wavesVisited_ > kVisitsAtFirst + kVisitsPerKernel * submitted_) {
    throw badInput("the simulation exceeds its limit of work, because too many blocks end at different times")
        .advising("fewer streams or blocks, or a block_ns that the kernels have in common");
  }
  now_ = time;
  endWaves();
}

void BlockScheduler::endWaves() {
  SmSet barred;
  for (auto kernel = kernels_.begin(); kernel != kernels_.end();) {
    const Job job = kernel->submission().job;
    if (std::ranges::find(due_, &*kernel) != due_.end()) {
      ++wavesEnded_[job.tenant];
      if (kernel->endWaves(barred)) changed_.add(kernel->sms());
    }
    if (kernel->undispatched() > 0) barred.add(kernel->sms());
    if (kernel->isDone()) notices_.push_back({Notice::Of::end, job, kernel->timeOnSms()});
    kernel = kernel->isDone() ? kernels_.erase(kernel) : std::next(kernel);
  }
  due_.clear();
}

void BlockScheduler::submit(const Submission& submission) {
  const auto lessUrgent = std::ranges::find_if(
      kernels_, [&](const RunningKernel& kernel) { return kernel.submission().priority > submission.priority; });
  kernels_.emplace(lessUrgent, submission, pool_, now_);
  ++submitted_;
  changed_.add(submission.territory->set);
}

BlockScheduler::Unfinished BlockScheduler::withdraw(Job job) {
  const auto kernel = std::ranges::find(kernels_, job, [](const RunningKernel& one) { return one.submission().job; });
  const Unfinished unfinished{kernel->timeOnSms(), kernel->timeLeft()};
  for (const RunningKernel::Batch& batch : kernel->batches()) pool_.release(batch.wave, kernel->cost());
  changed_.add(kernel->sms());
  kernels_.erase(kernel);
  return unfinished;
}

void BlockScheduler::settle() {
  if (changed_.empty()) return;
  dispatch();
  shareThroughput();
  changed_ = {};
}

bool BlockScheduler::hasSmsToItself(const RunningKernel& kernel) const {
  return std::ranges::none_of(
      kernels_, [&](const RunningKernel& other) { return &other != &kernel && other.sms().meets(kernel.sms()); });
}

// A kernel waits for those before it to be fully dispatched, except on SMs that they may not use.
void BlockScheduler::dispatch() {
  for (RunningKernel& kernel : kernels_) {
    if (kernel.sms().meets(changed_)) kernel.expectCompany();
  }
  ptrdiff_t resident = std::ranges::count_if(kernels_, &RunningKernel::hasStarted);
  SmSet barred;
  for (RunningKernel& kernel : kernels_) {
    if (kernel.undispatched() == 0) continue;
    const bool isNew = !kernel.hasStarted();
    if (isNew && resident >= kMostResidentGrids) continue;
    const Submission& submission = kernel.submission();
    if (isNew && !submission.reportsDispatch && !kernel.cost().hasGridBarrier && !kernel.cost().isCooperative &&
        hasSmsToItself(kernel)) {
      kernel.runAlone();
    } else {
      kernel.dispatch(barred);
    }
    if (isNew && kernel.hasStarted()) ++resident;
    if (kernel.undispatched() > 0) barred.add(kernel.sms());
    if (kernel.undispatched() == 0 && submission.reportsDispatch)
      notices_.push_back({Notice::Of::dispatch, submission.job});
  }
}

void BlockScheduler::shareThroughput() {
  if (kernels_.size() == 1 && kernels_.front().isAlone()) return kernels_.front().share(1);
  double bandwidth = 0;
  for (const RunningKernel& kernel : kernels_) bandwidth += kernel.bandwidth();
  for (RunningKernel& kernel : kernels_) {
    const double own = kernel.bandwidth();
    if (!kernel.cost().hasFixedBlocks) kernel.share(slowdownByBandwidth(own, bandwidth - own));
  }
}

}  // namespace gpurr::sim
