// Says in words what changed between two runs.
#pragma once

#include "analysis/compare/workload_judge.h"

namespace gpurr::inline analysis {

// `result` is as judgeWorkload() left it.
std::vector<Comparison::Cause> causesOf(const Structure& before, const Structure& after, const Alignment& alignment,
                                        const WorkloadFindings& findings, const Comparison& result);

// For binaries, whose rows are all that is known of them.
std::vector<Comparison::Cause> causesOf(const std::vector<Comparison::Row>& kernels);

}  // namespace gpurr::inline analysis
