// Gathers what the HTML page shows.
#pragma once

#include "analysis/compare/traces.h"
#include "analysis/sweep/curves.h"
#include "api/context.h"

namespace gpurr::api {

struct ReportRequest {
  std::vector<std::string> traces;  // the last is compared with the first
  RunChoice runs;
  Criteria criteria;
};

struct Overview {
  std::shared_ptr<const std::vector<Trace>> traces;  // that the other members point into
  std::vector<Measured> runs;                        // one or two
  Comparison comparison;                             // of the first run with the last
  std::vector<Curve> curves;
  bool isOfSweep = false;  // then the runs are two points of the first curve, and there is nothing to pass or fail
};

Overview report(const ReportRequest& request, const Context& context = {});

}  // namespace gpurr::api
