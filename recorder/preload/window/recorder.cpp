#include "recorder/preload/window/recorder.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "driver/first_pool.h"
#include "recorder/channel/socket.h"
#include "recorder/channel/startup.h"
#include "recorder/preload/hooks/bypass.h"
#include "recorder/preload/qmd/qmd_trap.h"
#include "support/options.h"

namespace gpurr::inline recorder {
namespace {

// Never destroyed: the program may call CUDA from its own destructors and from threads that outlive main.
struct Connection {
  std::once_flag attempted;
  std::atomic<Recorder*> recorder = nullptr;
};
Connection connection;

constexpr const char* kCallsDoNotEnd = "another thread's call to the driver does not return";

void forgetParentsConnection() {
  if (Recorder* parents = connection.recorder) parents->process().channel.closeSocket();
  new (&connection) Connection;
  new (&launchBypass) Bypass;
}

// This thread may then hold the lock itself, so waiting for it would deadlock.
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
    process_.outbox.send(message::Notice{"{} is more than this process can reserve", Option::addressOffset});
  }
  closeIfDisarmed();
}

Recorder* Recorder::ofThisProcess() noexcept {
  Recorder* recorder = connection.recorder;
  return recorder != nullptr && recorder->process_.channel.isOpen() ? recorder : connectOrLetGo();
}

[[gnu::noinline]] Recorder* Recorder::connectOrLetGo() noexcept {
  try {
    std::call_once(connection.attempted, [] {
      [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, forgetParentsConnection);
      const std::string& path = collectorSocketPath();
      try {
        if (!path.empty()) connection.recorder = new Recorder(connectTo(path));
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
  return found != windows().end() && !(*found)->isGivenUp() ? found->get() : nullptr;
}

Window* Recorder::windowFor(const Hold& hold, CUstream stream, CUcontext* ownContext) const {
  if (hold.windows().empty() || process_.streams.isCapturing(stream)) return nullptr;
  CUcontext context = process_.streams.contextOf(stream);
  if (ownContext != nullptr) *ownContext = context;
  return hold.windowOf(process_.greens.ownerOf(context));
}

Window* Recorder::windowForWork(Hold& hold, CUstream stream, CUcontext* ownContext) {
  if (Window* window = windowFor(hold, stream, ownContext); window != nullptr || !isArmed_) return window;
  openIfArmed(hold, stream);
  return windowFor(hold, stream, ownContext);
}

[[gnu::noinline]] void Recorder::openIfArmed(Hold& hold, CUstream stream) {
  if (process_.streams.isCapturing(stream)) return;
  CUcontext context = contextOf(stream);
  if (context == nullptr || hasWindow(context) || !mayOpen(context)) return;
  hold.release();
  const Owned<Hold*> renewal(&hold, [this](Hold* released) { *released = Hold(*this); });
  openWindow(context);
}

bool Recorder::hasWindow(CUcontext context) const {
  return std::ranges::any_of(windows_,
                             [&](const auto& window) { return window->context() == context && !window->isOverdue(); });
}

bool Recorder::mayOpen(CUcontext context) {
  if (const std::thread::id exiting = exitingThread_;
      exiting != std::thread::id() && exiting != std::this_thread::get_id()) {
    tellOnce(missedWorkAtExit_, "another thread gave the GPU work while the program was exiting; that is not recorded");
    if (const auto closed = closedAtExit_.find(context); closed != closedAtExit_.end()) {
      closed->second->outbox().lose(Harm::measurement,
                                    "work that other threads issued while the program was exiting is missing");
      closed->second->outbox().send(message::WindowClosed{true});
    }
    return false;
  }
  if (process_.streams.anyIsCapturing()) {
    tellOnce(toldOfLateOpening_, "the window opens late, since a graph is being captured");
    return false;
  }
  return hostNow() >= nextAttempt_.load() && !process_.waiter.isStalled(context);
}

void Recorder::tellOnce(std::atomic<bool>& told, const std::string& text) const {
  if (!told.exchange(true)) process_.outbox.send(message::Notice{text});
}

std::unique_lock<ReadersLock> Recorder::excludeCalls() { return {mutex_, process_.waiter.patience()}; }

[[gnu::noinline]] void Recorder::arm() {
  if (isArmed_) return;
  const std::scoped_lock lock(armMutex_);
  launchBypass.shut();
  nextAttempt_ = Nanoseconds();
  toldOfLateOpening_ = false;
  isArmed_ = true;
}

[[gnu::noinline]] void Recorder::disarm() {
  isArmed_ = false;
  closeIfDisarmed();
}

void Recorder::captureEnded() { closeIfDisarmed(); }

void Recorder::closeIfDisarmed() {
  if (isArmed_ || process_.streams.anyIsCapturing()) return;
  closeWindows(Closing::forGood);
  // If it is launches that are counted, they must be seen while the window is closed too.
  const std::scoped_lock lock(armMutex_);
  if (!isArmed_ && process_.channel.settings().window.kind != WindowRule::Kind::launches) launchBypass.open();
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
  if (context != nullptr) closeWindows(Closing::forGood, context);
}

void Recorder::openWindow(CUcontext context) {
  ++opening_;
  const Owned<Recorder*> opened(this, [](Recorder* recorder) { --recorder->opening_; });
  const Nanoseconds began = hostNow();
  try {
    const std::unique_lock lock = excludeCalls();
    if (!lock || !launchBypass.drain(process_.waiter.patience())) throw Stalled(kCallsDoNotEnd);
    // Another thread may have been here first.
    if (isArmed_ && !hasWindow(context) && mayOpen(context)) openWithCallsExcluded(context);
  } catch (const Stalled& stall) {
    tellOnce(toldOfLateOpening_,
             format("the window opens late or not at all, and the program goes on: {}", stall.what()));
    // A busy GPU is seen to become idle. Calls are not, so trying again must not take most of the program's time.
    if (!process_.waiter.isStalled(context)) nextAttempt_ = hostNow() + 10 * (hostNow() - began);
  }
}

void Recorder::openWithCallsExcluded(CUcontext context) {
  // Handlers run newest first, so one registered this late runs while the driver and the runtime still work. One that
  // is registered by an exit handler runs right after that.
  if (!hasExitHandler_.exchange(true)) {
    std::atexit([] {
      if (Recorder* recorder = ofThisProcess()) recorder->onExit();
    });
  }
  for (std::unique_ptr<Window>& window : windows_) {
    if (window->isOverdue()) close(std::move(window), Closing::forGood);
  }
  std::erase(windows_, nullptr);
  auto closed = closedAtExit_.extract(context);
  Window* resumed = closed ? windows_.emplace_back(std::move(closed.mapped())).get() : nullptr;
  const Outbox outbox =
      resumed != nullptr ? resumed->outbox() : Outbox(process_.channel, message::Addressee{++windowsBegun_});
  try {
    process_.waiter.await(context);
    const CurrentContext current(driver(), context);
    if (resumed == nullptr) {
      windows_.push_back(std::make_unique<Window>(process_, outbox, context));
      if (toldOfLateOpening_ && !schedule_.followsTheClock())
        outbox.lose(Harm::measurement, "the window opened late, so its first work is missing");
    } else {
      if (missedWorkAtExit_)
        outbox.lose(Harm::work, "the work of other threads is missing from when the program began to exit");
      resumed->resume();
    }
    lastOpened_ = hostNow();
  } catch (const std::exception& error) {
    if (resumed != nullptr) return resumed->giveUp(error.what());
    if (process_.waiter.isStalled(context)) throw;
    const std::string what = format("the window could not be opened: {}", error.what());
    outbox.send(message::Notice{what});
    outbox.lose(Harm::work, what);
    outbox.send(message::WindowClosed{});
    nextAttempt_ = Nanoseconds::max();
  }
}

void Recorder::closeWindows(Closing closing, CUcontext context) {
  const auto isMeant = [&](const std::unique_ptr<Window>& window) {
    return context == nullptr || window->context() == context;
  };
  const bool mayHaveAny =
      opening_ > 0 || exitingThread_.load() != std::thread::id() || std::ranges::any_of(Hold(*this).windows(), isMeant);
  if (!mayHaveAny) return;
  const std::unique_lock lock = excludeCalls();
  if (!lock) {
    const Hold hold(*this);
    for (const auto& window : windows_) {
      if (!isMeant(window)) continue;
      window->giveUp(kCallsDoNotEnd);
      window->markOverdue();
    }
    return;
  }
  for (std::unique_ptr<Window>& window : windows_) {
    if (isMeant(window)) close(std::move(window), closing);
  }
  std::erase(windows_, nullptr);
  // Its handles die with the context.
  if (auto closed = closedAtExit_.extract(context)) std::ignore = closed.mapped().release();
}

void Recorder::close(std::unique_ptr<Window> window, Closing closing) {
  try {
    if (!window->isGivenUp()) {
      const CurrentContext current(driver(), window->context());
      window->close();
      const Outbox outbox = window->outbox();
      if (closing == Closing::atExit) closedAtExit_[window->context()] = std::move(window);
      window.reset();
      outbox.send(message::WindowClosed{closing == Closing::atExit});
    }
  } catch (const std::exception& error) {
    window->giveUp(format("its results could not be read: {}", error.what()));
  }
  // Kernels may still be about to write the timestamps of a window that was given up.
  std::ignore = window.release();
}

void Recorder::abandonWindows() {
  if (mayHaveHold() || isAbandoned_.exchange(true)) return;
  const Hold hold(*this);
  for (const auto& window : windows_) window->giveUp("the collector has gone");
}

void Recorder::onExit() noexcept {
  if (mayHaveHold()) return;  // a signal handler has called exit(), and the trace stays incomplete
  try {
    const QmdTrap ourOwn;
    exitingThread_ = std::this_thread::get_id();
    hasExitHandler_ = false;
    closeWindows(Closing::atExit);
  } catch (const std::exception&) {
    return;  // the collector sees that the window never closed
  }
}

}  // namespace gpurr::inline recorder
