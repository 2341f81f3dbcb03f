// Keeps a window's latest snapshots, each with the messages that followed it, and writes a trace only on demand.

#include <thread>

#include "recorder/collector/windows/window_collector.h"
#include "support/units.h"

namespace gpurr::inline recorder {
namespace {

struct Stretch {
  ProcessState process;              // before the snapshot
  std::vector<SpoolBlock> snapshot;  // only a trace that starts here needs these
  std::vector<SpoolBlock> work;
  uint64_t packedBytes = 0;
  std::optional<Nanoseconds> firstLaunch;
};

class FlightRecorder : public WindowCollector {
 public:
  FlightRecorder(WindowSetting setting, const ProcessState& process)
      : setting_(std::move(setting)),
        process_(process),
        work_(setting_.session.staging(), setting_.pieces, setting_.channel,
              [this](SpoolBlock block) { keep(std::move(block), stretches_.back(), &Stretch::work); }) {
    stretches_.push_back({process});  // the first snapshot is among its work
  }

  std::optional<FutureTrace> add(Scope scope, const message::Any& any) override {
    if (const auto* wanted = std::get_if<message::HistoryWanted>(&any)) return writeAndGoOn(wanted->lacking);
    if (const auto* closed = std::get_if<message::WindowClosed>(&any)) lacksWork_ = closed->lacksWork;
    if (const auto* lost = std::get_if<message::Lost>(&any); lost != nullptr && scope == Scope::window)
      lastLoss_ = lost->what;
    if (const auto* stall = std::get_if<message::Saved>(&any)) prepareForNext(*stall);
    if (const auto* launch = std::get_if<message::Launched>(&any)) noteLaunch(launch->issue.time);
    if (const auto* graph = std::get_if<message::GraphBegan>(&any)) noteLaunch(graph->issue.time);
    if (std::holds_alternative<message::SnapshotBegan>(any)) {
      beginSnapshot();
    } else if (const auto* ended = std::get_if<message::SnapshotEnded>(&any)) {
      endSnapshot(ended->isWhole);
    } else {
      // Facts about the process that come in the middle of a snapshot are needed by every trace.
      const bool isWork = !isInSnapshot_ || scope == Scope::process;
      if (snapshot_) orForget([&] { snapshot_->add(scope, any); });
      if (isWork) orForget([&] { stretches_.empty() ? work_.skip(any) : work_.add(scope, any); });
    }
    return std::nullopt;
  }

  void flush() override {
    if (!stretches_.empty()) orForget([&] { work_.flush(); });
  }

  std::optional<FutureTrace> end(const std::string& whyEarly) override {
    if (!lacksWork_) return write({whyEarly, /*breaksReplay=*/false});
    setting_.session.noteSomethingMissing();
    setting_.session.tellOfProblem("the flight recorder starts afresh at its next snapshot, since " + lastLoss_);
    return std::nullopt;
  }

 private:
  static void keep(SpoolBlock block, Stretch& stretch, std::vector<SpoolBlock> Stretch::* part) {
    if ((stretch.packedBytes += block.packedBytes()) > Spool::kMostPackedBytes)
      throw unavailable("over {} of work and copies followed one snapshot", formatSize(Spool::kMostPackedBytes));
    (stretch.*part).push_back(std::move(block));
  }

  void beginSnapshot() {
    isInSnapshot_ = true;
    next_ = {process_};
    snapshot_.emplace(setting_.session.staging(), setting_.pieces, setting_.channel,
                      [this](SpoolBlock block) { keep(std::move(block), next_, &Stretch::snapshot); });
  }

  void endSnapshot(bool isWhole) {
    isInSnapshot_ = false;
    flush();
    if (snapshot_ && isWhole) orForget([&] { snapshot_->flush(); });
    if (snapshot_ && isWhole) stretches_.push_back(std::move(next_));
    snapshot_.reset();
    next_ = {};
    // Snapshots are at least the window's length apart, so the last two always cover it.
    if (stretches_.size() > 2) stretches_.pop_front();
  }

  // It goes by launches and not by the clock, so that a program that hangs keeps what led up to that.
  void noteLaunch(Nanoseconds time) {
    if (stretches_.size() < 2) return;
    std::optional<Nanoseconds>& first = stretches_.back().firstLaunch;
    if (!first) first = time;
    const bool lastSuffices = time - *first >= Nanoseconds(setting_.channel.settings().window.length);
    if (lastSuffices) stretches_.pop_front();
  }

  // The next snapshot will copy about as much in its pause, which takes twice as long into fresh pages.
  void prepareForNext(const message::Saved& stall) {
    if (stall.when != message::Saved::When::snapshot) return;
    preparing_ = std::jthread([&staging = setting_.session.staging(),
                               bytes = stall.bytes](const std::stop_token& stop) { staging.prepareRoom(bytes, stop); });
  }

  void orForget(const auto& action) {
    try {
      action();
    } catch (const std::exception& error) {
      stretches_.clear();
      snapshot_.reset();
      setting_.session.tellOfProblem(
          format("the flight recorder starts afresh at its next snapshot, since {}", error.what()));
    }
  }

  std::optional<FutureTrace> writeAndGoOn(std::string_view lacking) {
    if (lacking.empty()) return write({});
    return write({format("the window's results were given up: {}", lacking), /*breaksReplay=*/false});
  }

  std::optional<FutureTrace> write(OpenTrace::Cut cut) {
    flush();
    if (stretches_.empty()) {
      setting_.session.noteSomethingMissing();
      setting_.session.tellOfProblem("the flight recorder has no snapshot for a trace to start from");
      return std::nullopt;
    }
    BackgroundTrace trace(setting_, stretches_.front().process, work_.awaited());
    for (const SpoolBlock& block : stretches_.front().snapshot) trace.add(block);
    for (const Stretch& stretch : stretches_) {
      for (const SpoolBlock& block : stretch.work) trace.add(block);
    }
    return trace.end(std::move(cut));
  }

  WindowSetting setting_;
  const ProcessState& process_;
  std::deque<Stretch> stretches_;  // none from a failure until the next snapshot
  Spool work_;
  bool isInSnapshot_ = false;
  Stretch next_;
  std::optional<Spool> snapshot_;
  bool lacksWork_ = false;
  std::string lastLoss_;
  std::jthread preparing_;
};

}  // namespace

std::unique_ptr<WindowCollector> collectLastSeconds(const WindowSetting& setting, const ProcessState& process) {
  return std::make_unique<FlightRecorder>(setting, process);
}

}  // namespace gpurr::inline recorder
