// One context while it is being recorded, which makes one trace.
#pragma once

#include <set>

#include "recorder/preload/graphs/sent_graphs.h"
#include "recorder/preload/peers/exchange_keeper.h"
#include "recorder/preload/qmd/timestamper.h"
#include "recorder/preload/saving/savers.h"
#include "recorder/preload/window/stall.h"
#include "recorder/preload/window/stream_writes.h"
#include "recorder/preload/window/unseen_stores.h"

namespace gpurr::inline recorder {

class Window : Immovable {
 public:
  // Saves every allocation, so the GPU must be idle. The context must be current now and when the window is destroyed.
  Window(Process& process, Savers& savers, const Outbox& outbox, CUcontext context);

  // Waits for the GPU, then reads every allocation as a result.
  void close();
  // Goes on after close(), with what was allocated and freed in between.
  void resume();
  // For a flight recorder, with the GPU idle. The first lets a trace start here, and the second lets one end here.
  void renewSnapshot();
  void sendResults();
  // Puts what was copied in the background into the trace.
  void reportCopyingAhead() const;

  // These end the trace as incomplete and tell the user why, without waiting for anything. Any thread may call them.
  void giveUp(std::string_view why);
  // The work is all there, so the trace still replays.
  void endWithoutResults(std::string_view why);
  void endAtFault(CUresult fault);
  // The error that has ended the context, if one has.
  std::optional<CUresult> fault() const;
  bool isGivenUp() const { return isGivenUp_; }
  // A window that was given up keeps its context from getting another, until the time at which it was to close.
  void markOverdue() { isOverdue_ = true; }
  bool isOverdue() const { return isOverdue_; }

  // These give the window up and throw if the GPU does not get there in good time.
  void awaitGpu();
  void await(CUstream stream);

  // Measures how long the recorder holds the program up, so that a paced replay can leave that time out.
  class Pause : Immovable {
   public:
    explicit Pause(const Outbox& outbox) : outbox_(outbox), stall_(When::within, outbox.settings().longestPause()) {}
    void end() const {
      outbox_.send(message::Paused{stall_.length()});
      stall_.report(outbox_);
    }

   private:
    const Outbox& outbox_;
    Stall stall_;
  };

  const Outbox& outbox() const { return outbox_; }
  CUcontext context() const { return context_; }
  bool withData() const { return outbox_.settings().withData && !isGivenUp_; }
  // Null without QMDs.
  const Timestamper* timestamper() const { return timestamper_ ? &*timestamper_ : nullptr; }
  bool sees(const LiveAllocation& allocation) const;
  UnseenStores& unseenStores() { return unseenStores_; }

  // Shows `visit` each piece of the allocation as it is now.
  void read(const LiveAllocation& allocation, const PieceVisitor& visit);

  // Fresh memory holds whatever was there before, so it is cleared: bytes that the program never writes are then
  // the same in a replay. Memory that already means something is saved instead.
  enum class Contents : uint8_t { fresh, meaningful };
  // The GPU must be done with the memory, in both.
  void addAllocation(const LiveAllocation& allocation, Contents contents);
  void removeAllocation(const LiveAllocation& allocation);

  // Before a module's first launch, when its variables are still as they were at the window's start.
  void saveGlobalsOf(const KnownFunction& function);

  SentGraphs& sentGraphs() { return sentGraphs_; }
  StreamWrites& streamWrites() { return streamWrites_; }
  ExchangeKeeper& exchanges() { return exchanges_; }

 private:
  using Reuse = MemorySaver::Reuse;
  enum class Reading : uint8_t { first, again, result };

  void takeSnapshot(Reading reading);
  void announce(const std::vector<LiveAllocation>& snapshot, Nanoseconds time);
  void announce(const LiveAllocation& allocation, bool atWindowStart, Serial contents);
  void startTimestamping();
  void zero(AddressRange range);
  void findAndSaveGlobals(const KnownFunction& function);
  void check(std::span<const LiveAllocation> allocations, Reuse reuse);
  MemorySaver::Contents stage(std::span<const LiveAllocation> allocations, Reuse reuse);
  Serial sendContents(const LiveAllocation& allocation, Reading reading, const MemorySaver::Contents& staged = {});
  bool isFlightRecorder() const { return outbox_.settings().window.kind == WindowRule::Kind::last; }
  void end(Harm harm, const std::string& loss);
  std::vector<LiveAllocation> allocations() const;

  Process& process_;
  Savers& savers_;
  const Driver& driver_;
  const Outbox outbox_;
  CUcontext context_;
  CUdevice device_ = 0;
  Profile profile_;
  Owned<CUstream> stream_;
  std::optional<BuiltinKernels> kernels_;  // for a flight recorder, which sees a service make all its allocations
  std::shared_ptr<MemorySaver> saver_;     // null where memory is read plainly
  std::mutex bounceMutex_;
  Owned<MutableBytes> bounce_;
  std::optional<Timestamper> timestamper_;
  std::atomic<bool> isGivenUp_ = false;
  std::atomic<bool> isOverdue_ = false;
  std::vector<LiveAllocation> atClose_;
  UnseenStores unseenStores_{process_, *this};
  std::mutex globalsMutex_;
  std::set<Serial> modulesWithGlobalsSaved_;
  SentGraphs sentGraphs_;
  StreamWrites streamWrites_;
  ExchangeKeeper exchanges_{process_, outbox_, context_};
};

}  // namespace gpurr::inline recorder
