// What one iteration of each benchmark of cuda_scheduling_examiner does.
#pragma once

#include "support/json_value.h"
#include "traces/import/function_table.h"
#include "traces/import/import.h"

namespace gpurr::inline traces {

struct ExaminerStep {
  Operation::Action action;  // a launch, a copy, a fill or a wait of the host
  Nanoseconds delay{};       // for which the host sleeps before it
  bool usesNullStream = false;
};

// Empty for a benchmark that gives the GPU no work. Throws for one whose time is not stated.
std::vector<ExaminerStep> stepsOfBenchmark(const JsonValue& benchmark, const Device& device, FunctionTable& functions,
                                           Notes& notes);
// "timer_spin" for the file "./bin/timer_spin.so".
std::string_view kindOfBenchmark(const JsonValue& benchmark);
// Of a member that is in seconds.
Nanoseconds secondsOr(const JsonValue& object, std::string_view key, Nanoseconds otherwise);

}  // namespace gpurr::inline traces
