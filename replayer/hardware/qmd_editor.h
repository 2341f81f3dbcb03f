// Writes masks and stamp requests into the QMDs of replayed work, as the last guard against a mask that would hang.
#pragma once

#include "driver/qmd_subscription.h"
#include "gpu/partition.h"

namespace gpurr {

class QmdEditor {
 public:
  // Without `subscribe`, every call goes unedited.
  QmdEditor(const Driver& driver, const Device& device, bool subscribe);

  struct Outcome {
    Bytes qmd;  // the last, as the driver made it; empty if there was none
    bool isStamped = false;
    std::optional<std::string> refusal;  // why the work was left unmasked
  };
  // Edits the QMDs that `issue` causes. The partition may be null.
  Outcome whileIssuing(const Partition* partition, DeviceAddress stamp, const std::function<void()>& issue);

 private:
  void onQmd(std::byte* qmd);
  void confine(const QmdLayout& layout, MutableBytes qmd);

  const Device& device_;
  bool isEditing_ = false;
  const Partition* partition_ = nullptr;
  DeviceAddress stamp_{};
  Outcome outcome_;
  std::optional<QmdSubscription> subscription_;
};

}  // namespace gpurr
