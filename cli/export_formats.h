// A run, written for other tools.
#pragma once

#include "analysis/compare/measured.h"
#include "cli/text_output.h"

namespace gpurr::cli {

// The median repetition, with a track for each stream and, where the run has placement, for each SM.
void writePerfetto(const Measured& measured, bool withBlocks, TextOutput& output);

// A row for each piece of work in each repetition.
void writeWorkAsCsv(const Measured& measured, TextOutput& output);
void writeBlocksAsCsv(const Measured& measured, TextOutput& output);

}  // namespace gpurr::cli
