// Finds a kernel again in a build that gives it another name.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpurr::inline analysis {

enum class Kinship : uint8_t {
  // The names differ only in unnamed namespaces, and in namespaces that hold a version or a list of architectures.
  sameSource,
  // They also differ in numbers, as retuned template arguments and generated names do.
  sameButForNumbers,
  // They are instances of one template, or overloads of one name.
  sameFamily,
};

// Pairs names that only the base has with names that only the new build has, by position. Where several are
// related, the most similar ones are paired first.
std::vector<std::pair<size_t, size_t>> pairNames(const std::vector<std::string>& removed,
                                                 const std::vector<std::string>& added, Kinship kinship);

}  // namespace gpurr::inline analysis
