#include "replayer/plan/plan.h"

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

using Level = PartitionRules::Rule::Level;

Plan planWith(Sketch& sketch, Level level, const std::string& rule) {
  PlanRequest request;
  request.partitions.add(level, rule);
  return makePlan(sketch.trace(), h100(), request);
}

}  // namespace

TEST_CASE("a launch that cannot run is refused by name, with ways out that work") {
  Sketch sketch;
  sketch.launch();
  sketch.add(Fill{{}, {4}});
  sketch.launch({.name = "_ZN2ns5fpropILi8EEEvv", .cluster = 8});
  const Error error = errorFrom([&] { sketch.plan("32/spread"); });
  CHECK(error.kind() == ErrorKind::finding);
  CHECK(std::string(error.what()) ==
        "launch 1 (fprop<8>) runs in clusters of 8 blocks, but 32/spread leaves at most 4 SMs in any GPC");
  CHECK(error.advice() == "`partition=32/packed`, or `kernel_partition='fprop*=all'`, or `widen`");

  CHECK(sketch.plan("32/packed").steps.size() == 3);
  PlanRequest request;
  request.partitions.add(Level::everything, "32/spread");
  request.partitions.add(Level::kernel, "fprop*=all");
  const Plan plan = makePlan(sketch.trace(), h100(), request);
  CHECK(plan[plan.steps[1].partition].smCount() == 32);
  CHECK(plan[plan.steps[2].partition].isWhole());
}

TEST_CASE("the way out for a cooperative grid is the smallest partition that holds it") {
  Sketch sketch;
  sketch.launch({.blocks = 66, .cooperative = true});
  const Error error = errorFrom([&] { planWith(sketch, Level::launch, "0=8"); });
  CHECK_THAT(error.what(), has("its 66 blocks resident at once, but 8 holds only 16"));
  CHECK(error.advice() == "`launch_partition=0=34/packed`, or `launch_partition=0=all`, or `widen`");

  PlanRequest request{.widens = true};
  request.partitions.add(Level::launch, "0=8");
  const Plan plan = makePlan(sketch.trace(), h100(), request);
  CHECK(plan[plan.steps[0].partition].smCount() == 34);
}

TEST_CASE("a recorded mask holds unless a partition is asked for") {
  Sketch sketch;
  Bytes qmd = QmdLayout::hopper().encode({}, 0);
  QmdLayout::hopper().disableTpcs(qmd, onH100("sm:4-9").mask());
  sketch.trace().operations[number(sketch.launch())].qmds = {qmd};

  const Plan asRecorded = makePlan(sketch.trace(), h100(), {});
  CHECK(formatSms(asRecorded[asRecorded.steps[0].partition].sms()) == "4-9");
  const Plan asked = sketch.plan("sm:20-21");
  CHECK(formatSms(asked[asked.steps[0].partition].sms()) == "20-21");
  CHECK(formatSms(asked[asked.steps[0].recordedPartition].sms()) == "4-9");
}

TEST_CASE("a rule that selects nothing is an error") {
  Sketch sketch;
  sketch.launch({.name = "gemm"});
  CHECK_THROWS_WITH(planWith(sketch, Level::kernel, "gemn*=8"), has("`kernel_partition='gemn*=8'` selects nothing"));
  CHECK_THROWS_WITH(planWith(sketch, Level::launch, "1=8"), has("selects nothing"));
  CHECK_THROWS_WITH(planWith(sketch, Level::stream, "2=8"), has("selects nothing"));
}

TEST_CASE("a skipped launch leaves the order of the others intact") {
  Sketch sketch;
  sketch.launch({.stream = 1});
  sketch.launch({.stream = 1});
  sketch.add(HostWait{HostWait::For::stream}, 1);
  sketch.launch({.stream = 2});
  const Plan plan = makePlan(sketch.trace(), h100(), {.skippedLaunches = {1}});
  REQUIRE(plan.steps.size() == 2);
  CHECK(plan.steps[1].after == std::vector{StepId{0}});
  CHECK(textsOf(plan.run.notes) == std::vector<std::string>{"launch 1 (kernel) was left out"});
  CHECK_THROWS_WITH(makePlan(sketch.trace(), h100(), {.skippedLaunches = {3}}), has("no launch 3"));
}

TEST_CASE("a paced plan keeps the program's gaps and waits, and not the recorder's pauses") {
  Sketch sketch;
  sketch.launch();
  sketch.add(HostWait{HostWait::For::device});
  sketch.launch();
  std::vector<Operation>& operations = sketch.trace().operations;
  operations[0].issued = 1ms;
  operations[1].issued = 3ms;
  operations[2].issued = 50ms;
  operations[2].recordersPause = 40ms;

  const Plan plan = makePlan(sketch.trace(), h100(), {.isPaced = true});
  CHECK(plan.pacing[0].issued == 0ms);
  CHECK(plan.pacing[1].issued == 9ms);
  CHECK(plan.pacing[1].waitReturned == 2ms);
  CHECK(plan.pacing[1].waitedFor == std::vector{StepId{0}});
}

TEST_CASE("a paced plan leaves out what the recorder's callback added to a wait, but not a busy host") {
  Sketch sketch;
  sketch.add(Copy{{Space::pinned}, {Space::device}, {1000}});
  sketch.add(HostWait{HostWait::For::stream});
  sketch.add(HostWait{HostWait::For::stream});
  sketch.add(Fill{{}, {1000}});
  Trace& trace = sketch.trace();
  trace.runs[0].info.origin = RunOrigin::recording;
  trace.runs[0].repetitions[0].set(OperationId{0}, {0us, 300us});
  const auto pacingIfWaitEnds = [&](Nanoseconds returned) {
    const std::array<Nanoseconds, 4> issues = {0us, returned, returned + 40us, returned + 50us};
    for (size_t index = 0; index < issues.size(); ++index) trace.operations[index].issued = 1ms + issues.at(index);
    return makePlan(trace, h100(), {.isPaced = true}).pacing.at(1);
  };
  CHECK(pacingIfWaitEnds(400us).waitReturned == 0us);
  CHECK(pacingIfWaitEnds(400us).issued == 50us);
  CHECK(pacingIfWaitEnds(900us).waitReturned == 900us);
  CHECK(pacingIfWaitEnds(900us).issued == 950us);
}

TEST_CASE("the hardware's worker gets the times that plans are made from, and no replay's") {
  Sketch sketch;
  for (int launch = 0; launch < 10; ++launch) sketch.trace().operations[number(sketch.launch())].issued = launch * 10us;
  Trace& trace = sketch.trace();
  trace.runs.resize(3, trace.runs.front());
  trace.runs[0].info.origin = RunOrigin::recording;
  trace.runs[1].info.origin = RunOrigin::hardware;
  trace.runs[2].info.origin = RunOrigin::borrowed;
  const File file = File::inMemory("workload");
  saveTrace(trace, Data::refer, file.duplicate());
  const Trace handed = loadTrace(file.duplicate());
  const auto lastIssue = [](const Trace& one) { return makePlan(one, h100(), {.isPaced = true}).pacing.back().issued; };
  CHECK(lastIssue(trace) < 90us);
  CHECK(lastIssue(handed) == lastIssue(trace));
  REQUIRE(handed.runs.size() == 3);
  CHECK(handed.runs[1].repetitions.empty());
  CHECK(handed.runs[2].durationOf(OperationId{9}) == trace.runs[2].durationOf(OperationId{9}));
}

TEST_CASE("a paced plan leaves out what recording adds to each launch, which is more after other work") {
  const auto lastIssue = [](Nanoseconds gap, RunOrigin origin) {
    Sketch sketch;
    for (int launch = 0; launch <= 100; ++launch)
      sketch.trace().operations[number(sketch.launch())].issued = launch * gap;
    sketch.trace().runs[0].info.origin = origin;
    return makePlan(sketch.trace(), h100(), {.isPaced = true}).pacing.back().issued;
  };
  CHECK(lastIssue(8us, RunOrigin::profiler) == 800us);
  CHECK(lastIssue(8us, RunOrigin::recording) == 745us);
  CHECK(lastIssue(25us, RunOrigin::recording) == 2400us);
  CHECK(lastIssue(1ms, RunOrigin::recording) == 99'800us);
}

TEST_CASE("a paced plan gives the calls after a pause of the recorder's the pace that they have later") {
  Sketch sketch;
  sketch.launch();
  sketch.trace().operations.resize(200, Operation(sketch.trace().operations.front()));
  const auto lastIssueWith = [&](Nanoseconds pause, size_t lateCall, Nanoseconds lateBy) {
    Nanoseconds issued{};
    for (size_t index = 1; index < 200; ++index) {
      Operation& operation = sketch.trace().operations[index];
      operation.recordersPause = index == 10 ? pause : 0ms;
      operation.issued = issued += 10us + operation.recordersPause + (index == lateCall ? lateBy : 0us);
    }
    return makePlan(sketch.trace(), h100(), {.isPaced = true}).pacing.back().issued;
  };
  CHECK(lastIssueWith(5ms, 12, 90us) == 1990us);
  CHECK(lastIssueWith(0ms, 12, 90us) == 2080us);
  CHECK(lastIssueWith(5ms, 150, 90us) == 2080us);
  CHECK(lastIssueWith(5ms, 12, 20ms) == 21490us);
}

TEST_CASE("a free waits for the whole GPU, unless it is in stream order") {
  const bool isPooled = GENERATE(false, true);
  Sketch sketch;
  sketch.trace().allocations.push_back({isPooled ? Allocation::Kind::pooled : Allocation::Kind::device});
  sketch.launch({.stream = 1});
  sketch.add(Free{});
  sketch.launch({.stream = 2});
  CHECK(sketch.plan().steps.at(1).after.empty() == isPooled);
}

TEST_CASE("the streams of green contexts get as many SMs again, and apart") {
  Sketch sketch;
  sketch.trace().streams[1].smCount = 16;
  sketch.trace().streams[2].smCount = 40;
  for (const uint32_t stream : {1, 2, 3}) sketch.launch({.stream = stream});
  const Plan plan = makePlan(sketch.trace(), sketch.trace().device, {});
  const auto smsOf = [&](size_t step) { return plan[plan.steps[step].partition].sms(); };
  const std::vector<SmId> first = smsOf(0);
  CHECK(first.size() == 16);
  CHECK(smsOf(1).size() == 40);
  CHECK(smsOf(2).size() == 132);
  CHECK(std::ranges::find_first_of(first, smsOf(1)) == first.end());
}

}  // namespace gpurr::test
