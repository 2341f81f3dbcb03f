// Opens and closes windows. While the recorder is armed, each context gets one with its first work.
#pragma once

#include <shared_mutex>

#include "recorder/preload/window/readers_lock.h"
#include "recorder/preload/window/schedule.h"
#include "recorder/preload/window/window.h"

namespace gpurr::inline recorder {

class Recorder : Immovable {
 public:
  // Connects on first use, and anew in a forked child. Null if there is no collector, or no longer.
  static Recorder* ofThisProcess() noexcept;

  Process& process() { return process_; }
  const Driver& driver() const { return process_.driver; }
  Schedule& schedule() { return schedule_; }

  // Keeps windows from opening or closing, so that a call falls wholly inside or outside them.
  class Hold {
   public:
    explicit Hold(Recorder& recorder) : lock_(recorder.mutex_), windows_(&recorder.windows_) {}

    const std::vector<std::unique_ptr<Window>>& windows() const { return *windows_; }
    // Null also for one that was given up.
    Window* windowOf(CUcontext context) const;
    void release() { lock_.unlock(); }

   private:
    std::shared_lock<ReadersLock> lock_;
    const std::vector<std::unique_ptr<Window>>* windows_;
  };

  // The window that something given to this stream now belongs to, if any.
  // If there is one, `ownContext` gets the stream's own context, which may be a green one.
  Window* windowFor(const Hold& hold, CUstream stream, CUcontext* ownContext = nullptr) const;
  // The same, but opens one if it should be open; `hold` is renewed for that.
  Window* windowForWork(Hold& hold, CUstream stream, CUcontext* ownContext = nullptr);

  // Waiting for the GPU would ruin a capture, so while one is under way windows neither open nor close.
  void arm();
  void disarm();
  void captureEnded();
  bool isArmed() const { return isArmed_; }
  // The present, while one is being opened.
  Nanoseconds lastOpened() const { return opening_ > 0 ? hostNow() : lastOpened_.load(); }

  // Saves what it can while the program runs. Returns false, having told the user why, if no window should open.
  bool copyAhead(const std::function<bool()>& interrupted);
  bool hasOpenWindow();
  // Holds the program up, and does `action` to each open window with its GPU idle. `conclude` then gets the
  // reason if that failed, and otherwise no text. The window stays open in either case.
  void withGpuIdle(When when, const std::function<void(Window&)>& action,
                   const std::function<void(Window&, const std::string&)>& conclude);
  // Lets new windows take the place of those that were given up or could not open.
  void tryAgain();
  // After a call has failed with an error of the GPU's work. Ends the windows of the contexts that died of it.
  void noteFault();

  // A primary context dies with its last release.
  void notePrimaryRetained(CUdevice device);
  bool isLastPrimaryRelease(CUdevice device);
  // Hold the result until the registries have forgotten the context.
  std::unique_lock<std::mutex> contextWillDie(CUcontext context);
  // The context whose window the stream's work belongs in.
  CUcontext contextOf(CUstream stream) const { return process_.greens.ownerOf(process_.streams.contextOf(stream)); }

 private:
  explicit Recorder(File socket);

  static Recorder* connectOrLetGo() noexcept;
  // Keeps every other call out. It does not own the lock if those that are under way will not end.
  std::unique_lock<ReadersLock> excludeCalls();
  void openIfArmed(Hold& hold, CUstream stream);
  bool hasWindow(CUcontext context) const;
  bool mayOpen(CUcontext context);
  void openWindow(CUcontext context);
  void openWithCallsExcluded(CUcontext context, const Stall& stall);
  void tellOfFailureToOpen(const Outbox& window, const std::exception& error);
  void registerExitHandler();
  void closeIfDisarmed();
  // Of one context, or of all.
  enum class Closing : uint8_t { forGood, atExit };
  void closeWindows(Closing closing, CUcontext context = nullptr);
  void close(std::unique_ptr<Window> window, Closing closing, const Stall& stall);
  void endAtFault(Window& window, CUresult fault);
  bool hasFaulted(CUcontext context);
  void tellOnce(std::atomic<bool>& told, const std::string& text) const;
  void abandonWindows();
  void onExit() noexcept;

  Process process_;
  Savers savers_{process_};
  ReadersLock mutex_;
  std::vector<std::unique_ptr<Window>> windows_;
  std::atomic<uint32_t> windowsBegun_ = 0;
  std::atomic<Nanoseconds> lastOpened_{};
  std::atomic<uint32_t> opening_ = 0;
  std::atomic<bool> isAbandoned_ = false;

  std::mutex armMutex_;  // keeps the bypass in step with isArmed_
  std::atomic<bool> isArmed_ = false;
  // These start afresh each time that the recorder is armed.
  std::atomic<Nanoseconds> nextAttempt_{};
  std::atomic<bool> toldOfLateOpening_ = false;

  // Exit handlers may give the GPU more work after ours has closed the windows, which then resume.
  std::atomic<bool> hasExitHandler_ = false;
  std::atomic<std::thread::id> exitingThread_;
  std::map<CUcontext, std::unique_ptr<Window>> closedAtExit_;
  std::atomic<bool> missedWorkAtExit_ = false;

  std::mutex faultsMutex_;
  std::set<CUcontext> faulted_;

  std::mutex retainsMutex_;
  std::map<CUdevice, int> primaryRetains_;

  Schedule schedule_{*this, process_.channel};  // last, since it may start a thread
};

}  // namespace gpurr::inline recorder
