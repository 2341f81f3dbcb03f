// Chooses the simulator's constants by the error on a part of the corpus.
#pragma once

#include "tests/replayer/simulator/corpus/programs.h"

namespace gpurr::test {

class ConstantsFitter {
 public:
  explicit ConstantsFitter(std::span<const CorpusProgram> corpus) : corpus_(corpus) {}

  // Starts from a model without what the constants describe, so nothing of the program that is left out gets in.
  sim::Constants fitWithout(const CorpusProgram* leftOut);

 private:
  double lossOf(const sim::Constants& constants, const CorpusProgram* leftOut);
  double errorScaleFor(sim::Constants constants, const CorpusProgram* leftOut) const;

  std::span<const CorpusProgram> corpus_;
  std::map<std::pair<sim::Constants, const CorpusProgram*>, double> meanErrors_;
};

// "launchLead 0, graphLead 6000" and so on.
std::string describe(const sim::Constants& constants);

}  // namespace gpurr::test
