#include "replayer/hardware/load/relocation.h"

namespace gpurr::inline replayer {

void Relocation::add(const AddressRange& from, DeviceAddress to) { moves_[from.start] = {from, to}; }

std::optional<DeviceAddress> Relocation::moved(const AddressRange& range) const {
  const auto after = moves_.upper_bound(range.start);
  if (after == moves_.begin()) return std::nullopt;
  const Move& move = std::prev(after)->second;
  return move.from.contains(range) ? std::optional(move.to + (range.start - move.from.start)) : std::nullopt;
}

bool Relocation::patch(MutableBytes bytes) const {
  if (moves_.empty()) return false;
  // This scans gigabytes, of which one comparison dismisses nearly every word.
  const DeviceAddress lowest = moves_.begin()->first;
  const uint64_t span = moves_.rbegin()->second.from.end() - lowest;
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
