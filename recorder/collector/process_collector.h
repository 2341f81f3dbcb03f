// Reads one process's channel, and writes a trace for each of its windows.
#pragma once

#include <stop_token>

#include "recorder/collector/session.h"
#include "recorder/collector/snapshot_reporter.h"
#include "recorder/collector/trace_builder.h"
#include "traces/format/output_file.h"

namespace gpurr::inline recorder {

class ProcessCollector {
 public:
  ProcessCollector(Session& session, File socket);

  // Until the process has ended, or the collector is stopped or fails. The process goes on in any case.
  void run(const std::stop_token& stop);

 private:
  struct OpenTrace {
    OpenTrace(ProcessCollector& owner, const message::WindowOpened& opened)
        : file(owner.output()),
          path(owner.session_.request().minLaunches == 0 ? owner.reveal(file) : ""),
          builder(file.open(), opened, owner.process_, owner.channel_),
          snapshot(owner.session_, path.empty() ? owner.output() : path, opened.snapshotBytes) {}

    OutputFile file;
    std::string path;  // empty until the trace has enough launches to be kept
    TraceBuilder builder;
    SnapshotReporter snapshot;
    bool isClosedAtExit = false;  // it is whole, unless an exit handler adds work
  };

  const std::string& output() const { return chosen_ ? chosen_->path : session_.request().output; }
  // Gives the file the next name, and returns that.
  std::string reveal(OutputFile& file);

  void drainUntilEnd(const std::stop_token& stop);
  void passOnTrigger();
  void handle(message::Addressee to, const message::Any& any);
  void handleInWindow(message::Addressee to, const message::Any& any);
  std::string globalsOf(const message::GlobalsWanted& wanted);
  void finish(OpenTrace& trace);
  void tellOfLostWork(const OpenTrace& trace);
  std::string whyConnectionEnded(const std::stop_token& stop);
  void finishAll(std::string_view whyEarly);
  void keepPrefixes(const std::exception& why);

  Session& session_;
  pid_t pid_;
  Channel channel_;
  uint32_t triggersBefore_;  // were not meant for this process
  ProcessState process_;
  std::optional<ChosenOutput> chosen_;
  std::map<message::Addressee, OpenTrace> traces_;
};

}  // namespace gpurr::inline recorder
