// The report of `dump`: every operation of a trace.
#pragma once

#include "analysis/summary/run_listing.h"
#include "support/sink.h"

namespace gpurr::reports {

// `withBytes` adds arguments and QMDs in hexadecimal, which the JSON always has.
void writeDump(Sink& out, const RunListing& listing, bool withBytes);
void writeDumpAsJson(Sink& out, const RunListing& listing);

}  // namespace gpurr::reports
