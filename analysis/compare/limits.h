// What a comparison tolerates, as a whole and for kernels by pattern.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "analysis/code/footprint.h"
#include "support/basics.h"

namespace gpurr::inline analysis {

struct Bounds {
  std::optional<double> threshold;
  std::optional<Nanoseconds> minChange;  // for each launch
  std::optional<Nanoseconds> maxTime;
  std::optional<Nanoseconds> maxP99;
  std::optional<bool> ignore;
  Footprint resources;

  bool limitsTime() const { return threshold || minChange || maxTime || maxP99; }
  // Takes what `other` sets.
  void overrideWith(const Bounds& other);
};

struct Limits {
  struct Rule {
    std::string pattern;
    Bounds bounds;
  };

  std::string file;
  Bounds total;
  std::vector<Rule> kernels;  // a later rule overrides an earlier one, key by key

  bool limitTime() const {
    return total.limitsTime() || std::ranges::any_of(kernels, &Bounds::limitsTime, &Rule::bounds);
  }
};

// From TOML. Throws with the line of what it does not understand.
Limits readLimits(const std::string& path);

// Hands out the bounds of kernels, and remembers which rules were of use.
class LimitFinder {
 public:
  explicit LimitFinder(const Limits& limits) : limits_(limits), isUsed_(limits.kernels.size()) {}

  // `formerName` may be empty.
  Bounds boundsOf(const std::string& name, const std::string& formerName);
  // Throws if a pattern matched no kernel. A typing error in it would otherwise let everything pass.
  void requireEveryRuleUsed() const;

 private:
  const Limits& limits_;
  std::vector<bool> isUsed_;
};

// One line for each resource that is over its bound. With `mayGrow` false, one without a bound must not have grown.
std::vector<std::string> breachesOf(const Footprint& before, const Footprint& after, const Bounds& bounds,
                                    bool mayGrow);

}  // namespace gpurr::inline analysis
