// What one result was in each pass. Pieces that differ from the recording are kept, once each and within a bound.
#pragma once

#include <functional>

#include "replayer/spread.h"
#include "traces/model/trace.h"

namespace gpurr::inline replayer {

// What a pass shows at a check, or at a copy to the host.
struct CheckedResult {
  OperationId operation{};
  Content digest;
  std::function<Bytes(size_t piece)> read;
};

using Observer = std::function<void(const CheckedResult&)>;

const Content& expectedOf(const Trace& trace, OperationId operation);
Bytes readPiece(const Trace& trace, const Content& content, size_t piece);

// The host's memory that all the samples of a replay share.
class SamplePieces {
 public:
  static constexpr uint64_t kMostBytes = 8 * kGiB;

  // Returns false if there is no room for it.
  bool keep(Hash hash, const std::function<Bytes()>& read);
  ByteView operator[](Hash hash) const { return pieces_.at(hash); }

 private:
  std::map<Hash, Bytes> pieces_;
  uint64_t bytes_ = 0;
};

class Samples {
 public:
  Samples(const Trace& trace, OperationId operation) : trace_(trace), expected_(expectedOf(trace, operation)) {}

  void add(const CheckedResult& result, SamplePieces& pieces);

  const Content& latest() const { return latest_; }
  bool vary() const { return vary_; }
  bool equalRecording() const { return !vary_ && latest_ == expected_; }
  // Whether the trace has the recorded bytes, and not only their hashes, wherever a replay differs.
  bool hasRecordedBytes() const { return hasRecordedBytes_; }
  size_t kept() const { return kept_.size(); }

  Spread::Verdict judgeSpread(const SamplePieces& pieces) const;

 private:
  const Trace& trace_;
  const Content& expected_;
  Content latest_;
  bool vary_ = false;
  bool hasRecordedBytes_ = true;
  std::vector<std::map<size_t, Hash>> kept_;  // for each pass, the pieces that differ from the recording
};

}  // namespace gpurr::inline replayer
