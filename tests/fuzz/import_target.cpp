// The input is a profile or a scenario, in any of the formats.
#include "tests/fuzz/use_trace.h"
#include "traces/import/import.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gpurr;
  // Larger traces only make each try slow.
  constexpr size_t kMostOperations = 2000;
  const File file = File::inMemory("fuzzed");
  file.write(std::as_bytes(std::span(data, size)));
  test::allowingRefusal([&] {
    Imported imported = importTrace(file, {.mostScenarioLaunches = kMostOperations});
    if (imported.trace.operations.size() <= kMostOperations) test::useTrace(std::move(imported.trace));
  });
  return 0;
}
