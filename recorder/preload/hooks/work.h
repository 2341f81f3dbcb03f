// A call that gives the GPU work, from before it is forwarded until it is recorded.
#pragma once

#include "recorder/preload/hooks/call.h"
#include "recorder/preload/qmd/qmd_trap.h"
#include "recorder/preload/window/recorder.h"

namespace gpurr::inline recorder {

class Work : Immovable {
 public:
  Work(Recorder& recorder, Call& call, CUstream stream)
      : process_(recorder.process()),
        call_(call),
        stream_(stream),
        hold_(recorder),
        window_(recorder.windowForWork(hold_, stream, &context_)) {}
  // Even after an error, the call must be forwarded while windows cannot open or close.
  ~Work() {
    call_.forward();
    if (window_ != nullptr && window_->unseenStores().awaitsWork()) [[unlikely]]
      window_->unseenStores().afterWork(stream_);
  }

  // Null if the work is not to be recorded.
  Window* window() const { return window_; }
  CUstream stream() const { return stream_; }
  // If there is a window: the stream's own context, which may be a green one.
  CUcontext context() const { return context_; }
  Serial streamSerial() const { return process_.streams.serialOf(stream_); }

  // Forwards the call, keeping its QMDs. True if it is to be recorded; the driver has then accepted its pointers.
  bool submit() {
    const Timestamper* timestamper = window_ != nullptr ? window_->timestamper() : nullptr;
    if (timestamper != nullptr) [[likely]]
      trap_.emplace(timestamper->timestamps());
    return call_.succeeds() && window_ != nullptr;
  }
  std::span<const message::Qmd> qmds() const { return trap_ ? trap_->caught() : std::span<const message::Qmd>(); }

 private:
  Process& process_;
  Call& call_;
  CUstream stream_;
  CUcontext context_ = nullptr;
  Recorder::Hold hold_;
  Window* window_;
  std::optional<QmdTrap> trap_;
};

}  // namespace gpurr::inline recorder
