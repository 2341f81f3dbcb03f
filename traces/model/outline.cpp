#include "traces/model/outline.h"

namespace gpurr::inline traces {

void Outliner::strip(Operation& operation, SharedQmds& shared) {
  const std::optional<QmdFields> qmd = operation.decodedQmd();
  operation.qmds = std::vector<Bytes>();
  if (auto* launch = std::get_if<Launch>(&operation.action)) {
    argumentBytes_ += launch->arguments.size();
    if (argumentBytes_ > kMostArgumentBytes) launch->arguments = Bytes();
  }

  uint32_t index = SharedQmds::kNone;
  if (qmd) {
    const auto [entry, isNew] = indices_[qmd->mask].try_emplace(qmd->shape, shared.distinct.size());
    if (isNew) shared.distinct.push_back({.shape = qmd->shape, .mask = qmd->mask});
    index = entry->second;
  }
  shared.ofOperation.push_back(index);
}

}  // namespace gpurr::inline traces
