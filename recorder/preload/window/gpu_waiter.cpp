#include "recorder/preload/window/gpu_waiter.h"

#include "recorder/preload/window/own_thread.h"
#include "recorder/preload/window/stall.h"
#include "support/units.h"

namespace gpurr::inline recorder {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

Nanoseconds GpuWaiter::patience() const { return mayWaitForValue_ ? 2s : 20s; }

Stalled GpuWaiter::stall() const {
  return Stalled(
      format("the GPU was still busy after {}{}", formatDuration(patience()),
             mayWaitForValue_ ? ", probably because a stream waits for a value that is yet to be written" : ""));
}

void GpuWaiter::await(CUstream stream) const {
  constexpr Nanoseconds kSpin = 2ms;
  const Clock::time_point began = Clock::now();
  for (CUresult result{}; (result = driver_.streamQuery.attempt(stream)) != CUDA_SUCCESS;) {
    if (result != CUDA_ERROR_NOT_READY) driver_.check(result, "cuStreamQuery");
    const Nanoseconds waited = Clock::now() - began;
    if (waited > patience()) throw stall();
    if (waited > kSpin) std::this_thread::sleep_for(100us);
  }
}

// A context cannot be asked whether it is idle, so another thread waits for it.
void GpuWaiter::await(CUcontext context) {
  if (isStalled(context)) throw stall();
  const auto promise = std::make_shared<std::promise<CUresult>>();
  std::future<CUresult> idle = promise->get_future();
  startOwnThread([&driver = driver_, context, promise] {
    CUresult result = driver.ctxPushCurrent.attempt(context);
    if (result == CUDA_SUCCESS) {
      result = driver.ctxSynchronize.attempt();
      CUcontext popped = nullptr;
      driver.ctxPopCurrent.attempt(&popped);
    }
    promise->set_value(result);
  });
  if (idle.wait_for(std::min(patience(), Stall::timeLeft())) == std::future_status::timeout) {
    const std::scoped_lock lock(mutex_);
    unfinished_[context] = std::move(idle);
    Stall::requireTimeLeft();
    throw stall();
  }
  mayWaitForValue_ = false;
  driver_.check(idle.get(), "cuCtxSynchronize");
}

bool GpuWaiter::isStalled(CUcontext context) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(unfinished_, [](const auto& entry) { return entry.second.wait_for(0s) == std::future_status::ready; });
  return unfinished_.contains(context);
}

}  // namespace gpurr::inline recorder
