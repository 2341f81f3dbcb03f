// Memory at the recorded addresses. Pointers hide in structs, in memory and in descriptors, so they cannot be
// translated.
#pragma once

#include "driver/context.h"
#include "support/notes.h"
#include "traces/model/workload.h"

namespace gpurr::inline replayer {

class AddressSpace {
 public:
  // Make this right after the context, before anything else can take the addresses. Throws AddressTaken.
  AddressSpace(const Context& context, const std::vector<Allocation>& allocations, Notes& notes);

  bool contains(const AddressRange& range) const;

 private:
  void reserve(const AddressRange& range);
  void map(const AddressRange& range, CUmemLocation location);

  const Context& context_;
  std::vector<AddressRange> mapped_;
  std::vector<Owned<AddressRange>> reservations_;
  std::vector<Owned<AddressRange>> mappings_;
};

}  // namespace gpurr::inline replayer
