// Which piece of work in one trace stands for which in another.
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

// A kernel that only one side has is taken for one that only the other has if they stand in the same place, or if
// they are the only such instances of one template or overloaded name.
Alignment align(const Measured& before, const Measured& after);

// For names that only one side has: pairs of positions, where a base name is there once on each.
std::vector<std::pair<size_t, size_t>> pairByBaseName(const std::vector<std::string>& removed,
                                                      const std::vector<std::string>& added);

}  // namespace gpurr::inline analysis
