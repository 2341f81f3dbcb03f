// Decides when the window is open, by the rule that the user gave.
#pragma once

#include <atomic>
#include <optional>

#include "recorder/channel/channel.h"

namespace gpurr::inline recorder {

class Recorder;

// None of this may be called with a hold on the recorder.
class Schedule : Immovable {
 public:
  // The rules that follow a clock or `gpurr trigger` get a thread.
  Schedule(Recorder& recorder, const Channel& channel);

  void profilerStarted();
  void profilerStopped();
  void launchesWillRun(uint64_t count);
  void launchesRan(uint64_t count);
  void rangeBegan(std::string_view name, message::Serial range);
  void rangeEnded(message::Serial range);

 private:
  using Kind = WindowRule::Kind;

  void followClock();
  void followTriggers();
  void keepLastSeconds();
  // Returns how long the program was paused for them, or zero if one was left out.
  Nanoseconds renewSnapshots();
  void writeHistory();
  // Until the length has passed, not counting the pause for the snapshot, or another trigger comes.
  void keepOpen(Nanoseconds length);
  bool isTriggered() const { return channel_.trigger().count != triggersTaken_; }
  void answerTriggers(bool isOver) const;

  Recorder& recorder_;
  const Channel& channel_;
  const WindowRule rule_;
  uint32_t triggersTaken_ = 0;
  std::atomic<uint64_t> count_ = 0;  // of launches, or of ranges with the name
  std::atomic<message::Serial> openingRange_ = message::Serial::none;
};

}  // namespace gpurr::inline recorder
