// A trace from its window's first message until it has its name and the user has been told.
#pragma once

#include "recorder/collector/snapshot_reporter.h"
#include "recorder/collector/staging/spool.h"
#include "recorder/collector/trace_builder.h"
#include "recorder/collector/written_trace.h"
#include "traces/format/output_file.h"

namespace gpurr::inline recorder {

// What the windows of one process share.
struct WindowSetting {
  Session& session;
  Channel& channel;
  const PieceStore& pieces;
  std::shared_ptr<ChosenOutput> chosen;  // null unless the program names its traces
};

class OpenTrace : Immovable {
 public:
  enum class Feed : uint8_t { live, spooled };
  OpenTrace(const WindowSetting& setting, const message::WindowOpened& opened, const ProcessState& process, Feed feed);

  // Before the process's state takes the message. A trace that outgrows its limit ends the recording.
  void add(Scope scope, const message::Any& any, std::span<const SharedPiece> named = {});
  bool isTooLarge() const { return builder_.bytesWritten() > session_.request().maxBytes; }
  void flush() { builder_.flush(); }

  // What the trace lacks if its window has not closed. It may be nothing.
  struct Cut {
    std::string why;
    bool breaksReplay = true;
  };
  // Gives nothing if the trace is dropped.
  std::optional<WrittenTrace> finish(const Cut& cut);
  // After a failure.
  void keepPrefix();

 private:
  const std::string& output() const { return chosen_ ? chosen_->path : session_.request().output; }
  // Gives the file the next name, and returns that.
  std::string reveal();
  void tellOfLostWork();

  Session& session_;
  Channel& channel_;
  std::shared_ptr<ChosenOutput> chosen_;
  std::optional<JobRank> rank_;
  std::string plainPath_;
  OutputFile file_;
  std::string path_;  // empty until the trace has enough launches to be kept
  TraceBuilder builder_;
  SnapshotReporter snapshot_;
  std::optional<message::WindowClosed> closed_;  // if that was the window's last message so far
};

}  // namespace gpurr::inline recorder
