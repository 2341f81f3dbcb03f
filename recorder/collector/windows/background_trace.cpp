#include "recorder/collector/windows/background_trace.h"

namespace gpurr::inline recorder {

class BackgroundTrace::Builder {
 public:
  Builder(WindowSetting setting, ProcessState process, std::set<message::Serial> neverTaken)
      : setting_(std::move(setting)), process_(std::move(process)), neverTaken_(std::move(neverTaken)) {}

  std::optional<WrittenTrace> build(Queue& queue) {
    try {
      while (const std::optional<SpoolBlock> block = queue.take()) {
        block->forEachMessage(std::bind_front(&Builder::add, this));
        if (trace_) trace_->flush();
      }
      return trace_ ? trace_->finish(*queue.cut) : std::nullopt;
    } catch (const std::exception& error) {
      trace_.reset();  // a service needs its disk more than half a trace
      setting_.session.noteSomethingMissing();
      setting_.session.tellOfProblem(format("a trace is lost, and the program goes on: {}", error.what()));
      while (queue.take()) continue;
      return std::nullopt;
    }
  }

 private:
  void add(Scope scope, const message::Any& any, std::span<const SharedPiece> named) {
    if (const auto* opened = std::get_if<message::WindowOpened>(&any); opened != nullptr && !trace_)
      trace_.emplace(setting_, *opened, process_, OpenTrace::Feed::spooled);
    if (trace_ && !trace_->isTooLarge() && isWanted(any)) trace_->add(scope, any, named);
    if (scope == Scope::process) process_.update(any);
  }

  // Work that waits behind an unfinished copy has not run, and could not be replayed without the copy's bytes.
  bool isWanted(const message::Any& any) {
    const auto* copied = std::get_if<message::Copied>(&any);
    if (copied != nullptr && neverTaken_.contains(copied->hostBytes) && !std::exchange(isCutShort_, true))
      trace_->add(Scope::window, message::Lost{message::Lost::Harm::measurement, "it ends before an unfinished copy"});
    return !isCutShort_ || !std::visit([](const auto& message) { return requires { message.issue; }; }, any);
  }

  WindowSetting setting_;
  ProcessState process_;
  std::set<message::Serial> neverTaken_;
  std::optional<OpenTrace> trace_;
  bool isCutShort_ = false;
};

BackgroundTrace::BackgroundTrace(const WindowSetting& setting, ProcessState process,
                                 std::set<message::Serial> neverTaken)
    : written_(std::async(std::launch::async, [setting, process = std::move(process),
                                               neverTaken = std::move(neverTaken), queue = queue_]() mutable {
        return Builder(setting, std::move(process), std::move(neverTaken)).build(*queue);
      })) {}

void BackgroundTrace::add(SpoolBlock block) {
  const std::scoped_lock lock(queue_->mutex);
  if (queue_->cut) return;
  queue_->bytes += block.packedBytes();
  queue_->blocks.push_back(std::move(block));
  queue_->changed.notify_one();
}

uint64_t BackgroundTrace::backlogBytes() const {
  const std::scoped_lock lock(queue_->mutex);
  return queue_->bytes;
}

FutureTrace BackgroundTrace::end(OpenTrace::Cut cut) {
  const std::scoped_lock lock(queue_->mutex);
  if (!queue_->cut) queue_->cut = std::move(cut);
  queue_->changed.notify_one();
  return written_;
}

std::optional<SpoolBlock> BackgroundTrace::Queue::take() {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return !blocks.empty() || cut; });
  if (blocks.empty()) return std::nullopt;
  SpoolBlock block = std::move(blocks.front());
  blocks.pop_front();
  bytes -= block.packedBytes();
  return block;
}

}  // namespace gpurr::inline recorder
