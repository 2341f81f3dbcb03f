#include "recorder/collector/windows/window_collector.h"

#include <thread>

#include "support/units.h"

namespace gpurr::inline recorder {
namespace {

class DirectCollector : public WindowCollector {
 public:
  DirectCollector(const WindowSetting& setting, const message::WindowOpened& opened, const ProcessState& process)
      : trace_(setting, opened, process, OpenTrace::Feed::live) {}

  std::optional<FutureTrace> add(Scope scope, const message::Any& any) override {
    trace_.add(scope, any);
    return std::nullopt;
  }
  void flush() override { trace_.flush(); }
  std::optional<FutureTrace> end(const std::string& whyEarly) override {
    std::promise<std::optional<WrittenTrace>> written;
    written.set_value(trace_.finish({whyEarly}));
    return written.get_future().share();
  }
  void keepPrefix() override { trace_.keepPrefix(); }

 private:
  OpenTrace trace_;
};

class BackgroundCollector : public WindowCollector {
 public:
  BackgroundCollector(const WindowSetting& setting, const ProcessState& process)
      : mayHoldProgramUp_(setting.session.request().settings.longestPause() == Nanoseconds::max()),
        trace_(setting, process),
        spool_(setting.session.staging(), setting.pieces, setting.channel,
               std::bind_front(&BackgroundCollector::passOn, this)) {}

  std::optional<FutureTrace> add(Scope scope, const message::Any& any) override {
    if (hasFailed_) spool_.skip(any);
    unlessFailed([&] { spool_.add(scope, any); });
    return std::nullopt;
  }
  void flush() override {
    unlessFailed([&] { spool_.flush(); });
  }
  std::optional<FutureTrace> end(const std::string& whyEarly) override {
    flush();
    return trace_.end({whyEarly});
  }

 private:
  void passOn(SpoolBlock block) {
    while (trace_.backlogBytes() > Spool::kMostPackedBytes) {
      if (!mayHoldProgramUp_)
        throw unavailable("the disk is {} behind the program", formatSize(Spool::kMostPackedBytes));
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    trace_.add(std::move(block));
  }

  void unlessFailed(const auto& action) {
    try {
      if (!hasFailed_) action();
    } catch (const std::exception& error) {
      hasFailed_ = true;
      trace_.end({format("the window was given up: {}", error.what())});
    }
  }

  bool mayHoldProgramUp_;
  bool hasFailed_ = false;
  BackgroundTrace trace_;
  Spool spool_;
};

}  // namespace

std::unique_ptr<WindowCollector> collectDirectly(const WindowSetting& setting, const message::WindowOpened& opened,
                                                 const ProcessState& process) {
  return std::make_unique<DirectCollector>(setting, opened, process);
}

std::unique_ptr<WindowCollector> collectInBackground(const WindowSetting& setting, const ProcessState& process) {
  return std::make_unique<BackgroundCollector>(setting, process);
}

}  // namespace gpurr::inline recorder
