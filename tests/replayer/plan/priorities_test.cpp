#include "replayer/plan/priorities.h"

#include "replayer/job.h"
#include "tests/support/catch.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

using Levels = std::vector<int32_t>;

// Each member has a usual and an urgent stream. Gives their priorities, member by member.
Levels fitted(const std::vector<Priority>& priorities, uint32_t levels, Notes& notes) {
  Sketch sketch;
  sketch.launch({.stream = 1});
  sketch.launch({.stream = 3});
  const Trace& trace = sketch.trace();
  const Job job{std::vector<Member>(priorities.size(), {&trace}), Protocol::sideBySide};
  const std::vector<Tenant> tenants = tenantsOf(job, {.priorities = priorities});
  std::vector<Plan> plans;
  for (const Tenant& tenant : tenants) plans.push_back(makePlan(trace, trace.device, tenant.request));
  fitPriorities(plans, tenants, levels);
  notes = plans.front().run.notes;
  Levels all;
  for (const Plan& plan : plans) all.insert(all.end(), {plan.priorities[1], plan.priorities[3]});
  return all;
}

}  // namespace

TEST_CASE("ranked traces keep the order of their own streams within a GPU's priorities") {
  Notes notes;
  CHECK(fitted({Priority::high, Priority::normal}, 6, notes) == Levels{-2, -3, 0, -1});
  CHECK(fitted({Priority::low, Priority::normal, Priority::high}, 6, notes) == Levels{0, -1, -2, -3, -4, -5});
  CHECK(notes.empty());
  CHECK(fitted({Priority::high, Priority::high}, 6, notes) == fitted({Priority::normal, Priority::normal}, 6, notes));
}

TEST_CASE("with too few priorities, streams of one trace share a level first, and a note says so") {
  Notes notes;
  CHECK(fitted({Priority::high, Priority::normal}, 2, notes) == Levels{-1, -1, 0, 0});
  CHECK_THAT(notes.at(0).text(), has("need 4 priority levels and this GPU has 2"));
}

}  // namespace gpurr::test
