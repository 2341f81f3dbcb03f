// Several traces on one GPU at the same time.
#pragma once

#include "replayer/plan/plan.h"

namespace gpurr::inline replayer {

// A member of a job under one setting: all that its plan is made from.
struct Tenant {
  const Trace* trace = nullptr;
  PlanRequest request;
};

// Both are in the member's own partition. While `together` is measured, every other member runs in a loop.
struct MemberRuns {
  Run alone;
  Run together;

  // By the mean, since a short trace meets another part of a long one in each repetition.
  double slowdown() const;
};

// One trace, without data, that holds every tenant's work and one run: the typical repetition of each, together.
Trace mergeTenants(std::span<const Tenant> tenants, std::span<const MemberRuns> runs);

}  // namespace gpurr::inline replayer
