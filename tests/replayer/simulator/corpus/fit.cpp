#include "tests/replayer/simulator/corpus/fit.h"

#include <cmath>

#include "replayer/simulator/expected_error.h"
#include "support/format.h"
#include "support/text.h"

namespace gpurr::test {
namespace {

using sim::Constants;
using Given = CorpusProgram::Given;

// A value must lower the loss by this much to be taken.
constexpr double kLeastGain = 3e-4;
constexpr double kStep = 1.3;

std::vector<std::pair<std::string, double*>> fieldsOf(Constants& constants) {
  std::vector<std::pair<std::string, double*>> fields;
  for (const auto& [name, kind] :
       {std::pair("streaming", &constants.streaming), std::pair("tiled", &constants.tiled)}) {
    fields.insert(fields.end(), {{format("{}.shortestWave", name), &kind->shortestWave},
                                 {format("{}.relief", name), &kind->relief},
                                 {format("{}.gpcsToSaturate", name), &kind->gpcsToSaturate},
                                 {format("{}.memoryWeight", name), &kind->memoryWeight},
                                 {format("{}.bytesForHalfWeight", name), &kind->bytesForHalfWeight}});
  }
  fields.insert(fields.end(), {{"kernelLatency", &constants.kernelLatency},
                               {"blockStart", &constants.blockStart},
                               {"halfQueued", &constants.halfQueued},
                               {"launchLead", &constants.launchLead},
                               {"graphLead", &constants.graphLead},
                               {"hostCopyLatency", &constants.hostCopyLatency},
                               {"deviceWorkLatency", &constants.deviceWorkLatency}});
  return fields;
}

// Each program counts the same. The logarithm keeps one that no constant can help from deciding them all.
double lossOf(const Constants& constants, std::span<const CorpusProgram> programs) {
  double sum = 0;
  for (const CorpusProgram& program : programs) {
    for (const Given given : {Given::recording, Given::wholeGpuReplay, Given::bothReplays}) {
      if (given == Given::recording && program.looksInterrupted()) continue;
      const std::vector<Prediction> predictions = program.predict(given, constants);
      for (const Prediction& one : predictions)
        sum += std::log1p(std::abs(one.error) + one.ofLaunches / 2) / static_cast<double>(predictions.size());
    }
  }
  return sum / static_cast<double>(programs.size());
}

// The smallest, in tenths, with which nine in ten predictions are within their stated error.
double errorScaleFor(Constants constants, std::span<const CorpusProgram> programs) {
  constants.errorScale = 1;
  std::vector<double> needed;
  for (const CorpusProgram& program : programs) {
    for (const Given given : {Given::recording, Given::wholeGpuReplay, Given::oneMaskedReplay, Given::bothReplays}) {
      if (given == Given::recording && program.looksInterrupted()) continue;
      for (const Prediction& one : program.predict(given, constants))
        needed.push_back((std::abs(one.error) - sim::kRepeatability) / (one.stated - sim::kRepeatability));
    }
  }
  std::ranges::sort(needed);
  return std::ceil(10 * needed[needed.size() * 9 / 10]) / 10;
}

}  // namespace

Constants fitConstants(std::span<const CorpusProgram> programs) {
  Constants constants;
  double least = lossOf(constants, programs);
  for (bool hasMoved = true; std::exchange(hasMoved, false);) {
    for (const auto& [name, field] : fieldsOf(constants)) {
      for (const double factor : {kStep, 1 / kStep}) {
        const double before = std::exchange(*field, *field * factor);
        if (const double loss = lossOf(constants, programs); loss < least - kLeastGain) {
          least = loss;
          hasMoved = true;
          break;
        }
        *field = before;
      }
    }
  }
  constants.errorScale = errorScaleFor(constants, programs);
  return constants;
}

std::string describe(Constants constants) {
  std::vector<std::string> parts;
  for (const auto& [name, field] : fieldsOf(constants)) parts.push_back(format("{} {:.5g}", name, *field));
  return format("{}, errorScale {}", joined(parts), constants.errorScale);
}

}  // namespace gpurr::test
