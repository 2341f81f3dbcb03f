// Chooses the simulator's constants by the error on the fitted part of the corpus.
#pragma once

#include "tests/replayer/simulator/corpus/programs.h"

namespace gpurr::test {

// Starts from the constants in use, and moves one at a time while that lowers the error.
sim::Constants fitConstants(std::span<const CorpusProgram> programs);

// "launchLead 250, graphLead 6000" and so on.
std::string describe(sim::Constants constants);

}  // namespace gpurr::test
