// Opens a trace for the reports that list every operation: `dump` and `export`.
#pragma once

#include "analysis/summary/run_listing.h"
#include "api/context.h"

namespace gpurr::api {

// With the times of the last run's median repetition, where it has any.
std::unique_ptr<const RunListing> dump(const std::string& trace, const Context& context = {});

struct ExportRequest {
  std::string trace;
  std::optional<size_t> run;  // the default is the last
  RunListing::Repetitions repetitions = RunListing::Repetitions::median;
  bool needsPlacement = false;
};

// Throws if the run has no times, or lacks the placement that is needed.
std::unique_ptr<const RunListing> exportRun(const ExportRequest& request, const Context& context = {});

}  // namespace gpurr::api
