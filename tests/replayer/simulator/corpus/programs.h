// The recorded programs that have hardware replays, and the simulator's predictions of those replays.
#pragma once

#include "replayer/simulator/constants.h"
#include "traces/model/trace.h"

namespace gpurr::test {

struct Prediction {
  std::string partition;
  double error = 0;  // as a part of the measured total; negative if the prediction is too short
  double stated = 0;
  double ofLaunches = 0;  // the errors of single launches, which cannot cancel, as a part of their times
};

class CorpusProgram {
 public:
  enum class Given : uint8_t {
    recording,
    wholeGpuReplay,  // as well as the recording, as are the others
    oneMaskedReplay,
    bothReplays,
  };
  static constexpr std::string_view kCalibratingRun = "32/packed";

  explicit CorpusProgram(const std::string& path);

  const std::string& name() const { return name_; }

  // Whether a simulation of its recording says so.
  bool looksInterrupted() const;
  // Of each hardware replay that the simulator is not given.
  std::vector<Prediction> predict(Given given, const sim::Constants& constants) const;

 private:
  std::string name_;
  std::map<Given, Trace> known_;
  std::vector<Run> replays_;
};

// The constants and rules of the model were chosen on these.
std::vector<CorpusProgram> fittedPrograms();
// Nothing may be chosen by looking at these.
std::vector<CorpusProgram> unseenPrograms();

// How much longer the recording takes under the partition than on the whole GPU, at the program's own pace.
Prediction pacedSlowdown(const std::string& path, const std::string& partition, double live);

}  // namespace gpurr::test
