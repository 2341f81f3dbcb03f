// Prints the simulator's errors on each program of the corpus, with constants that were fitted without that program,
// and fails if they are worse than the manual says. `corpus fit` prints the constants that fit all programs.
#include <nlohmann/json.hpp>

#include <cmath>
#include <fstream>
#include <iostream>
#include <numeric>

#include "support/format.h"
#include "tests/replayer/simulator/corpus/fit.h"
#include "tests/support/h100.h"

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
  double median() const { return medianOf(errors_); }
  double worst() const { return std::ranges::max(errors_); }
  double partWithin() const { return within_ / count(); }
  double medianStated() const { return medianOf(stated_); }

  void print(std::string_view title) const {
    std::cout << format("{:<36}{:>6}{:>7.1f}%{:>7.1f}%{:>7.0f}%{:>15.0f}%{:>7.0f}%\n", title, errors_.size(),
                        100 * mean(), 100 * median(), 100 * worst(), 100 * medianStated(), 100 * partWithin());
  }

 private:
  std::vector<double> errors_;
  std::vector<double> stated_;
  double within_ = 0;
};

struct Summary {
  Errors whole, masked, afterMasked, afterBoth, all, afterOthers;
};

using ConstantsWithout = std::map<std::string, sim::Constants>;

Summary summarize(std::span<const CorpusProgram> programs, const ConstantsWithout& constants) {
  Summary summary;
  const std::array rows = {std::tuple(Given::recording, "recording", &summary.masked),
                           std::tuple(Given::oneMaskedReplay, "masked replay", &summary.afterMasked),
                           std::tuple(Given::bothReplays, "both replays", &summary.afterBoth)};
  for (const CorpusProgram& program : programs) {
    if (program.isProbe()) continue;
    std::cout << program.name() << '\n';
    for (const auto& [given, title, errors] : rows) {
      std::cout << format("  {:<14}", title);
      for (const Prediction& one : program.predict(given, constants.at(program.name()))) {
        std::cout << format("  {} {:+.0f}% ({:.0f}%)", one.partition, 100 * one.error, 100 * one.stated);
        (given == Given::recording && one.partition == "all" ? summary.whole : *errors).add(one);
        summary.all.add(one);
      }
      std::cout << '\n';
    }
    for (const Prediction& one : program.predictFromOtherReplays(constants.at(program.name())))
      summary.afterOthers.add(one);
  }
  std::cout << format("\n{:<36}{:>6}{:>8}{:>8}{:>8}{:>16}{:>8}\n", "", "count", "mean", "median", "worst",
                      "median stated", "within");
  summary.whole.print("from the recording, no mask");
  summary.masked.print("from the recording, under masks");
  summary.afterMasked.print(format("with a replay under {}", CorpusProgram::kCalibratingRun));
  summary.afterBoth.print("and one on the whole GPU");
  summary.all.print("all of those");
  summary.afterOthers.print("with every other replay");
  return summary;
}

// By program and then by partition.
std::map<std::string, nlohmann::json> timesIn(const std::string& file, const std::string& key) {
  std::map<std::string, nlohmann::json> times;
  std::ifstream lines(sourcePath("tests/data/h100/corpus/" + file));
  for (std::string line; std::getline(lines, line);) {
    const nlohmann::json record = nlohmann::json::parse(line);
    times[record["program"]] = record[key];
  }
  return times;
}

// Against what each program itself slowed by under `gpurr run`.
Errors pacedErrors(const ConstantsWithout& constants) {
  const auto replayed = timesIn("paced.jsonl", "total_ns");
  Errors errors;
  for (const auto& [program, live] : timesIn("live.jsonl", "step_ns")) {
    const std::string recording = program == "gromacs" ? "gromacs-paced" : "programs/" + program;
    for (const std::string partition : {"50%", "32"}) {
      const auto slowdownIn = [&](const nlohmann::json& times) {
        return times[partition].get<double>() / times["all"].get<double>();
      };
      const double slowdown = slowdownIn(live);
      const Prediction one = pacedSlowdown(sourcePath(format("tests/data/h100/corpus/{}.gpurr", recording)), partition,
                                           slowdown, constants.at(program));
      std::cout << format(
          "{} under {} slows by {:.2f}x; paced, the card is {:+.1f}% off and the simulator {:+.0f}% ({:.0f}%)\n",
          program, partition, slowdown, 100 * (slowdownIn(replayed.at(program)) / slowdown - 1), 100 * one.error,
          100 * one.stated);
      errors.add(one);
    }
  }
  return errors;
}

bool holds(bool isTrue, std::string_view claim) {
  if (!isTrue) std::cout << "missed: " << claim << '\n';
  return isTrue;
}

bool checkLeftOut(std::span<const CorpusProgram> programs) {
  const ConstantsWithout constants = fitWithoutEach(programs);
  const Summary summary = summarize(programs, constants);
  const Errors paced = pacedErrors(constants);
  const std::array results = {holds(summary.whole.mean() <= 0.03, "3% on average with no mask"),
                              holds(summary.masked.mean() <= 0.08, "8% on average under masks"),
                              holds(summary.afterMasked.mean() <= 0.03, "3% on average after one run"),
                              holds(summary.afterMasked.worst() <= 0.20, "20% at worst after one run"),
                              holds(summary.all.partWithin() >= 0.90, "90% within their stated error"),
                              holds(summary.all.medianStated() <= 0.12, "a median stated error of 12%"),
                              holds(paced.partWithin() == 1, "paced slowdowns within their stated error")};
  return std::ranges::all_of(results, std::identity());
}

}  // namespace
}  // namespace gpurr::test

int main(int count, char** arguments) {
  using namespace gpurr::test;
  const std::string_view mode = count > 1 ? arguments[1] : "";
  try {
    if (mode.empty()) return checkLeftOut(corpusPrograms()) ? 0 : 1;
    if (mode != "fit") throw std::invalid_argument("usage: corpus [fit]");
    std::cout << describe(fitConstants(corpusPrograms())) << '\n';
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
