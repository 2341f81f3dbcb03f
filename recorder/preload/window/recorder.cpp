#include "recorder/preload/window/recorder.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "driver/first_pool.h"
#include "recorder/channel/socket.h"
#include "recorder/preload/hooks/bypass.h"
#include "recorder/preload/qmd/qmd_trap.h"

namespace gpurr {
namespace {

// Never destroyed: the program may call CUDA from its own destructors and from threads that outlive main.
struct Connection {
  std::once_flag attempted;
  std::atomic<Recorder*> recorder = nullptr;
};
Connection connection;

void forgetParentsConnection() {
  if (Recorder* parents = connection.recorder) parents->process().channel.closeSocket();
  new (&connection) Connection;
  new (&launchBypass) Bypass;
}

// Then waiting for all holds to end would be waiting for ever.
bool mayHaveHold() { return QmdTrap::innermost() != nullptr; }

// The driver takes addresses from the kernel like any other code, and those for pools from a fixed place on. Whatever
// is taken first, at no cost in memory, moves them all.
bool displaceAllocations(uint64_t bytes) {
  return std::ranges::all_of(std::array{kFirstPool, DeviceAddress{}}, [&](DeviceAddress wish) {
    return mmap(hostPointer(wish), bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
  });
}

}  // namespace

Recorder::Recorder(File socket) : process_(std::move(socket)) {
  if (const uint64_t offset = process_.outbox.settings().addressOffset; offset > 0 && !displaceAllocations(offset)) {
    process_.outbox.send(message::Notice{"--address-offset is more than this process can reserve"});
  }
  const std::unique_lock lock(mutex_);
  openBypassIfIdle();
}

Recorder* Recorder::ofThisProcess() noexcept {
  Recorder* recorder = connection.recorder;
  return recorder != nullptr && recorder->process_.channel.isOpen() ? recorder : connectOrLetGo();
}

[[gnu::noinline]] Recorder* Recorder::connectOrLetGo() noexcept {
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
    if (recorder == nullptr || recorder->process_.channel.isOpen()) return recorder;
    recorder->abandonWindows();
    return nullptr;
  } catch (const std::exception&) {
    return nullptr;
  }
}

Window* Recorder::Hold::windowOf(CUcontext context) const {
  const auto found = std::ranges::find(windows(), context, &Window::context);
  return found != windows().end() ? found->get() : nullptr;
}

Window* Recorder::windowFor(const Hold& hold, CUstream stream) const {
  return hold.windows().empty() || process_.streams.isCapturing(stream) ? nullptr : hold.windowOf(contextOf(stream));
}

Window* Recorder::windowForWork(Hold& hold, CUstream stream) {
  Window* window = windowFor(hold, stream);
  return window != nullptr ? window : openIfArmed(hold, stream);
}

[[gnu::noinline]] Window* Recorder::openIfArmed(Hold& hold, CUstream stream) {
  if (!isArmed_ || process_.streams.isCapturing(stream)) return nullptr;
  if (isOver_ || process_.streams.anyIsCapturing()) {
    std::call_once(toldOfLateWork_, [&] {
      process_.outbox.send(message::Notice{isOver_ ? "the program gave the GPU more work after its recording had ended"
                                                   : "the window opens late, since a graph is being captured"});
    });
    return nullptr;
  }
  CUcontext context = contextOf(stream);
  if (context == nullptr) return nullptr;
  hold.release();
  openWindow(context);
  hold = Hold(*this);
  return hold.windowOf(context);
}

[[gnu::noinline]] void Recorder::arm() {
  if (isArmed_) return;
  const std::unique_lock lock(mutex_);
  launchBypass.shut();
  isArmed_ = true;
}

// Launches must be seen even then, if it is they that are counted.
void Recorder::openBypassIfIdle() {
  if (!isArmed_ && windows_.empty() && process_.channel.settings().window.kind != WindowRule::Kind::launches)
    launchBypass.open();
}

[[gnu::noinline]] void Recorder::disarm() {
  const std::unique_lock lock(mutex_);
  isArmed_ = false;
  if (!process_.streams.anyIsCapturing()) closeWindows();
  openBypassIfIdle();
}

void Recorder::captureEnded() {
  const std::unique_lock lock(mutex_);
  if (!isArmed_ && !process_.streams.anyIsCapturing()) closeWindows();
  openBypassIfIdle();
}

Nanoseconds Recorder::lastOpened() {
  const Hold hold(*this);
  return lastOpened_;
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
  const std::unique_lock lock(mutex_);
  if (context != nullptr) closeWindows(context);
}

CUcontext Recorder::contextOf(CUstream stream) const {
  if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
    return process_.currentContext();  // which is cheaper
  CUcontext context = nullptr;
  return driver().streamGetCtx.succeeds(stream, &context) ? context : nullptr;
}

void Recorder::openWindow(CUcontext context) {
  const std::unique_lock lock(mutex_);
  if (!isArmed_ || isOver_ || process_.streams.anyIsCapturing() ||
      std::ranges::count(windows_, context, &Window::context) > 0)
    return;
  // Handlers run newest first, so one registered this late runs while the driver and the runtime still work.
  if (windowsBegun_ == 0) {
    std::atexit([] {
      if (Recorder* recorder = ofThisProcess()) recorder->onExit();
    });
  }
  const Outbox outbox(process_.channel, message::Addressee{++windowsBegun_});
  try {
    const CurrentContext current(driver(), context);
    windows_.push_back(std::make_unique<Window>(process_, outbox, context));
    lastOpened_ = hostNow();
  } catch (const std::exception& error) {
    const std::string what = format("the window could not be opened: {}", error.what());
    outbox.send(message::Notice{what});
    outbox.lose(Harm::work, what);
    outbox.send(message::WindowClosed{});
    isOver_ = true;
  }
}

void Recorder::closeWindows(CUcontext context) {
  for (std::unique_ptr<Window>& window : windows_) {
    if (context != nullptr && window->context() != context) continue;
    const Outbox outbox = window->outbox();
    try {
      if (process_.streams.anyIsCapturing()) throw unavailable("a graph is still being captured");
      const CurrentContext current(driver(), window->context());
      window->close();
      window.reset();
    } catch (const std::exception& error) {
      outbox.lose(Harm::work, format("the window's results could not be read: {}", error.what()));
      window->abandon();
      std::ignore = window.release();  // kernels may still be about to write their stamps
    }
    outbox.send(message::WindowClosed{});
  }
  std::erase(windows_, nullptr);
}

void Recorder::abandonWindows() {
  if (mayHaveHold() || isAbandoned_.exchange(true)) return;
  const std::unique_lock lock(mutex_);
  for (const auto& window : windows_) window->abandon();
}

void Recorder::onExit() noexcept {
  if (mayHaveHold()) return;  // a signal handler has called exit(), and the trace stays incomplete
  try {
    const QmdTrap ourOwn;
    const std::unique_lock lock(mutex_);
    isOver_ = true;
    closeWindows();
  } catch (const std::exception&) {
    return;  // the collector sees that the window never closed
  }
}

}  // namespace gpurr
