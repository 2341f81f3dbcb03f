// Chooses the simulator's constants by the error on the corpus.
#pragma once

#include "tests/replayer/simulator/corpus/programs.h"

namespace gpurr::test {

// Starts from the constants in use.
sim::Constants fitConstants(std::span<const CorpusProgram> programs);
// By the name of the program that is left out. Near the constants in use, the errors are taken to be linear in the
// constants' logarithms, so that all these fits need only one simulation for each constant.
std::map<std::string, sim::Constants> fitWithoutEach(std::span<const CorpusProgram> programs);

// "launchLead 250, graphLead 6000" and so on.
std::string describe(sim::Constants constants);

}  // namespace gpurr::test
