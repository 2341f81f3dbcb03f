// A run, written for other tools.
#pragma once

#include "analysis/summary/run_listing.h"
#include "support/sink.h"

namespace gpurr::reports {

// The listing's first repetition, with a track for each stream and, where the run has placement, for each SM.
void writePerfetto(Sink& out, const RunListing& listing, bool withBlocks);

// A row for each piece of work in each of the listing's repetitions.
void writeWorkAsCsv(Sink& out, const RunListing& listing);
void writeBlocksAsCsv(Sink& out, const RunListing& listing);

}  // namespace gpurr::reports
