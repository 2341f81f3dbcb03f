#include "replayer/hardware/load/green_partitions.h"

#include <algorithm>

#include "support/diagnostics.h"

namespace gpurr::inline replayer {
namespace {

bool overlap(const std::vector<SmId>& some, const std::vector<SmId>& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

}  // namespace

void GreenPartitions::beginSetting() {
  splitters_.push_back(std::make_unique<GreenContexts>(context_));
  grantedFor_.clear();
}

std::vector<SmId> GreenPartitions::grant(const Partition& asked, Notes& notes) {
  if (const auto known = grantedFor_.find(asked.sms()); known != grantedFor_.end()) return known->second;
  const auto keep = [&](CUgreenCtx green) { return contextOf_.try_emplace(probe_(green), green).first->first; };

  const bool isApart =
      std::ranges::none_of(grantedFor_, [&](const auto& earlier) { return overlap(earlier.first, asked.sms()); });
  std::vector<SmId> granted;
  if (CUgreenCtx green = isApart ? splitters_.back()->fromWhatIsLeft(asked.smCount()) : nullptr) {
    granted = keep(green);
  } else {
    const auto [entry, isNew] = grantedOfWholeGpu_.try_emplace(asked.smCount());
    if (isNew) entry->second = keep(splitters_.back()->fromWholeGpu(asked.smCount()));
    granted = entry->second;
  }

  for (const auto& [earlier, itsSms] : grantedFor_) {
    if (!overlap(earlier, asked.sms()) && overlap(itsSms, granted))
      notes.push_back(diagnostics::greenContextsOverlap(asked.name(), formatSms(earlier)));
  }
  return grantedFor_[asked.sms()] = granted;
}

CUgreenCtx GreenPartitions::contextOf(const Partition& granted) const {
  const auto found = contextOf_.find(granted.sms());
  return found != contextOf_.end() ? found->second : nullptr;
}

}  // namespace gpurr::inline replayer
