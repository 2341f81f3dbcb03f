// The driver places module globals, so a replay has them at other addresses than the recording did.
#pragma once

#include <map>
#include <optional>

#include "gpu/ids.h"

namespace gpurr::inline replayer {

class Relocation {
 public:
  void add(const AddressRange& from, DeviceAddress to);

  // Nothing unless the range lies within something that moved.
  std::optional<DeviceAddress> moved(const AddressRange& range) const;
  // Rewrites the aligned words that point into something that moved, and says whether there were any.
  bool patch(MutableBytes bytes) const;

 private:
  struct Move {
    AddressRange from;
    DeviceAddress to{};
  };

  std::map<DeviceAddress, Move> moves_;
};

}  // namespace gpurr::inline replayer
