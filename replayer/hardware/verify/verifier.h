// Compares what replays computed with what the recorded program did.
#pragma once

#include <set>

#include "replayer/hardware/verify/outside_writes.h"
#include "replayer/hardware/verify/peers_memory.h"
#include "replayer/hardware/verify/samples.h"
#include "replayer/plan/plan.h"

namespace gpurr::inline replayer {

class Verifier : Immovable {
 public:
  explicit Verifier(const Plan& plan);

  // Shows it one more pass. The observer refers to this object.
  Observer observer();
  size_t passes() const { return passes_; }
  // How many passes it would like to have seen before it concludes. A result that never repeats needs several, and
  // one that seems to lie outside their spread gets more.
  size_t passesWanted();

  bool differs() const;
  bool isExact() const;

  // For new code. What the old code gets exactly has no excuse for varying; what it does not cannot be checked.
  // Results in `close` are within a tolerance.
  void judgeBeside(const Verifier& ofOldCode, const std::set<OperationId>& close);

  // Adds notes that name what differs, and what could not be checked.
  Verification conclude(Notes& notes);

 private:
  // From the best to the worst.
  enum class Outcome : uint8_t {
    identical,
    close,
    withinSpread,
    borderline,
    rounded,
    tooWide,
    clock,
    onlyHashed,
    tooLarge,
    overwritten,
    raced,
    variesInOldCode,
    outsideSpread,
    different,
  };

  struct Observed {
    Samples samples;
    Content raw;             // before anyone else's bytes were filled in
    bool isInDoubt = false;  // those bytes may be from work that the trace lacks
    std::optional<Outcome> outcome;
    std::optional<Outcome> judgedBesideOldCode;
  };

  void observe(const CheckedResult& result);
  void add(const CheckedResult& result, Samples& samples);
  bool isLeftToPeers(const CheckedResult& result);
  Outcome outcomeOf(OperationId operation, Observed& observed) const;
  Outcome judge(const Samples& samples) const;
  bool wasRacedByAnotherProcess();
  static void count(Outcome outcome, Verification::Counts& counts);
  std::optional<AllocationId> allocationOf(OperationId operation) const;
  Diagnostic noteOn(OperationId operation, Outcome outcome) const;
  std::optional<Diagnostic> whatNoResultShows(const Verification& verification) const;
  bool showsWork(OperationId operation) const;

  const Trace& trace_;
  const OutsideWrites outside_;
  const PeersMemory peers_;
  std::set<AllocationId> leftToPeers_;
  const bool leavesOutLaunches_;
  size_t passes_ = 0;
  bool anyVaries_ = false;
  SamplePieces pieces_;
  std::map<OperationId, Observed> observed_;
};

}  // namespace gpurr::inline replayer
