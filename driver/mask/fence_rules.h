// Picks the mask that a fence gives a launch.
#pragma once

#include <map>

#include "gpu/fence.h"

namespace gpurr {

class FenceRules {
 public:
  struct Launch {
    const char* kernel = nullptr;        // its symbol
    const std::string* range = nullptr;  // the glob that the innermost open range matched
    std::optional<size_t> stream;
  };

  explicit FenceRules(Fence fence) : fence_(std::move(fence)), isUsed_(fence_.rules.size()) {}

  const Fence& fence() const { return fence_; }
  const TpcMask& maskFor(const Launch& launch);
  // Such as "NVTX range 'decode'".
  std::vector<std::string> unusedRules() const;

 private:
  std::optional<size_t> ruleForKernel(const char* symbol);
  template <class Matches>
  std::optional<size_t> lastRule(Fence::Rule::Kind kind, const Matches& matches) const;

  Fence fence_;
  std::vector<bool> isUsed_;
  std::map<std::string, std::optional<size_t>, std::less<>> ruleOfKernel_;
};

}  // namespace gpurr
