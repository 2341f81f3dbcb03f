// Pairs each piece of work in one trace with its counterpart in another.
#pragma once

#include "analysis/compare/measured.h"

namespace gpurr::inline analysis {

struct Alignment {
  // A kernel, or a kind of copy or fill, with its work on both sides.
  struct Group {
    std::string name;
    std::string formerName;  // set if the base has it under another name
    std::vector<std::pair<OperationId, OperationId>> pairs;
    std::vector<OperationId> removed;
    std::vector<OperationId> added;
    uint64_t moved = 0;  // of the pairs, those that are out of order

    std::vector<OperationId> before() const;
    std::vector<OperationId> after() const;
  };

  std::vector<Group> groups;
};

// Two kernels that each appear on one side only count as one renamed kernel if they are in the same place, or if
// their names are related: see name_pairing.h.
Alignment align(const Measured& before, const Measured& after);

}  // namespace gpurr::inline analysis
