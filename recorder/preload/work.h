// Forwards a call that gives the GPU work, and keeps what is needed to record it.
#pragma once

#include "recorder/preload/call.h"
#include "recorder/preload/qmd_trap.h"
#include "recorder/preload/recorder.h"

namespace gpurr {

class Work {
 public:
  // A launch reaches the GPU as its call returns, but a copy may be over by then.
  enum class IssuedOn : uint8_t { entry, exit };

  Work(Recorder& recorder, Call& call, CUstream stream, IssuedOn issuedOn = IssuedOn::exit)
      : hold_(recorder.holdForWork(stream)) {
    if (issuedOn == IssuedOn::entry) issue_ = issuedNow();
    QmdTrap trap(hold_.window != nullptr ? QmdTrap::Mode::keep : QmdTrap::Mode::letGo);
    isRecorded_ = call.succeeds() && hold_.window != nullptr;
    if (!isRecorded_) return;
    if (issuedOn == IssuedOn::exit) issue_ = issuedNow();
    issue_.stream = recorder.streams().serialOf(stream);
    qmds_ = std::move(trap.caught());
  }

  // If so, the driver has accepted the call's pointers, and they can be read.
  bool isRecorded() const { return isRecorded_; }
  CUcontext context() const { return hold_.window->context(); }
  const message::Issue& issue() const { return issue_; }
  std::span<const message::Qmd> qmds() const { return qmds_; }

 private:
  Recorder::Hold hold_;
  bool isRecorded_ = false;
  message::Issue issue_;
  std::vector<message::Qmd> qmds_;
};

}  // namespace gpurr
