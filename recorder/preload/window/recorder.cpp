#include "recorder/preload/window/recorder.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "driver/fault.h"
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

Nanoseconds patience(const Process& process) { return std::min(process.waiter.patience(), Stall::timeLeft()); }

[[noreturn]] void failToExcludeCalls() {
  Stall::requireTimeLeft();
  throw Stalled(kCallsDoNotEnd);
}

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
  if (recorder != nullptr && recorder->process_.channel.isOpen()) [[likely]]
    return recorder;
  return connectOrLetGo();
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
  for (const std::unique_ptr<Window>& window : windows()) {
    if (window->context() == context) [[likely]]
      return window->isGivenUp() ? nullptr : window.get();
  }
  return nullptr;
}

Window* Recorder::windowFor(const Hold& hold, CUstream stream, CUcontext* ownContext) const {
  if (hold.windows().empty() || process_.streams.isCapturing(stream)) [[unlikely]]
    return nullptr;
  CUcontext context = process_.streams.contextOf(stream);
  if (ownContext != nullptr) *ownContext = context;
  return hold.windowOf(process_.greens.ownerOf(context));
}

Window* Recorder::windowForWork(Hold& hold, CUstream stream, CUcontext* ownContext) {
  if (Window* window = windowFor(hold, stream, ownContext); window != nullptr || !isArmed_) [[likely]]
    return window;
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
  return hostNow() >= nextAttempt_.load() && !process_.waiter.isStalled(context) && !hasFaulted(context);
}

void Recorder::tellOnce(std::atomic<bool>& told, const std::string& text) const {
  if (!told.exchange(true)) process_.outbox.send(message::Notice{text});
}

std::unique_lock<ReadersLock> Recorder::excludeCalls() { return {mutex_, patience(process_)}; }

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

std::unique_lock<std::mutex> Recorder::contextWillDie(CUcontext context) {
  if (context == nullptr) return {};
  closeWindows(Closing::forGood, context);
  std::unique_lock dying = savers_.contextWillDie(context);
  const std::scoped_lock lock(faultsMutex_);
  faulted_.erase(context);
  return dying;
}

void Recorder::openWindow(CUcontext context) {
  ++opening_;
  const Owned<Recorder*> opened(this, [](Recorder* recorder) { --recorder->opening_; });
  const Stall stall(When::start, process_.channel.settings().longestPause());
  try {
    const std::unique_lock lock = excludeCalls();
    if (!lock || !launchBypass.drain(patience(process_))) failToExcludeCalls();
    // Another thread may have been here first.
    if (isArmed_ && !hasWindow(context) && mayOpen(context)) openWithCallsExcluded(context, stall);
  } catch (const PauseTooLong& error) {
    tellOfFailureToOpen(Outbox(process_.channel, message::Addressee{++windowsBegun_}), error);
  } catch (const Stalled& stalled) {
    tellOnce(toldOfLateOpening_,
             format("the window opens late or not at all, and the program goes on: {}", stalled.what()));
    // A busy GPU is seen to become idle. Calls are not, so trying again must not take most of the program's time.
    if (!process_.waiter.isStalled(context)) nextAttempt_ = hostNow() + 10 * stall.length();
  }
}

// Handlers run newest first, so one registered this late runs while the driver and the runtime still work. One that
// is registered by an exit handler runs right after that.
void Recorder::registerExitHandler() {
  if (hasExitHandler_.exchange(true)) return;
  std::atexit([] {
    if (Recorder* recorder = ofThisProcess()) recorder->onExit();
  });
}

void Recorder::openWithCallsExcluded(CUcontext context, const Stall& stall) {
  registerExitHandler();
  for (std::unique_ptr<Window>& window : windows_) {
    if (window->isOverdue()) close(std::move(window), Closing::forGood, stall);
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
      windows_.emplace_back(std::make_unique<Window>(process_, savers_, outbox, context))->reportCopyingAhead();
      if (toldOfLateOpening_ && !process_.channel.settings().window.followsTheClock())
        outbox.lose(Harm::measurement, "the window opened late, so its first work is missing");
      stall.report(outbox);
    } else {
      if (missedWorkAtExit_)
        outbox.lose(Harm::work, "the work of other threads is missing from when the program began to exit");
      resumed->resume();
    }
    lastOpened_ = hostNow();
  } catch (const std::exception& error) {
    if (resumed != nullptr) return resumed->giveUp(error.what());
    if (process_.waiter.isStalled(context) && dynamic_cast<const PauseTooLong*>(&error) == nullptr) throw;
    tellOfFailureToOpen(outbox, error);
  }
}

void Recorder::tellOfFailureToOpen(const Outbox& window, const std::exception& error) {
  const std::string what = format("the window could not be opened: {}", error.what());
  window.send(message::Notice{what});
  window.lose(Harm::work, what);
  window.send(message::WindowClosed{.lacksWork = true});
  nextAttempt_ = Nanoseconds::max();
}

void Recorder::closeWindows(Closing closing, CUcontext context) {
  const auto isMeant = [&](const std::unique_ptr<Window>& window) {
    return context == nullptr || window->context() == context;
  };
  const bool mayHaveAny =
      opening_ > 0 || exitingThread_.load() != std::thread::id() || std::ranges::any_of(Hold(*this).windows(), isMeant);
  if (!mayHaveAny) return;
  // A program that is done with its GPU serves nobody any more.
  const bool isInService = closing == Closing::forGood && context == nullptr;
  const Stall stall(When::end, isInService ? process_.channel.settings().longestPause() : Nanoseconds::max());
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
    if (isMeant(window)) close(std::move(window), closing, stall);
  }
  std::erase(windows_, nullptr);
  // Its handles die with the context.
  if (auto closed = closedAtExit_.extract(context)) std::ignore = closed.mapped().release();
}

void Recorder::close(std::unique_ptr<Window> window, Closing closing, const Stall& stall) {
  try {
    if (!window->isGivenUp()) {
      const CurrentContext current(driver(), window->context());
      window->close();
      window->reportCopyingAhead();
      const Outbox outbox = window->outbox();
      if (closing == Closing::atExit) closedAtExit_[window->context()] = std::move(window);
      window.reset();
      stall.report(outbox);
      outbox.send(message::WindowClosed{closing == Closing::atExit});
    }
  } catch (const PauseTooLong& error) {
    stall.report(window->outbox());
    window->endWithoutResults(error.what());
  } catch (const std::exception& error) {
    if (const std::optional<CUresult> fault = faultIn(error)) endAtFault(*window, *fault);
    window->giveUp(format("its results could not be read: {}", error.what()));
  }
  // Kernels may still be about to write the timestamps of a window that was given up.
  std::ignore = window.release();
}

bool Recorder::hasOpenWindow() {
  return !std::ranges::all_of(Hold(*this).windows(), [](const auto& window) { return window->isGivenUp(); });
}

bool Recorder::copyAhead(const std::function<bool()>& interrupted) {
  try {
    for (const std::shared_ptr<MemorySaver>& saver : savers_.all()) {
      registerExitHandler();
      if (!hasFaulted(saver->context())) saver->copyAhead(interrupted);
    }
    return true;
  } catch (const std::exception& error) {
    if (faultIn(error)) noteFault();
    process_.outbox.send(message::Notice{format("memory is not saved, and the program goes on: {}", error.what())});
    return false;
  }
}

void Recorder::withGpuIdle(When when, const std::function<void(Window&)>& action,
                           const std::function<void(Window&, const std::string&)>& conclude) {
  if (!hasOpenWindow()) return;
  const Stall stall(when, process_.channel.settings().longestPause());
  const std::unique_lock lock = excludeCalls();
  const std::optional<Hold> hold = lock ? std::nullopt : std::optional<Hold>(*this);
  for (const auto& window : windows_) {
    if (window->isGivenUp()) continue;
    std::string failure;
    try {
      if (!lock) failToExcludeCalls();
      if (process_.streams.anyIsCapturing()) throw unavailable("a graph is being captured");
      process_.waiter.await(window->context());
      const CurrentContext current(driver(), window->context());
      action(*window);
      window->reportCopyingAhead();
    } catch (const std::exception& error) {
      if (const std::optional<CUresult> fault = faultIn(error)) endAtFault(*window, *fault);
      failure = error.what();
    }
    if (window->isGivenUp()) continue;
    stall.report(window->outbox());
    conclude(*window, failure);
  }
}

void Recorder::tryAgain() {
  const Hold hold(*this);
  for (const auto& window : windows_) {
    if (window->isGivenUp()) window->markOverdue();
  }
  nextAttempt_ = Nanoseconds();
}

[[gnu::noinline]] void Recorder::noteFault() {
  const auto hasDied = [](const auto& window) { return !window->isGivenUp() && window->fault(); };
  if (std::ranges::none_of(Hold(*this).windows(), hasDied)) return;
  // Another thread may be about to record the launch that faulted.
  const std::unique_lock lock = excludeCalls();
  const std::optional<Hold> hold = lock ? std::nullopt : std::optional<Hold>(*this);
  for (const auto& window : windows_) {
    if (const std::optional<CUresult> fault = window->isGivenUp() ? std::nullopt : window->fault())
      endAtFault(*window, *fault);
  }
}

void Recorder::endAtFault(Window& window, CUresult fault) {
  window.endAtFault(fault);
  const std::scoped_lock lock(faultsMutex_);
  faulted_.insert(window.context());
}

bool Recorder::hasFaulted(CUcontext context) {
  const std::scoped_lock lock(faultsMutex_);
  return faulted_.contains(context);
}

void Recorder::abandonWindows() {
  if (mayHaveHold()) return;
  savers_.stopAll();
  if (isAbandoned_.exchange(true)) return;
  const Hold hold(*this);
  for (const auto& window : windows_) window->giveUp("the collector has gone");
}

void Recorder::onExit() noexcept {
  if (mayHaveHold()) return;  // a signal handler has called exit(), and the trace stays incomplete
  try {
    const QmdTrap ourOwn;
    exitingThread_ = std::this_thread::get_id();
    hasExitHandler_ = false;
    savers_.stopAll();
    closeWindows(Closing::atExit);
  } catch (const std::exception&) {
    return;  // the collector sees that the window never closed
  }
}

}  // namespace gpurr::inline recorder
