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
  enum class Given : uint8_t { recording, oneRunToo };
  static constexpr std::string_view kCalibratingRun = "32/packed";

  CorpusProgram(const std::string& path, bool builtTheModel);

  const std::string& name() const { return name_; }
  // The constants outside sim::Constants were chosen on it, so it can be fitted to but never left out.
  bool builtTheModel() const { return builtTheModel_; }

  // Of each hardware replay that the simulator is not given.
  std::vector<Prediction> predict(Given given, const sim::Constants& constants) const;
  // From the recording alone, at the program's own pace.
  double pacedSlowdown(const std::string& partition, const sim::Constants& constants) const;

 private:
  std::string name_;
  bool builtTheModel_;
  Trace recorded_;
  Trace calibrated_;
  std::vector<Run> replays_;
};

std::vector<CorpusProgram> loadCorpus();

}  // namespace gpurr::test
