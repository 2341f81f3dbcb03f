// Reads one process's channel, and writes a trace for each of its windows.
#pragma once

#include <stop_token>

#include "recorder/collector/trigger_desk.h"
#include "recorder/collector/windows/window_collector.h"

namespace gpurr::inline recorder {

class ProcessCollector {
 public:
  ProcessCollector(Session& session, TriggerDesk& desk, File socket);

  // Until the process has ended, or the collector is stopped or fails. The process goes on in any case.
  void run(const std::stop_token& stop);

  const TriggerProgress& progress() const { return progress_; }

 private:
  // The traces of the triggers up to a count.
  struct Answer {
    uint32_t count = 0;
    std::vector<FutureTrace> traces;
  };

  void drainUntilEnd(const std::stop_token& stop);
  void exchangeTriggers();
  void passOn(const Answer& answer);
  void handle(message::Addressee to, const message::Any& any);
  // Returns false for a message that concerns traces.
  bool serve(const message::Any& any);
  void handleInWindow(message::Addressee to, const message::Any& any);
  void expect(const std::optional<FutureTrace>& trace);
  std::string globalsOf(const message::GlobalsWanted& wanted);
  void answerWithTransit(const message::TransitWanted& wanted);
  void answerWithTraces();
  std::string whyConnectionEnded(const std::stop_token& stop);

  Session& session_;
  TriggerDesk& desk_;
  pid_t pid_;
  Channel channel_;
  uint32_t triggersBefore_;  // were not meant for this process
  TriggerProgress progress_{triggersBefore_, triggersBefore_};
  ProcessState process_;
  PieceStore pieces_{session_};
  std::shared_ptr<ChosenOutput> chosen_;
  std::vector<FutureTrace> recent_;  // since the last answer, or since the program chose an output
  std::deque<Answer> answers_;       // whose traces are still being written
  std::map<message::Addressee, std::unique_ptr<WindowCollector>> windows_;
};

}  // namespace gpurr::inline recorder
