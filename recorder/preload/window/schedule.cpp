#include "recorder/preload/window/schedule.h"

#include <thread>

#include "recorder/preload/window/own_thread.h"
#include "recorder/preload/window/recorder.h"

namespace gpurr::inline recorder {
namespace {

constexpr auto kTick = std::chrono::milliseconds(1);
constexpr auto kIdleTick = std::chrono::milliseconds(10);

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
  if (rule_.kind == Kind::all) recorder_.arm();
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
  if (rule_.kind == Kind::launches && count_ + count > rule_.from && count_ < rule_.from + rule_.length)
    recorder_.arm();
}

void Schedule::launchesRan(uint64_t count) {
  if (rule_.kind == Kind::launches && (count_ += count) >= rule_.from + rule_.length && recorder_.isArmed())
    recorder_.disarm();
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
  keepOpen(Nanoseconds(rule_.length), [] { return false; });
}

void Schedule::followTriggers() {
  uint32_t handled = 0;
  const auto isTriggered = [&] { return channel_.trigger().count != handled; };
  for (; channel_.isOpen(); std::this_thread::sleep_for(kIdleTick)) {
    if (!isTriggered()) continue;
    const Channel::Trigger trigger = channel_.trigger();
    handled = trigger.count;
    keepOpen(trigger.length > Nanoseconds(0) ? trigger.length : Nanoseconds::max(), isTriggered);
    // A plain trigger has now closed the window; one with a length opens the next.
    if (const Channel::Trigger next = channel_.trigger(); next.length == Nanoseconds(0)) handled = next.count;
  }
}

void Schedule::keepOpen(Nanoseconds length, const std::function<bool()>& interrupted) {
  const Nanoseconds armed = hostNow();
  recorder_.arm();
  while (hostNow() - std::max(armed, recorder_.lastOpened()) < length && channel_.isOpen() && !interrupted()) {
    std::this_thread::sleep_for(kTick);
  }
  recorder_.disarm();
}

}  // namespace gpurr::inline recorder
