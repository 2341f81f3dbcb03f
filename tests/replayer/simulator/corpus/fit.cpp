#include "tests/replayer/simulator/corpus/fit.h"

#include <cmath>

#include "replayer/simulator/expected_error.h"
#include "support/format.h"
#include "support/text.h"

namespace gpurr::test {
namespace {

using sim::Constants;
using Given = CorpusProgram::Given;

struct Choice {
  std::string_view name;
  double Constants::* constant;
  std::vector<double> values;  // the first is that of the model without it
};

const std::vector<Choice> kChoices = {
    {"memoryTimePerMegabyte", &Constants::memoryTimePerMegabyte, {1e9, 1200, 600, 300}},  // 300 is the peak bandwidth
    {"graphLead", &Constants::graphLead, {0, 3000, 6000, 9000}},
    {"shortestTiledWave", &Constants::shortestTiledWave, {0, 1000, 2000, 3000}},
    {"shortestStreamingWave", &Constants::shortestStreamingWave, {0, 500, 750, 1000, 1500}},
    {"launchLead", &Constants::launchLead, {0, 250, 500, 1000}},
    {"hostCopyLatency", &Constants::hostCopyLatency, {2500, 4000, 5500}},
    {"deviceWorkLatency", &Constants::deviceWorkLatency, {2500, 1000}}};

constexpr int kRounds = 2;
// A value must lower the mean error by this much to be taken.
constexpr double kLeastGain = 2e-4;

}  // namespace

Constants ConstantsFitter::fitWithout(const CorpusProgram* leftOut) {
  Constants best{.errorScale = 1};
  for (const Choice& choice : kChoices) best.*choice.constant = choice.values.front();
  for (int round = 0; round < kRounds; ++round) {
    for (const Choice& choice : kChoices) {
      for (const double value : choice.values) {
        Constants tried = best;
        tried.*choice.constant = value;
        if (lossOf(tried, leftOut) < lossOf(best, leftOut) - kLeastGain) best = tried;
      }
    }
  }
  best.errorScale = errorScaleFor(best, leftOut);
  return best;
}

// The smallest, in tenths, with which nine in ten predictions are within their stated error.
double ConstantsFitter::errorScaleFor(Constants constants, const CorpusProgram* leftOut) const {
  constants.errorScale = 1;
  std::vector<double> needed;
  for (const CorpusProgram& program : corpus_) {
    if (&program == leftOut) continue;
    for (const Given given : {Given::recording, Given::oneRunToo}) {
      for (const Prediction& one : program.predict(given, constants))
        needed.push_back((std::abs(one.error) - sim::kRepeatability) / (one.stated - sim::kRepeatability));
    }
  }
  std::ranges::sort(needed);
  // A further prediction has a chance of nine in ten to rank no higher than this one.
  const size_t rank = std::min(needed.size(), ((needed.size() + 1) * 9 + 9) / 10);
  return std::ceil(10 * needed[rank - 1]) / 10;
}

// Each program counts the same.
double ConstantsFitter::lossOf(const Constants& constants, const CorpusProgram* leftOut) {
  double sum = 0;
  for (const CorpusProgram& program : corpus_) {
    if (&program == leftOut) continue;
    const auto [entry, isNew] = meanErrors_.try_emplace({constants, &program});
    const std::vector<Prediction> predictions =
        isNew ? program.predict(Given::recording, constants) : std::vector<Prediction>();
    for (const Prediction& one : predictions)
      entry->second += (std::abs(one.error) + one.ofLaunches) / static_cast<double>(predictions.size());
    sum += entry->second;
  }
  return sum / static_cast<double>(corpus_.size());
}

std::string describe(const Constants& constants) {
  std::vector<std::string> parts;
  parts.reserve(kChoices.size());
  for (const Choice& choice : kChoices) parts.push_back(format("{} {}", choice.name, constants.*choice.constant));
  return format("{}, errorScale {}", joined(parts), constants.errorScale);
}

}  // namespace gpurr::test
