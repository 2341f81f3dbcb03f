// Every released format version keeps one trace here, which must open for ever. Never regenerate one.

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "traces/model/trace.h"

namespace gpurr::test {

TEST_CASE("the golden trace of format version 1 reads as it always has") {
  const Trace trace = loadTrace(File::openToRead(sourcePath("tests/data/golden-v1.gpurr")));
  CHECK(trace.gaps.none());
  Device recordedOn = h100();
  recordedOn.profile.memoryBytes = 80 * kGiB;  // the nominal size, which the stand-in driver of that release reported
  CHECK(trace.device == recordedOn);

  std::map<std::string, int> kinds;
  for (const Operation& operation : trace.operations) ++kinds[std::string(kindOf(operation))];
  CHECK(kinds == std::map<std::string, int>{{"allocate", 18},
                                            {"check", 18},
                                            {"copy", 1},
                                            {"copy to device", 17},
                                            {"copy to host", 11},
                                            {"fill", 5},
                                            {"free", 4},
                                            {"host wait", 43},
                                            {"launch", 28},
                                            {"record event", 2},
                                            {"wait for event", 1}});

  const Operation& last =
      *std::ranges::find_if(trace.operations.rbegin(), trace.operations.rend(),
                            [](const Operation& operation) { return operation.as<Launch>() != nullptr; });
  CHECK(last.as<Launch>()->cooperative);
  CHECK(last.decodedQmd().value().shape.grid == Dim3{64});
  CHECK(trace[last.as<Launch>()->function].name == "mix");
  for (const Module& module : trace.modules) CHECK(digestOf(trace.blobs->read(module.image)) == module.image);
  CHECK(trace.runs.at(0).durationOf(OperationId{static_cast<uint64_t>(&last - trace.operations.data())}));
}

}  // namespace gpurr::test
