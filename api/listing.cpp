#include "api/listing.h"

#include "api/files.h"
#include "support/options.h"

namespace gpurr::api {

std::unique_ptr<const RunListing> dump(const std::string& trace, const Context& context) {
  auto listing =
      std::make_unique<RunListing>(openAsTrace(trace, context), std::nullopt, RunListing::Repetitions::median);
  noteGaps(trace, listing->head().gaps, context);
  return listing;
}

std::unique_ptr<const RunListing> exportRun(const ExportRequest& request, const Context& context) {
  auto listing = std::make_unique<RunListing>(openAsTrace(request.trace, context), request.run, request.repetitions);
  noteGaps(request.trace, listing->head().gaps, context);
  listing->requireTimes();
  if (request.needsPlacement && !listing->hasPlacement())
    throw badInput("this run of {} has no placement", request.trace)
        .advising(phrase("gpurr replay {}", Option::placement));
  return listing;
}

}  // namespace gpurr::api
