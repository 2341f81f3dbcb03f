// Small CUDA programs for the tests to record: `scenarios NAME`. They run on a GPU and on the stand-in driver alike.
#pragma once

#include <map>

#include "tests/programs/harness.h"

namespace gpurr::test {

using Scenarios = std::map<std::string, void (*)(const Harness&)>;

Scenarios basicScenarios();
Scenarios graphScenarios();
Scenarios harmScenarios();
Scenarios graphNodeScenarios();
Scenarios resourceScenarios();
Scenarios liveScenarios();
Scenarios maskScenarios();
Scenarios modelScenarios();
Scenarios rankScenarios();
Scenarios resultScenarios();
Scenarios serviceScenarios();

}  // namespace gpurr::test
