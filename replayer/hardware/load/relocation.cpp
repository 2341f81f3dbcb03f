#include "replayer/hardware/load/relocation.h"

namespace gpurr::inline replayer {

void Relocation::add(Moves& layer, const Move& move) {
  if (span_.size == 0) span_ = move.from;
  const DeviceAddress lowest = std::min(span_.start, move.from.start);
  span_ = {lowest, std::max(span_.end(), move.from.end()) - lowest};
  layer[move.from.start] = move;
}

std::optional<DeviceAddress> Relocation::moved(const AddressRange& range) const {
  for (const Moves* layer : {&moves_, &beneath_}) {
    const auto after = layer->upper_bound(range.start);
    if (after == layer->begin()) continue;
    const Move& move = std::prev(after)->second;
    if (move.from.contains(range)) return move.to + (range.start - move.from.start);
  }
  return std::nullopt;
}

bool Relocation::patch(MutableBytes bytes) const {
  // This scans gigabytes, of which one comparison dismisses nearly every word.
  const auto [lowest, span] = span_;
  if (span == 0) return false;
  bool patched = false;
  for (size_t at = 0; at + sizeof(DeviceAddress) <= bytes.size(); at += sizeof(DeviceAddress)) {
    const auto word = loadUnaligned<DeviceAddress>(&bytes[at]);
    if (word - lowest >= span) continue;
    if (const auto now = moved({word, 1})) {
      std::memcpy(&bytes[at], &*now, sizeof *now);
      patched = true;
    }
  }
  return patched;
}

}  // namespace gpurr::inline replayer
