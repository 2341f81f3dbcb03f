// The driver places module globals, so a replay has them at other addresses than the recording did. So does a
// member whose memory is displaced.
#pragma once

#include <map>
#include <optional>

#include "gpu/ids.h"

namespace gpurr::inline replayer {

class Relocation {
 public:
  void add(const AddressRange& from, DeviceAddress to) { add(moves_, {from, to}); }
  // Holds only where none of those does.
  void addBeneath(const AddressRange& from, DeviceAddress to) { add(beneath_, {from, to}); }

  // Nothing unless the range lies within something that moved.
  std::optional<DeviceAddress> moved(const AddressRange& range) const;
  // Rewrites the aligned words that point into something that moved, and says whether there were any.
  bool patch(MutableBytes bytes) const;

 private:
  struct Move {
    AddressRange from;
    DeviceAddress to{};
  };

  using Moves = std::map<DeviceAddress, Move>;

  void add(Moves& layer, const Move& move);

  Moves moves_;
  Moves beneath_;
  AddressRange span_;  // of all that moved
};

}  // namespace gpurr::inline replayer
