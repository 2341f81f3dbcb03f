// Says what changed between two runs or two binaries, and whether that passes.
#pragma once

#include "analysis/compare/traces.h"
#include "api/context.h"
#include "fatbin/architecture.h"

namespace gpurr::api {

struct CompareRequest {
  std::string before;
  std::string after;  // if empty, two runs of `before` are compared
  RunChoice runs;
  Criteria criteria;
  std::vector<fatbin::Architecture> gpus;  // if any, both files are binaries, and their code for each is compared
};

struct Compared {
  Comparison comparison;
  // The outlines of the traces that were read. Freeing long ones is slow, so the caller chooses when that happens.
  std::vector<Trace> traces;
};

Compared compare(const CompareRequest& request, const Context& context = {});

}  // namespace gpurr::api
