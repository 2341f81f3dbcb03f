// Turns the messages of one window into a trace.
#pragma once

#include "recorder/collector/definitions.h"
#include "recorder/collector/kept_graphs.h"
#include "recorder/collector/staging/staging.h"
#include "recorder/collector/timestamp_drain.h"

namespace gpurr::inline recorder {

std::optional<JobRank> rankOf(const message::WindowOpened& opened);

class TraceBuilder : Immovable {
 public:
  // Without a channel to take them from, timestamps come as messages.
  TraceBuilder(File file, const message::WindowOpened& opened, const ProcessState& process,
               const RecordingSettings& settings, Channel* channel);

  // Before the process's state takes the message. Ignores those that only concern the process.
  void add(const message::Any& any);
  // One of the pieces that the message names.
  void add(const message::StagedPieces& staged, const StagedPiece& piece);
  // Gets the latest times, and puts everything so far on disk.
  void flush();
  void lose(std::string_view what, bool breaksReplay, uint64_t count = 1);
  void finish(const std::optional<Topology>& topology);

  const DeviceUuid& deviceUuid() const { return uuid_; }
  uint64_t launches() const { return launches_; }
  uint64_t bytesWritten() const { return writer_.bytesWritten(); }
  std::vector<Loss> losses() const;
  const std::vector<Saving>& savings() const { return savings_; }

 private:
  using Serial = message::Serial;

  void takeAny(const message::Any& any);
  void take(const message::Piece& piece);
  void take(const message::FunctionSeen& seen) { definitions_.forgetFunction(seen.function); }
  void take(const message::LimitSet& limit) { writer_.add(Limit{limit.id, limit.value}); }
  void take(const message::Lost& lost) { lose(lost.what, lost.harm != message::Lost::Harm::measurement); }
  void take(const message::ClockSampled& sample) { writer_.add(ClockSample{sample.host - opened_, sample.gpu}); }
  void take(const message::Paused& paused) { pause_ += paused.length; }
  void take(const message::Saved& saved);
  void take(const message::TimestampsTaken& taken);
  void take(const message::Allocated& allocated);
  void take(const message::Checked& checked);
  void take(const message::Freed& freed);
  void take(const message::Launched& launched);
  void take(const message::Exchanged& exchanged);
  void take(const message::Copied& copied);
  void take(const message::HostBytesTaken& taken);
  void take(const message::Filled& filled);
  void take(const message::Ordered& ordered);
  void take(const message::TextureSeen& seen);
  void take(const message::GraphBegan& began);
  void take(const message::GraphEnded& ended);
  void take(const message::RangeBegan& began) { rangeStarts_[began.range] = OperationId{operations_}; }
  void take(const message::RangeEnded& ended);

  OperationId addOperation(const message::Issue& issue, Operation::Action action,
                           std::span<const message::Qmd> qmds = {}, bool isUntimed = false);
  bool hasRoomFor(const Content& result) const;
  void addResult(Content& result, ByteView piece);
  Content takeTransfer(Serial transfer);
  void collectTimestamps(size_t worthWriting);

  const ProcessState& process_;
  RecordingSettings settings_;
  Nanoseconds opened_;
  DeviceUuid uuid_;
  Profile profile_;
  TraceWriter writer_;
  Definitions definitions_;
  Channel* channel_;
  TimestampDrain timestamps_;
  KeptGraphs keptGraphs_;

  struct AwaitedCopy {
    OperationId operation{};
    bool endsWhenTaken = false;
  };
  std::unordered_map<Serial, AwaitedCopy> awaitedCopies_;
  std::unordered_map<Serial, OperationId> awaitedExchanges_;
  std::unordered_map<Serial, Content> transfers_;
  std::unordered_map<Serial, AllocationId> liveAllocations_;
  std::unordered_map<Serial, OperationId> rangeStarts_;
  std::unordered_map<uint32_t, OperationId> graphOfThread_;
  Nanoseconds lastIssued_{};
  Nanoseconds pause_{};  // since the last operation
  Completions gpuEnds_{Completions::Clock::gpu, {}};
  Completions hostEnds_{Completions::Clock::host, {}};
  std::map<std::string, Loss, std::less<>> losses_;
  std::vector<Saving> savings_;
  Bytes buffer_;
  uint64_t resultBytes_ = 0;
  std::map<uint64_t, Texture> textureOfHandle_;
  bool hasReusedHandle_ = false;  // since the last launch
  uint32_t textures_ = 0;
  uint32_t allocations_ = 0;
  uint64_t operations_ = 0;
  uint64_t launches_ = 0;
};

}  // namespace gpurr::inline recorder
