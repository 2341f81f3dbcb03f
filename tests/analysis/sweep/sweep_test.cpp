#include "analysis/sweep/sweep.h"

#include "analysis/sweep/split_choice.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

// A made-up GPU: a launch can use as many SMs as it has blocks, and takes 1 ms for each block that an SM gets.
Run madeUpRun(const Plan& plan) {
  const Trace& trace = plan.trace;
  Run run{plan.run, {Repetition()}};
  Repetition& times = run.repetitions.front();
  for (const Step& step : plan.steps) {
    const uint64_t blocks = trace[step.operation].as<Launch>()->grid.volume();
    const Nanoseconds duration = Nanoseconds(1ms) * blocks / std::min<uint64_t>(blocks, plan[step.partition].smCount());
    if (step.isTimed) times.set(step.operation, {times.total(), times.total() + duration});
  }
  return run;
}

class MadeUpJob : public LoadedJob {
 public:
  using LoadedJob::LoadedJob;
  const Device& device() override { return h100(); }
  Result run(const Setting& setting) override {
    Result result;
    for (const Plan& plan : plansFor(setting)) result.byMember.push_back({madeUpRun(plan), madeUpRun(plan)});
    return result;
  }
};

Sweep swept(const Trace& trace, const Scope& scope, const SweepOptions& request) {
  MadeUpJob job({{{&trace, {scope.launches}}}});
  return sweep(job, scope, request);
}

Trace traceOf(const std::vector<KernelSketch>& kernels) {
  Sketch sketch;
  for (const KernelSketch& kernel : kernels) sketch.launch(kernel);
  return sketch.trace();
}

SplitSearch splitBetween(const Trace& first, const Trace& second, const SweepOptions& request) {
  MadeUpJob job({{{&first}, {&second}}, Protocol::sideBySide});
  return searchSplits(job, request);
}

}  // namespace

TEST_CASE("a sweep finds the knee, and the smallest partition to the TPC") {
  const Trace trace = traceOf({{.blocks = 48}});
  const auto smallestFor = [&](std::string_view target) {
    const Sweep result = swept(trace, scopeOfTrace(trace), {.layouts = {"packed"}, .target = parseTarget(target)});
    CHECK(result.points.at(result.knee.value()).partition == "48/packed");
    return result.smallest ? result.points[*result.smallest].partition : "none";
  };
  CHECK(smallestFor("1.1x") == "44/packed");
  CHECK(smallestFor("1.9ms") == "26/packed");
  CHECK(smallestFor("24x") == "2/packed");
  CHECK(smallestFor("0.9x") == "none");
}

TEST_CASE("a sweep keeps the times of its runs only if it is asked to") {
  const Trace trace = traceOf({{.blocks = 48}});
  CHECK(swept(trace, scopeOfTrace(trace), {}).runs.back().repetitions.empty());
  CHECK(swept(trace, scopeOfTrace(trace), {.keepsRuns = true}).runs.back().repetitions.size() == 1);
}

TEST_CASE("each top kernel has its own knee, or none if it scales") {
  const Trace trace = traceOf({{"narrow", 0, 16}, {"wide", 0, 1320}});
  const Sweep result = swept(trace, scopeOfTrace(trace), {});
  REQUIRE(result.kernels.size() == 2);
  CHECK(result.kernels[0].name == "wide");
  CHECK(!result.kernels[0].knee);
  CHECK(result.points.at(result.kernels[1].knee.value()).sms == 16);
}

TEST_CASE("a partition that cannot run is listed with the reason, and never tried") {
  const Trace trace = traceOf({{.blocks = 32, .cluster = 8}, {.blocks = 8}});
  const SweepOptions request{.sizes = {31}, .target = parseTarget("2x")};
  const Sweep result = swept(trace, scopeOfTrace(trace), request);
  REQUIRE(result.points.size() == 3);
  CHECK(result.points[1].partition == "32/spread");
  CHECK_THAT(result.points[1].obstacle.value(), has("clusters of 8"));
  CHECK(result.runs.size() == 2);
  CHECK(result.smallest == 0);
  // What is outside the scope is not in the way.
  CHECK(!swept(trace, scopeOfLaunches(trace, {1, 1}), request).points[1].obstacle);
}

TEST_CASE("a sweep times one occurrence of a range or a graph") {
  Sketch sketch;
  sketch.launch({.name = "prefill", .blocks = 1320});
  for (int step = 0; step < 3; ++step) {
    const OperationId first = sketch.add(GraphLaunch{7});
    for (int node = 0; node < 2; ++node) {
      const OperationId id = sketch.launch({.name = "decode", .blocks = 16});
      sketch.trace().operations[number(id)].isGraphNode = true;
    }
    sketch.trace().ranges.push_back(
        {.name = format("token {}", step), .first = first, .end = OperationId{number(first) + 3}});
    sketch.launch({.name = "sample", .blocks = 1});
  }
  const Trace& trace = sketch.trace();
  for (const Scope& scope : {scopeOfRange(trace, "token *"), scopeOfGraph(trace, 7)}) {
    CHECK(scope.occurrences.size() == 3);
    const Sweep result = swept(trace, scope, {.sizes = {8}, .layouts = {"packed"}});
    CHECK(result.points.at(0).time == 4ms);
    CHECK(result.points.at(1).time == 2ms);
    CHECK(result.points.at(1).kernels == std::vector<Nanoseconds>{2ms});
  }
  CHECK_THAT(errorFrom([&] { scopeOfRange(trace, "decode"); }).advice(), has("token 0"));
  CHECK_THAT(errorFrom([&] { scopeOfGraph(trace, 1); }).advice(), has("graph 7"));
}

TEST_CASE("the best split spares whichever trace suffers more, or meets the first one's target") {
  const Trace first = traceOf({{.blocks = 60}});
  const Trace second = traceOf({{.blocks = 120, .cluster = 8}});
  SweepOptions request{.sizes = {22, 44, 56, 88, 128}, .layouts = {"packed"}};
  const SplitSearch fair = splitBetween(first, second, request);
  const SplitSearch::Split& best = fair.splits.at(fair.best.value());
  CHECK(best.shares[0].partition == "44/packed");
  CHECK(best.worstSlowdown() == Approx(60.0 / 44));
  CHECK(onH100(best.shares[1].partition).smCount() == 88);
  CHECK((onH100(best.shares[1].partition).mask() & onH100("44/packed").mask()).none());
  CHECK_THAT(fair.splits.back().obstacle.value(), has("clusters of 8"));

  request.target = parseTarget("1.1x");
  CHECK(splitBetween(first, second, request).best == 2);
  request.target = parseTarget("900us");
  CHECK(!splitBetween(first, second, request).best);
}

TEST_CASE("a percentile is by nearest rank") {
  std::vector<Nanoseconds> times;
  for (int time = 200; time > 0; --time) times.emplace_back(time);
  CHECK(parseTarget("p99:5ms").judgedOf(times, 7ns) == 198ns);
  CHECK(parseTarget(" P99.9 : 1.5x").judgedOf(times, 7ns) == 200ns);
  CHECK(parseTarget("p50:5ms").judgedOf(times, 7ns) == 100ns);
  CHECK(parseTarget("5ms").judgedOf(times, 7ns) == 7ns);
}

TEST_CASE("a search finds the one size between the usual ones that meets both targets") {
  const Trace trace = traceOf({{.blocks = 132}});
  // The first needs 44 SMs and the second 88.
  SweepOptions request{.layouts = {"packed"}, .target = parseTarget("3x"), .targetOfSecond = parseTarget("1.5x")};
  SplitSearch search = splitBetween(trace, trace, request);
  CHECK(search.splits.at(search.best.value()).shares[0].sms == 44);
  CHECK(std::ranges::count_if(search.splits, [&](const auto& split) { return meetsTargets(split, search); }) == 1);
  CHECK(!bestSplitForGreenContexts(search));

  request.target.reset();
  search = splitBetween(trace, trace, request);
  CHECK(search.splits.at(search.best.value()).shares[0].sms == 44);
  CHECK(search.splits.at(bestSplitForGreenContexts(search).value()).shares[0].sms == 40);
  // With an error of a tenth, the second needs 98 SMs.
  for (SplitSearch::Split& split : search.splits) split.shares[1].expectedError = 0.1;
  CHECK(search.splits.at(bestSafeSplit(search).value()).shares[0].sms == 34);
}

}  // namespace gpurr::test
