// Holds back the signals that are sent to `gpurr record`, so that they can be passed on to the program.
#pragma once

#include "recorder/collector/recording.h"
#include "support/file.h"

namespace gpurr::cli {

class RelayedSignals : Immovable {
 public:
  RelayedSignals();
  ~RelayedSignals();

  SignalRelay relay() const { return {descriptor_.descriptor(), originalMask_}; }

 private:
  sigset_t blocked_{};
  sigset_t originalMask_{};
  File descriptor_;
};

}  // namespace gpurr::cli
