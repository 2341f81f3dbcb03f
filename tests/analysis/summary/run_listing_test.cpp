#include "analysis/summary/run_listing.h"

#include "analysis/summary/ranges.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "traces/model/trim.h"

namespace gpurr::test {
namespace {

File traceNamed(const std::string& name) { return File::openToRead(sourcePath(name)); }

}  // namespace

TEST_CASE("a trace that is read in passes is the one that is loaded whole") {
  const std::string name = GENERATE("tests/data/golden-v1.gpurr", "tests/release/traces/graphs.gpurr",
                                    "tests/release/traces/replayed.gpurr", "traces/samples/resnet50.gpurr");
  const Trace trace = loadTrace(traceNamed(name));
  const std::vector<const Range*> ranges = innermostRanges(trace);
  for (size_t index = 0; index < trace.runs.size(); ++index) {
    Run run = trace.runs[index];
    const RunListing all(traceNamed(name), index, RunListing::Repetitions::all);
    const RunListing median(traceNamed(name), index, RunListing::Repetitions::median);
    REQUIRE(all.repetitionCount() == run.repetitions.size());
    trace.forEachOperation([&](OperationId id, const Operation& /*operation*/) {
      CHECK(all.timeOf(id, all.repetitionCount() - 1) == run.repetitions.back()[id]);
      CHECK(median.timeOf(id) == (*run.typical())[id]);
      CHECK(median.placementOf(id) == run.placement[id]);
      CHECK(median.rangeOf(id).value_or("") == (ranges[number(id)] != nullptr ? ranges[number(id)]->name : ""));
    });
  }

  const File part = File::inMemory("part");
  trimFile(traceNamed(name), {2, 4}, Data::drop, part.duplicate());
  CHECK(loadTrace(part.duplicate()).runs == trimmed(trace, {2, 4}, Data::drop).runs);
}

}  // namespace gpurr::test
