#include "tests/programs/scenarios.h"

#include <cstdio>

int main(int argc, char** argv) {
  using namespace gpurr::test;
  Scenarios scenarios = basicScenarios();
  scenarios.merge(graphScenarios());
  scenarios.merge(harmScenarios());
  scenarios.merge(graphNodeScenarios());
  scenarios.merge(resourceScenarios());
  scenarios.merge(liveScenarios());
  scenarios.merge(maskScenarios());
  scenarios.merge(modelScenarios());
  scenarios.merge(rankScenarios());
  scenarios.merge(resultScenarios());
  scenarios.merge(serviceScenarios());
  const auto chosen = scenarios.find(argc == 2 ? argv[1] : "");
  if (chosen == scenarios.end()) {
    std::fputs("usage: scenarios NAME\n", stderr);
    return 2;
  }
  chosen->second(Harness());
}
