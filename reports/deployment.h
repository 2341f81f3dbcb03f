// The chosen split of a search, in the forms that put it to use.
#pragma once

#include "api/sweep.h"

namespace gpurr::reports {

struct Deployment {
  // One if both members are NVTX ranges, and else one for each member's program.
  std::vector<std::string> runCommands;
  std::vector<std::string> maskCalls;  // lines of C
  // Of the best split that green contexts can make, if one meets the targets.
  std::optional<std::array<uint32_t, 2>> greenContextSms;
  bool hasGraphs = false;
};

// The search must have a best split.
Deployment deploymentOf(const api::FoundSplit& found, Spelling spelling);

}  // namespace gpurr::reports
