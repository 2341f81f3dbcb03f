#include "replayer/hardware/issue/qmd_editor.h"

#include "gpu/fit.h"

namespace gpurr::inline replayer {
namespace {

// The plan judged by the trace. This judges by what the GPU is about to be given, with the driver's own mask.
std::optional<std::string> whyNotMasked(const QmdFields& fields, const Partition& partition, const Device& device) {
  if (!fields.mayNotFit()) return std::nullopt;
  const Partition effective = Partition::leftBy(partition.mask() | fields.mask.value_or(TpcMask()), device.topology);
  const std::optional<Obstacle> obstacle = findObstacle(fields.shape, effective, device.profile);
  return obstacle ? std::optional(explain(*obstacle, effective)) : std::nullopt;
}

}  // namespace

void editQmd(std::byte* qmd, const QmdEdits& edits, const Device& device, QmdOutcome& outcome) {
  const QmdLayout* layout = QmdLayout::ofLive(qmd);
  if (layout == nullptr) return;
  const MutableBytes bytes{qmd, layout->bytes()};
  outcome.qmd.assign(bytes.begin(), bytes.end());
  outcome.isTimestamped = edits.timestamp && layout->requestTimestamp(bytes, *edits.timestamp);
  if (edits.leastRegisters > 0) layout->raiseRegisters(bytes, edits.leastRegisters);
  if (edits.detour && layout->decode(bytes).programAddress == edits.detour->kernel)
    layout->redirect(bytes, edits.detour->stub);

  if (edits.partition == nullptr || edits.partition->isWhole()) return;
  if (auto refusal = whyNotMasked(layout->decode(bytes), *edits.partition, device)) {
    outcome.refusal = std::move(refusal);
  } else {
    layout->disableTpcs(bytes, edits.partition->mask());
  }
}

}  // namespace gpurr::inline replayer
