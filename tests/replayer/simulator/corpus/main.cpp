// Prints the simulator's errors on the corpus, with each program left out of the fit. Fails if they are worse than the
// manual says, or if the constants in use are not those that the whole corpus gives.
#include <cmath>
#include <iostream>
#include <numeric>

#include "support/format.h"
#include "tests/replayer/simulator/corpus/fit.h"

namespace gpurr::test {
namespace {

using Given = CorpusProgram::Given;

class Errors {
 public:
  void add(const Prediction& prediction) {
    errors_.push_back(std::abs(prediction.error));
    stated_.push_back(prediction.stated);
    within_ += errors_.back() <= prediction.stated ? 1 : 0;
  }

  double count() const { return static_cast<double>(errors_.size()); }
  double mean() const { return std::accumulate(errors_.begin(), errors_.end(), 0.0) / count(); }
  double worst() const { return std::ranges::max(errors_); }
  double partWithin() const { return within_ / count(); }
  double medianStated() const { return medianOf(stated_); }

  void print(std::string_view title) const {
    std::cout << format("{:<28}{:>6}{:>7.1f}%{:>7.1f}%{:>15.0f}%{:>7.0f}%\n", title, errors_.size(), 100 * mean(),
                        100 * worst(), 100 * medianStated(), 100 * partWithin());
  }

 private:
  std::vector<double> errors_;
  std::vector<double> stated_;
  double within_ = 0;
};

struct Summary {
  Errors whole, masked, calibrated, all;
  double worstPaced = 0;
};

void addProgram(Summary& summary, const CorpusProgram& program, const sim::Constants& constants) {
  std::cout << format("{}, left out: {}\n", program.name(), describe(constants));
  for (const Given given : {Given::recording, Given::oneRunToo}) {
    std::cout << (given == Given::recording ? "  recording alone " : "  with one run too");
    for (const Prediction& one : program.predict(given, constants)) {
      std::cout << format("  {} {:+.1f}% (stated {:.0f}%)", one.partition, 100 * one.error, 100 * one.stated);
      Errors& ofRecording = one.partition == "all" ? summary.whole : summary.masked;
      (given == Given::recording ? ofRecording : summary.calibrated).add(one);
      summary.all.add(one);
    }
    std::cout << '\n';
  }
  if (program.name() != "gromacs") return;
  // What the program itself slowed by under `gpurr run`.
  for (const auto& [partition, live] : {std::pair("50%", 1.52), std::pair("32", 2.63)}) {
    const double slowdown = program.pacedSlowdown(partition, constants);
    std::cout << format("  paced under {}: {:.2f}x; the program itself {}x\n", partition, slowdown, live);
    summary.worstPaced = std::max(summary.worstPaced, std::abs(slowdown / live - 1));
  }
}

bool holds(bool isTrue, std::string_view claim) {
  if (!isTrue) std::cout << "missed: " << claim << '\n';
  return isTrue;
}

bool checkCorpus() {
  const std::vector<CorpusProgram> corpus = loadCorpus();
  ConstantsFitter fitter(corpus);
  Summary summary;
  for (const CorpusProgram& program : corpus) {
    if (!program.builtTheModel()) addProgram(summary, program, fitter.fitWithout(&program));
  }
  std::cout << format("\n{:<28}{:>6}{:>8}{:>8}{:>16}{:>8}\n", "", "count", "mean", "worst", "median stated", "within");
  summary.whole.print("no mask");
  summary.masked.print("under masks");
  summary.calibrated.print(format("after a run on {}", CorpusProgram::kCalibratingRun));
  summary.all.print("all");
  const sim::Constants fitted = fitter.fitWithout(nullptr);
  std::cout << "\nfitted to all: " << describe(fitted) << '\n';

  const std::array results = {
      holds(fitted == sim::Constants(), "constants.h has the constants that were fitted to all"),
      holds(summary.whole.mean() <= 0.06, "6% on average with no mask"),
      holds(summary.masked.mean() <= 0.12, "12% on average under masks"),
      holds(summary.calibrated.mean() <= 0.06, "6% on average after one run"),
      holds(summary.all.worst() <= 0.30, "30% at worst"),
      holds(summary.all.partWithin() >= 0.85, "85% within their stated error"),
      holds(summary.worstPaced <= 0.06, "the paced slowdown of GROMACS within 6%")};
  return std::ranges::all_of(results, std::identity());
}

}  // namespace
}  // namespace gpurr::test

int main() {
  try {
    return gpurr::test::checkCorpus() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
