#include "traces/model/trim.h"

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sketch.h"

namespace gpurr::test {

TEST_CASE("trimming keeps leading launches only where there is data for them to set up") {
  Sketch sketch;
  for (const Nanoseconds duration : {10us, 20us, 30us, 40us}) sketch.launch({.duration = duration});
  Trace& trace = sketch.trace();
  trace.origin.hasData = true;
  trace.ranges = {{.name = "early", .first = OperationId{0}, .end = OperationId{1}},
                  {.name = "late", .first = OperationId{2}, .end = OperationId{4}}};

  const Trace withData = trimmed(trace, {1, 2}, Data::keep);
  REQUIRE(withData.operations.size() == 3);
  CHECK(withData.operations[0].isUntimed);
  CHECK(!withData.operations[1].isUntimed);
  CHECK(withData.runs[0].repetitions[0][OperationId{2}] == Interval{20us, 50us});

  const Trace without = trimmed(trace, {1, 2}, Data::drop);
  CHECK(without.operations.size() == 2);
  CHECK(without.runs[0].repetitions[0][OperationId{1}] == Interval{20us, 50us});
  CHECK(without.ranges == std::vector<Range>{{.name = "late", .first = OperationId{1}, .end = OperationId{2}}});

  CHECK_THROWS_WITH(trimmed(trace, {2, 4}, Data::keep), has("only 4 launches"));
}

TEST_CASE("a graph that loses its last kernels loses its time too") {
  const Trace trace = loadTrace(File::openToRead(sourcePath("tests/release/traces/graphs.gpurr")));
  const auto isGraph = [](const Operation& operation) { return operation.as<GraphLaunch>() != nullptr; };
  const auto graph =
      static_cast<OperationId>(std::ranges::find_if(trace.operations, isGraph) - trace.operations.begin());
  REQUIRE(trace.runs[0].durationOf(graph));
  CHECK(trimmed(trace, {0, 3}, Data::drop).runs[0].durationOf(graph) == trace.runs[0].durationOf(graph));
  CHECK(!trimmed(trace, {0, 2}, Data::drop).runs[0].durationOf(graph));
}

}  // namespace gpurr::test
