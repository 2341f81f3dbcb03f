// Catches the QMDs that the driver uploads on this thread while the trap lives. The innermost trap gets them.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "recorder/channel/messages.h"

namespace gpurr::inline recorder {

class QmdTrap : Immovable {
 public:
  // With the address of a context's timestamps, QMDs are kept, and timestamped unless it is null. Without, they are let
  // go: those of graphs, where an edit would outlive the window, and those of the driver's own work, such as
  // initialising a module.
  explicit QmdTrap(std::optional<DeviceAddress> timestamps = std::nullopt)
      : timestamps_(timestamps), outer_(std::exchange(innermost_, this)) {}
  ~QmdTrap() { innermost_ = outer_; }

  // Null outside every hook.
  static QmdTrap* innermost() { return innermost_; }

  std::optional<DeviceAddress> timestamps() const { return timestamps_; }
  std::span<const message::Qmd> caught() const {
    if (many_.empty()) [[likely]]
      return {&one_, hasOne_ ? 1U : 0U};
    return many_;
  }
  // Nearly every call has one QMD or none, and so needs no heap.
  message::Qmd& add() {
    if (!std::exchange(hasOne_, true)) [[likely]]
      return one_;
    return addAnother();
  }

 private:
  [[gnu::noinline]] message::Qmd& addAnother() {
    if (many_.empty()) many_.push_back(one_);
    return many_.emplace_back();
  }

  // The library is loaded at start-up, so it can have the fastest kind of thread-local storage.
  [[gnu::tls_model("initial-exec")]] static inline thread_local QmdTrap* innermost_ = nullptr;

  std::optional<DeviceAddress> timestamps_;
  QmdTrap* outer_;
  bool hasOne_ = false;
  std::vector<message::Qmd> many_;
  message::Qmd one_;
};

}  // namespace gpurr::inline recorder
