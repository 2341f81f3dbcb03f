// The recorded programs that have hardware replays, and the simulator's predictions of those replays.
#pragma once

#include "replayer/simulator/constants.h"
#include "traces/model/trace.h"

namespace gpurr::test {

struct Prediction {
  std::string partition;
  double error = 0;  // as a part of the measured total; negative if the prediction is too short
  double stated = 0;
  std::vector<double> ofKernels;  // what each function adds to that; they tend to cancel
};

class CorpusProgram {
 public:
  enum class Given : uint8_t {
    recording,
    oneMaskedReplay,  // as well as the recording
    bothReplays,      // and one on the whole GPU
  };
  static constexpr std::array kEachGiven = {Given::recording, Given::oneMaskedReplay, Given::bothReplays};
  static constexpr std::string_view kCalibratingRun = "32/packed";

  explicit CorpusProgram(const std::string& path);

  const std::string& name() const { return name_; }

  // It is a set of single kernels, which the constants are fitted to, and which no error counts.
  bool isProbe() const { return name_.ends_with("_probes"); }
  // Of each hardware replay that the simulator is not given.
  std::vector<Prediction> predict(Given given, const sim::Constants& constants) const;
  // Of each hardware replay, given all the others. That shows how much further calibration can help.
  std::vector<Prediction> predictFromOtherReplays(const sim::Constants& constants) const;

 private:
  std::string name_;
  std::map<Given, Trace> known_;
  std::vector<Run> replays_;
};

std::vector<CorpusProgram> corpusPrograms();

// How much longer the recording takes under the partition than on the whole GPU, at the program's own pace.
Prediction pacedSlowdown(const std::string& path, const std::string& partition, double live,
                         const sim::Constants& constants);

}  // namespace gpurr::test
