#include "recorder/preload/window/schedule.h"

#include <algorithm>
#include <thread>

#include "recorder/preload/window/own_thread.h"
#include "recorder/preload/window/recorder.h"

namespace gpurr::inline recorder {
namespace {

constexpr auto kTick = std::chrono::milliseconds(1);
constexpr auto kIdleTick = std::chrono::milliseconds(10);
// What a shorter window changes would change again while it was being copied.
constexpr auto kShortestWorthCatchingUp = std::chrono::seconds(1);
// A flight recorder's pauses then take 0.2% of the time.
constexpr int kIntervalOverPause = 500;

bool never() { return false; }

void startThread(const std::function<void()>& body) {
  startOwnThread([body] {
    try {
      body();
    } catch (const std::exception&) {
      return;  // the window then ends with the program
    }
  });
}

}  // namespace

Schedule::Schedule(Recorder& recorder, const Channel& channel)
    : recorder_(recorder), channel_(channel), rule_(channel.settings().window) {
  if (rule_.kind == Kind::all || rule_.kind == Kind::last) recorder_.arm();
  if (rule_.kind == Kind::last) startThread([this] { keepLastSeconds(); });
  if (rule_.kind == Kind::time) startThread([this] { followClock(); });
  if (rule_.kind == Kind::signal) startThread([this] { followTriggers(); });
}

void Schedule::profilerStarted() {
  if (rule_.kind == Kind::profiler) recorder_.arm();
}

void Schedule::profilerStopped() {
  if (rule_.kind == Kind::profiler) recorder_.disarm();
}

void Schedule::launchesWillRun(uint64_t count) {
  if (rule_.kind != Kind::launches) [[likely]]
    return;
  if (count_ + count > rule_.from && count_ < rule_.from + rule_.length) recorder_.arm();
}

void Schedule::launchesRan(uint64_t count) {
  if (rule_.kind != Kind::launches) [[likely]]
    return;
  if ((count_ += count) >= rule_.from + rule_.length && recorder_.isArmed()) recorder_.disarm();
}

void Schedule::rangeBegan(std::string_view name, Serial range) {
  if (rule_.kind != Kind::nvtx || name != rule_.rangeName.data() || ++count_ != rule_.from) return;
  openingRange_ = range;
  recorder_.arm();
}

void Schedule::rangeEnded(Serial range) {
  if (range == openingRange_) recorder_.disarm();
}

void Schedule::followClock() {
  std::this_thread::sleep_for(Nanoseconds(rule_.from));
  if (!recorder_.copyAhead(never)) return;
  recorder_.arm();
  keepOpen(Nanoseconds(rule_.length));
}

void Schedule::followTriggers() {
  for (; channel_.isOpen(); std::this_thread::sleep_for(kIdleTick)) {
    if (!isTriggered()) continue;
    const Channel::Trigger trigger = channel_.trigger();
    triggersTaken_ = trigger.count;
    if (recorder_.copyAhead(never)) {
      recorder_.arm();
      answerTriggers(/*isOver=*/false);
      keepOpen(trigger.length > Nanoseconds(0) ? trigger.length : Nanoseconds::max());
      // A capture that is under way keeps it open.
      while (recorder_.hasOpenWindow() && channel_.isOpen() && !isTriggered()) std::this_thread::sleep_for(kTick);
    }
    answerTriggers(/*isOver=*/true);
  }
}

void Schedule::keepOpen(Nanoseconds length) {
  const Nanoseconds armed = hostNow();
  const auto openFor = [&] { return hostNow() - std::max(armed, recorder_.lastOpened()); };
  while (openFor() < length && channel_.isOpen() && !isTriggered()) std::this_thread::sleep_for(kTick);
  // A plain trigger only closes the window; one with a length opens the next.
  if (const Channel::Trigger next = channel_.trigger(); next.length == Nanoseconds(0)) triggersTaken_ = next.count;
  if (openFor() >= kShortestWorthCatchingUp && recorder_.hasOpenWindow()) recorder_.copyAhead(never);
  recorder_.disarm();
}

void Schedule::keepLastSeconds() {
  const Nanoseconds length(rule_.length);
  Nanoseconds interval = length;
  for (Nanoseconds renewed = hostNow(); channel_.isOpen(); std::this_thread::sleep_for(kIdleTick)) {
    if (isTriggered()) {
      triggersTaken_ = channel_.trigger().count;
      writeHistory();
      answerTriggers(/*isOver=*/true);
    }
    if (hostNow() - std::max(renewed, recorder_.lastOpened()) < interval) continue;
    // Long pauses come less often. There is a limit, since a trace grows with the interval.
    interval = std::clamp(renewSnapshots() * kIntervalOverPause, length, 2 * length);
    renewed = hostNow();
  }
}

Nanoseconds Schedule::renewSnapshots() {
  if (!recorder_.copyAhead(never)) return {};
  recorder_.tryAgain();
  bool isAnyLeftOut = false;
  const Nanoseconds began = hostNow();
  recorder_.withGpuIdle(When::snapshot, &Window::renewSnapshot, [&](Window& window, const std::string& failure) {
    if (failure.empty()) return;
    isAnyLeftOut = true;
    window.outbox().send(message::Notice{format("a snapshot is left out, so a trace starts earlier: {}", failure)});
  });
  return isAnyLeftOut ? Nanoseconds() : hostNow() - began;
}

// A GPU that hangs has no results, and what it was given is then wanted all the more.
void Schedule::writeHistory() {
  const bool isPauseShort = recorder_.copyAhead(never);
  const auto sendResults = [&](Window& window) {
    if (!isPauseShort) throw unavailable("memory could not be saved");
    window.sendResults();
  };
  recorder_.withGpuIdle(When::end, sendResults, [](Window& window, const std::string& failure) {
    window.outbox().send(message::HistoryWanted{failure});
  });
}

void Schedule::answerTriggers(bool isOver) const {
  recorder_.process().outbox.send(message::TriggerAnswered{triggersTaken_, isOver});
}

}  // namespace gpurr::inline recorder
