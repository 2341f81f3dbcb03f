#include "tests/replayer/simulator/corpus/fit.h"

#include <cmath>
#include <future>
#include <numeric>

#include "support/format.h"
#include "support/text.h"

namespace gpurr::test {
namespace {

using sim::Constants;
using Given = CorpusProgram::Given;

// Of a constant's logarithm.
constexpr double kProbingStep = 0.15;
constexpr double kLongestStep = 0.4;
// Keeps a constant that hardly matters near its nominal value.
constexpr double kStiffness = 0.004;
constexpr double kStepOfStated = 0.03;
// Over nine in ten, since a program that is left out errs more than those that were fitted.
constexpr double kPartWithin = 0.95;
// Errors that cancel in one program need not do so in the next.
constexpr double kWeightOfKernels = 0.5;
// Errors below these all count alike.
constexpr double kNoiseOfTotal = 0.01;
constexpr double kNoiseOfKernel = 0.001;
constexpr int kReweightings = 12;
constexpr int kSweeps = 200;

struct Field {
  std::string name;
  double* value;
  double nominal = 0;  // a round value that it is drawn towards; none for a part of the stated error
};

std::vector<Field> fieldsOf(Constants& constants) {
  std::vector<Field> fields;
  for (const auto& [name, kind] :
       {std::pair("streaming", &constants.streaming), std::pair("tiled", &constants.tiled)}) {
    fields.insert(fields.end(),
                  {{format("{}.latency", name), &kind->latency, 2400},
                   {format("{}.shortestWave", name), &kind->shortestWave, kind == &constants.tiled ? 2500.0 : 600.0},
                   {format("{}.relief", name), &kind->relief, 0.08},
                   {format("{}.traffic", name), &kind->traffic, 1}});
  }
  fields.insert(fields.end(), {{"gpcsToSaturate", &constants.gpcsToSaturate, 2},
                               {"halfQueued", &constants.halfQueued, 70'000},
                               {"memoryRate", &constants.memoryRate, 2800},
                               {"cacheRate", &constants.cacheRate, 5500},
                               {"cacheBytes", &constants.cacheBytes, 30e6},
                               {"rateOfSm", &constants.rateOfSm, 60},
                               {"waveLatency", &constants.waveLatency, 600},
                               {"blockStart", &constants.blockStart, 0.6},
                               {"oddsOfSms", &constants.oddsOfSms, 3},
                               {"negligibleRate", &constants.negligibleRate, 100},
                               {"implausibleRate", &constants.implausibleRate, 4000},
                               {"usualRate", &constants.usualRate, 1500},
                               {"launchLead", &constants.launchLead, 200},
                               {"graphLead", &constants.graphLead, 3500},
                               {"hostCopyLatency", &constants.hostCopyLatency, 4000},
                               {"deviceWorkLatency", &constants.deviceWorkLatency, 1500},
                               {"errors.ofNewPartition", &constants.errors.ofNewPartition},
                               {"errors.ofGuess", &constants.errors.ofGuess},
                               {"errors.ofBoundBySms", &constants.errors.ofBoundBySms},
                               {"errors.commonPart", &constants.errors.commonPart},
                               {"errors.ofDoubts", &constants.errors.ofDoubts}});
  return fields;
}

// The error of a total, or what one kernel adds to it. The slopes are by the logarithm of each constant.
struct Row {
  const CorpusProgram* program = nullptr;
  double weight = 0;
  double error = 0;
  double stated = 0;  // zero for a kernel
  std::vector<double> slopesOfError;
  std::vector<double> slopesOfLogStated;
};
using Steps = std::vector<double>;

double dot(const std::vector<double>& slopes, const Steps& steps) {
  return std::inner_product(slopes.begin(), slopes.end(), steps.begin(), 0.0);
}

Constants moved(Constants constants, const Steps& steps) {
  for (size_t index = 0; const Field& field : fieldsOf(constants)) *field.value *= std::exp(steps[index++]);
  return constants;
}

std::vector<Row> rowsAt(const Constants& constants, std::span<const CorpusProgram> programs) {
  std::vector<Row> rows;
  for (const CorpusProgram& program : programs) {
    for (const Given given : CorpusProgram::kEachGiven) {
      const std::vector<Prediction> predictions = program.predict(given, constants);
      const double weight = 1 / static_cast<double>(predictions.size() * programs.size());
      for (const Prediction& one : predictions) {
        if (!program.isProbe()) rows.push_back({&program, weight, one.error, one.stated});
        for (const double error : one.ofKernels) rows.push_back({&program, weight * kWeightOfKernels, error});
      }
    }
  }
  return rows;
}

class Fitter {
 public:
  Fitter(const Constants& start, std::span<const CorpusProgram> programs)
      : start_(start), fields_(fieldsOf(start_)), rows_(rowsAt(start, programs)) {
    for (size_t field = 0; field < fields_.size(); ++field) {
      const auto rowsAfter = [&](double step) {
        Steps steps(fields_.size());
        steps[field] = step;
        return rowsAt(moved(start, steps), programs);
      };
      std::future<std::vector<Row>> pending = std::async(std::launch::async, rowsAfter, -kProbingStep);
      const std::vector<Row> above = rowsAfter(kProbingStep);
      const std::vector<Row> below = pending.get();
      for (size_t at = 0; at < rows_.size(); ++at) {
        rows_[at].slopesOfError.push_back((above[at].error - below[at].error) / (2 * kProbingStep));
        if (rows_[at].stated > 0)
          rows_[at].slopesOfLogStated.push_back(std::log(above[at].stated / below[at].stated) / (2 * kProbingStep));
      }
    }
  }

  Steps bestSteps(const CorpusProgram* without = nullptr) const {
    Steps steps(fields_.size());
    for (int round = 0; round < kReweightings; ++round) lowerErrors(steps, without);
    fitStatedErrors(steps, without);
    return steps;
  }

 private:
  // Least squares, weighted so that they lower log(1 + |error|): one program that no constant can help does not decide.
  void lowerErrors(Steps& steps, const CorpusProgram* without) const {
    std::vector<Steps> curvature(steps.size(), Steps(steps.size()));
    Steps gradient(steps.size());
    for (const Row& row : rows_) {
      if (row.program == without) continue;
      const double error = std::abs(row.error + dot(row.slopesOfError, steps));
      const double weight = row.weight / std::max(error, row.stated > 0 ? kNoiseOfTotal : kNoiseOfKernel) / (1 + error);
      for (size_t one = 0; one < steps.size(); ++one) {
        const double lever = weight * row.slopesOfError[one];
        if (lever == 0) continue;
        gradient[one] += lever * row.error;
        for (size_t other = 0; other < steps.size(); ++other) curvature[one][other] += lever * row.slopesOfError[other];
      }
    }
    for (size_t one = 0; one < steps.size(); ++one) {
      if (fields_[one].nominal > 0) gradient[one] += kStiffness * std::log(*fields_[one].value / fields_[one].nominal);
    }
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (size_t one = 0; one < steps.size(); ++one) {
        steps[one] = 0;
        const double best = -(gradient[one] + dot(curvature[one], steps)) / (curvature[one][one] + kStiffness);
        steps[one] = std::clamp(best, -kLongestStep, kLongestStep);
      }
    }
  }

  // This loss is least where the stated errors are the wanted quantile of the true ones.
  double lossOfStated(const Steps& steps, const CorpusProgram* without) const {
    double loss = 0;
    for (const Row& row : rows_) {
      if (row.stated == 0 || row.program == without) continue;
      const double beyond = std::abs(row.error + dot(row.slopesOfError, steps)) -
                            row.stated * std::exp(dot(row.slopesOfLogStated, steps));
      loss += row.weight * beyond * (beyond > 0 ? kPartWithin : kPartWithin - 1);
    }
    return loss;
  }

  void fitStatedErrors(Steps& steps, const CorpusProgram* without) const {
    double least = lossOfStated(steps, without);
    for (bool hasMoved = true; std::exchange(hasMoved, false);) {
      for (size_t field = 0; field < steps.size(); ++field) {
        for (const double step : {kStepOfStated, -kStepOfStated}) {
          Steps tried = steps;
          if (fields_[field].nominal > 0 || std::abs(tried[field] += step) > kLongestStep) continue;
          if (const double loss = lossOfStated(tried, without); loss < least) {
            std::tie(least, steps, hasMoved) = std::tuple(loss, tried, true);
          }
        }
      }
    }
  }

  Constants start_;
  std::vector<Field> fields_;
  std::vector<Row> rows_;
};

}  // namespace

Constants fitConstants(std::span<const CorpusProgram> programs) {
  Constants constants;
  // Shorter and shorter steps keep it from swinging, since the errors are not quite linear.
  for (const double part : {1.0, 0.8, 0.6, 0.5}) {
    Steps steps = Fitter(constants, programs).bestSteps();
    for (double& step : steps) step *= part;
    constants = moved(constants, steps);
  }
  return constants;
}

std::map<std::string, Constants> fitWithoutEach(std::span<const CorpusProgram> programs) {
  const Fitter fitter({}, programs);
  std::map<std::string, Constants> constants;
  for (const CorpusProgram& program : programs) {
    if (!program.isProbe()) constants[program.name()] = moved({}, fitter.bestSteps(&program));
  }
  return constants;
}

std::string describe(Constants constants) {
  std::vector<std::string> parts;
  for (const Field& field : fieldsOf(constants)) parts.push_back(format("{} {:.3g}", field.name, *field.value));
  return joined(parts);
}

}  // namespace gpurr::test
