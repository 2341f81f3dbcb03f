#include "replayer/hardware/qmd_editor.h"

#include "gpu/fit.h"

namespace gpurr {

QmdEditor::QmdEditor(const Driver& driver, const Device& device, bool subscribe) : device_(device) {
  if (subscribe) subscription_.emplace(driver, [this](std::byte* qmd) { onQmd(qmd); });
}

QmdEditor::Outcome QmdEditor::whileIssuing(const Partition* partition, DeviceAddress stamp,
                                           const std::function<void()>& issue) {
  partition_ = partition;
  stamp_ = stamp;
  outcome_ = {};
  isEditing_ = true;
  issue();
  isEditing_ = false;
  return std::move(outcome_);
}

// Where a call has several QMDs they all get the one stamp, which is read only after the last has written it.
void QmdEditor::onQmd(std::byte* qmd) {
  const QmdLayout* layout = isEditing_ ? QmdLayout::ofLive(qmd) : nullptr;
  if (layout == nullptr) return;
  const MutableBytes bytes{qmd, layout->bytes()};
  outcome_.qmd.assign(bytes.begin(), bytes.end());
  outcome_.isStamped = layout->requestStamp(bytes, stamp_);
  if (partition_ != nullptr && !partition_->isWhole()) confine(*layout, bytes);
}

// The plan judged by the trace. This judges by what the GPU is about to be given, with the driver's own mask.
void QmdEditor::confine(const QmdLayout& layout, MutableBytes qmd) {
  const QmdFields fields = layout.decode(qmd);
  if (fields.mask || fields.shape.clusterSize() > 1 || fields.shape.cooperative) {
    const Partition effective =
        Partition::leftBy(partition_->mask() | fields.mask.value_or(TpcMask()), device_.topology);
    if (const auto obstacle = findObstacle(fields.shape, effective, device_.profile)) {
      outcome_.refusal = explain(*obstacle, effective);
      return;
    }
  }
  layout.disableTpcs(qmd, partition_->mask());
}

}  // namespace gpurr
