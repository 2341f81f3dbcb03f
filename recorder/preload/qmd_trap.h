// Catches the QMDs that the driver uploads on this thread while the trap lives. The innermost trap gets them.
#pragma once

#include <utility>
#include <vector>

#include "recorder/channel/messages.h"

namespace gpurr {

class QmdTrap : Immovable {
 public:
  // The driver launches kernels for its own ends too, such as initialising a module; those are let go.
  enum class Mode : uint8_t { keep, letGo };

  explicit QmdTrap(Mode mode) : mode_(mode), outer_(std::exchange(innermost_, this)) {}
  ~QmdTrap() { innermost_ = outer_; }

  // Null outside every hook.
  static QmdTrap* innermost() { return innermost_; }

  bool keeps() const { return mode_ == Mode::keep; }
  std::vector<message::Qmd>& caught() { return caught_; }

 private:
  static inline thread_local QmdTrap* innermost_ = nullptr;

  Mode mode_;
  QmdTrap* outer_;
  std::vector<message::Qmd> caught_;
};

}  // namespace gpurr
