#include "recorder/preload/recorder.h"

#include <pthread.h>

#include <cstdio>
#include <cstdlib>

#include "recorder/channel/socket.h"
#include "recorder/preload/qmd_trap.h"

namespace gpurr {
namespace {

// Never destroyed: the program may call CUDA from its own destructors and from threads that outlive main.
struct Connection {
  std::once_flag attempted;
  Recorder* recorder = nullptr;
};
Connection connection;

void forgetParentsConnection() {
  if (connection.recorder != nullptr) connection.recorder->outbox().channel().closeSocket();
  new (&connection) Connection;
}

}  // namespace

Recorder::Recorder(File socket) : outbox_(std::move(socket)) {}

Recorder* Recorder::ofThisProcess() noexcept {
  try {
    std::call_once(connection.attempted, [] {
      [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, forgetParentsConnection);
      const char* path = std::getenv(kCollectorVariable);
      try {
        if (path != nullptr) connection.recorder = new Recorder(connectTo(path));
      } catch (const std::exception& error) {
        std::fprintf(stderr, "gpurr: this process is not recorded: %s\n", error.what());
      }
    });
    Recorder* recorder = connection.recorder;
    if (recorder == nullptr || recorder->outbox_.channel().isOpen()) return recorder;
    recorder->abandonWindow();
    return nullptr;
  } catch (const std::exception&) {
    return nullptr;
  }
}

Recorder::Hold Recorder::hold() {
  std::shared_lock lock(windowMutex_);
  return {std::move(lock), window_.get()};
}

Recorder::Hold Recorder::holdForOrdering(CUstream stream) {
  Hold held = hold();
  if (held.window != nullptr && (streams_.isCapturing(stream) || contextOf(stream) != held.window->context())) {
    held.window = nullptr;
  }
  return held;
}

Recorder::Hold Recorder::holdForWork(CUstream stream) {
  Hold held = hold();
  if (held.window == nullptr && !recordsEverything()) return held;
  CUcontext context = streams_.isCapturing(stream) ? nullptr : contextOf(stream);
  if (context == nullptr) return {std::move(held.lock)};

  if (held.window == nullptr && mayOpen_) {
    held.lock.unlock();
    openWindow(context);
    held = hold();
  } else if (held.window == nullptr) {
    std::call_once(toldOfLateWork_, [&] {
      outbox_.send(message::Notice{"the program gave the GPU more work after its recording had ended"});
    });
  }
  if (held.window != nullptr && held.window->context() != context) {
    outbox_.lose(Harm::work, "work in a second context or on a second GPU is not recorded");
    held.window = nullptr;
  }
  return held;
}

void Recorder::profilerStarted() {
  if (!recordsEverything()) openWindow(currentContext());
}

void Recorder::profilerStopped() {
  if (!recordsEverything()) closeWindow();
}

void Recorder::notePrimaryRetained(CUdevice device) {
  const std::scoped_lock lock(retainsMutex_);
  ++primaryRetains_[device];
}

bool Recorder::isLastPrimaryRelease(CUdevice device) {
  const std::scoped_lock lock(retainsMutex_);
  int& retains = primaryRetains_[device];
  retains = std::max(0, retains - 1);
  return retains == 0;
}

void Recorder::contextWillDie(CUcontext context) {
  const bool isRecorded = [&] {
    const Hold held = hold();
    return held.window != nullptr && held.window->context() == context;
  }();
  if (isRecorded) closeWindow();
}

void Recorder::contextDied(CUcontext context) {
  const Hold held = hold();
  for (const LiveAllocation& allocation : memory_.select([&](const auto& live) { return live.context == context; })) {
    if (held.window != nullptr && allocation.isVisibleIn(held.window->context())) {
      held.window->removeAllocation(allocation);
    }
    memory_.remove(allocation);
  }
  if (held.window == nullptr) streams_.clear();
}

CUcontext Recorder::currentContext() const {
  CUcontext context = nullptr;
  driver_.ctxGetCurrent.attempt(&context);
  return context;
}

CUcontext Recorder::contextOf(CUstream stream) const {
  CUcontext context = nullptr;
  return driver_.streamGetCtx.succeeds(stream, &context) ? context : nullptr;
}

void Recorder::openWindow(CUcontext context) {
  const std::unique_lock lock(windowMutex_);
  if (window_ || !mayOpen_) return;
  // Handlers run newest first, so one registered this late runs while the driver and the runtime still work.
  std::call_once(watchesExit_, [] {
    std::atexit([] {
      if (Recorder* recorder = ofThisProcess()) recorder->onExit();
    });
  });
  try {
    if (streams_.anyIsCapturing()) throw unavailable("a graph is being captured, which waiting for the GPU would ruin");
    const CurrentContext current(driver_, context);
    window_ = std::make_unique<Window>(driver_, outbox_, memory_, context);
  } catch (const std::exception& error) {
    const std::string what = format("the window could not be opened: {}", error.what());
    outbox_.send(message::Notice{what});
    outbox_.lose(Harm::work, what);
    outbox_.send(message::WindowClosed{});
    mayOpen_ = !recordsEverything();
  }
}

void Recorder::closeWindow() {
  const std::unique_lock lock(windowMutex_);
  if (!window_) return;
  try {
    if (streams_.anyIsCapturing()) throw unavailable("a graph is being captured, which waiting for the GPU would ruin");
    const CurrentContext current(driver_, window_->context());
    window_->close();
    window_.reset();
  } catch (const std::exception& error) {
    outbox_.lose(Harm::work, format("the window's results could not be read: {}", error.what()));
    window_->abandon();
    std::ignore = window_.release();  // kernels may still be about to write their stamps
  }
  outbox_.send(message::WindowClosed{});
}

void Recorder::abandonWindow() {
  if (abandoned_.exchange(true)) return;
  const std::unique_lock lock(windowMutex_);
  if (window_) window_->abandon();
}

void Recorder::onExit() {
  try {
    const QmdTrap insideHook(QmdTrap::Mode::letGo);
    {
      const std::unique_lock lock(windowMutex_);
      mayOpen_ = false;
    }
    closeWindow();
  } catch (const std::exception&) {
    return;  // the collector sees that the window never closed
  }
}

}  // namespace gpurr
