// A third backend, which nothing else in gpurr knows of.
#include "api/sweep.h"
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

// Each SM runs one block in a millisecond, and one launch runs at a time.
class AbacusJob : public LoadedJob {
 public:
  using LoadedJob::LoadedJob;
  const Device& device() override { return job().members.front().trace->device; }

  Result run(const Setting& setting) override {
    const Plan plan = plansFor(setting).front();
    Repetition times;
    for (const Step& step : plan.steps) {
      const uint64_t blocks = plan.trace[step.operation].as<Launch>()->grid.volume();
      const auto waves = static_cast<int64_t>(divideUp(blocks, plan[step.partition].smCount()));
      times.set(step.operation, {times.total(), times.total() + waves * 1ms});
    }
    Run run{plan.run, {times}};
    run.info.origin = RunOrigin::simulator;
    return {{{run}}};
  }
};

struct Abacus : Backend {
  std::unique_ptr<LoadedJob> load(const Job& job) const override {
    ++loads;
    return std::make_unique<AbacusJob>(job);
  }
  mutable int loads = 0;
};

}  // namespace

TEST_CASE("a backend of the caller's own is loaded once, and swept") {
  const Sandbox box;
  Sketch sketch;
  sketch.launch({.blocks = 100});
  sketch.save(box.path("t.gpurr"));

  const Abacus abacus;
  const api::Swept swept =
      api::sweep({.trace = box.path("t.gpurr"), .options = {.target = parseTarget("2x")}, .backend = {.own = &abacus}});
  CHECK(abacus.loads == 1);
  CHECK(swept.sweep.points.back().time == 1ms);
  CHECK(swept.sweep.points.at(swept.sweep.smallest.value()).sms == 50);
}

}  // namespace gpurr::test
