// Prints the simulator's errors on the programs that nothing was fitted to, and fails if they are worse than the manual
// says. `corpus fitted` prints those on the other programs, and `corpus fit` finds the constants from them.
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
  Errors whole, masked, interrupted, afterWhole, afterMasked, afterBoth, all;
};

Summary summarize(std::span<const CorpusProgram> programs) {
  Summary summary;
  const std::array rows = {std::tuple(Given::recording, "recording", &summary.masked),
                           std::tuple(Given::wholeGpuReplay, "whole replay", &summary.afterWhole),
                           std::tuple(Given::oneMaskedReplay, "masked replay", &summary.afterMasked),
                           std::tuple(Given::bothReplays, "both replays", &summary.afterBoth)};
  for (const CorpusProgram& program : programs) {
    const bool looksInterrupted = program.looksInterrupted();
    std::cout << program.name() << (looksInterrupted ? ", whose recording looks interrupted\n" : "\n");
    for (const auto& [given, title, errors] : rows) {
      std::cout << format("  {:<14}", title);
      for (const Prediction& one : program.predict(given, {})) {
        std::cout << format("  {} {:+.0f}% ({:.0f}%)", one.partition, 100 * one.error, 100 * one.stated);
        Errors& ofRecording = one.partition == "all" ? summary.whole : *errors;
        (given != Given::recording ? *errors : looksInterrupted ? summary.interrupted : ofRecording).add(one);
        summary.all.add(one);
      }
      std::cout << '\n';
    }
  }
  std::cout << format("\n{:<36}{:>6}{:>8}{:>8}{:>8}{:>16}{:>8}\n", "", "count", "mean", "median", "worst",
                      "median stated", "within");
  summary.whole.print("from the recording, no mask");
  summary.masked.print("from the recording, under masks");
  summary.interrupted.print("from one that looks interrupted");
  summary.afterWhole.print("with a replay on the whole GPU");
  summary.afterMasked.print(format("with a replay under {}", CorpusProgram::kCalibratingRun));
  summary.afterBoth.print("with both");
  summary.all.print("all");
  return summary;
}

// Against what each program itself slowed by under `gpurr run`.
Errors pacedErrors() {
  const std::map<std::string, std::string> recordings = {{"gromacs", "gromacs-paced.gpurr"},
                                                         {"gpt2_sampling", "unseen/gpt2_sampling.gpurr"},
                                                         {"conjugate_gradient", "fitted/conjugate_gradient.gpurr"}};
  Errors errors;
  std::ifstream lines(sourcePath("tests/data/h100/corpus/live.jsonl"));
  for (std::string line; std::getline(lines, line);) {
    const nlohmann::json live = nlohmann::json::parse(line);
    const std::string program = live["program"];
    for (const std::string partition : {"50%", "32"}) {
      const double slowdown = live["step_ns"][partition].get<double>() / live["step_ns"]["all"].get<double>();
      const Prediction one =
          pacedSlowdown(sourcePath("tests/data/h100/corpus/" + recordings.at(program)), partition, slowdown);
      std::cout << format("{} under {} slows by {:.2f}x; paced, the simulator is {:+.0f}% off ({:.0f}%)\n", program,
                          partition, slowdown, 100 * one.error, 100 * one.stated);
      errors.add(one);
    }
  }
  return errors;
}

bool holds(bool isTrue, std::string_view claim) {
  if (!isTrue) std::cout << "missed: " << claim << '\n';
  return isTrue;
}

bool checkUnseen() {
  const Summary summary = summarize(unseenPrograms());
  const Errors paced = pacedErrors();
  const std::array results = {holds(summary.whole.mean() <= 0.02, "2% on average with no mask"),
                              holds(summary.masked.mean() <= 0.15, "15% on average under masks"),
                              holds(summary.afterMasked.mean() <= 0.04, "4% on average after one run"),
                              holds(summary.afterBoth.mean() <= 0.03, "3% on average after two"),
                              holds(summary.all.partWithin() >= 0.90, "90% within their stated error"),
                              holds(paced.worst() <= 0.30, "paced slowdowns within 30%")};
  return std::ranges::all_of(results, std::identity());
}

}  // namespace
}  // namespace gpurr::test

int main(int count, char** arguments) {
  using namespace gpurr::test;
  const std::string_view mode = count > 1 ? arguments[1] : "";
  try {
    if (mode.empty()) return checkUnseen() ? 0 : 1;
    if (mode == "fitted") {
      summarize(fittedPrograms());
    } else if (mode == "fit") {
      std::cout << describe(fitConstants(fittedPrograms())) << '\n';
    } else {
      throw std::invalid_argument("usage: corpus [fitted | fit]");
    }
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
