#include "analysis/sweep/sweep.h"

#include <cmath>

#include "analysis/compare/measured.h"
#include "analysis/sweep/predictions.h"
#include "analysis/sweep/until_interrupted.h"
#include "gpu/kernel_name.h"
#include "replayer/deadlock.h"
#include "support/diagnostics.h"
#include "support/error.h"

namespace gpurr::inline analysis {
namespace {

using Point = Sweep::Point;

// A partition that is this much slower than a smaller one of its layout gets a note.
constexpr double kNotablySlower = 1.05;

enum class Margin : uint8_t { none, expectedError };

class Sweeper {
 public:
  Sweeper(LoadedJob& job, const Scope& scope, const SweepOptions& options)
      : job_(job),
        trace_(*job.job().members.front().trace),
        topology_(job.device().topology),
        scope_(scope),
        options_(options) {}

  Sweep sweep() && {
    result_.points.push_back({"all", "", topology_.smCount()});
    for (const uint32_t sms : options_.sizes.empty() ? usualSizes(topology_) : options_.sizes) addSize(sms);
    result_.wasInterrupted = !untilInterrupted(options_.isInterrupted, [&] {
      measureNewPoints();
      if (!options_.sizes.empty()) return;
      refine(Margin::none);
      refine(Margin::expectedError);
    });
    if (result_.runs.empty()) throw interruptedTooEarly();
    std::erase_if(result_.points, [](const Point& point) { return !point.obstacle && point.time == Nanoseconds(); });

    std::ranges::stable_sort(result_.points, {},
                             [](const Point& point) { return std::pair(point.layout.empty(), point.sms); });
    result_.smallest = smallestWithinTarget(Margin::none);
    result_.recommended = smallestWithinTarget(Margin::expectedError);
    result_.knee = kneeBy([](const Point& point) { return point.time; });
    for (size_t kernel = 0; kernel < result_.kernels.size(); ++kernel)
      result_.kernels[kernel].knee = kneeBy([&](const Point& point) { return point.kernels[kernel]; });
    if (result_.runs.front().info.origin == RunOrigin::simulator) explainPredictions();
    return std::move(result_);
  }

 private:
  void addSize(uint32_t asked) {
    for (const std::string& layout : options_.layouts) {
      const Partition partition = PartitionSpec(format("{}/{}", asked, layout)).resolve(topology_);
      const std::string spelling = format("{}/{}", partition.smCount(), layout);
      if (partition.isWhole() || std::ranges::count(result_.points, spelling, &Point::partition) > 0) continue;
      result_.points.push_back({spelling, layout, partition.smCount(), job_.obstacle(Setting::of({spelling}))});
    }
  }

  void measureNewPoints() {
    std::vector<Point*> points;
    std::vector<Setting> settings;
    for (Point& point : std::span(result_.points).subspan(std::exchange(measured_, result_.points.size()))) {
      if (point.obstacle) continue;
      points.push_back(&point);
      settings.push_back(Setting::of({point.partition}));
    }
    if (settings.empty()) return;
    job_.prepare(settings);
    for (size_t index = 0; index < settings.size(); ++index) {
      interruptionPoint();
      Result result;
      try {
        result = job_.run(settings[index]);
      } catch (const PredictedDeadlock& deadlock) {
        if (result_.runs.empty()) throw;  // on the whole GPU, so there is nothing to compare with
        points[index]->obstacle = deadlock.what();
        continue;
      }
      addNew(result_.diagnostics, result.diagnostics);
      Run& run = result.byMember.front().alone;
      take(*points[index], run);
      result_.runs.push_back(options_.keepsRuns ? std::move(run) : Run{std::move(run.info)});
    }
  }

  void take(Point& point, const Run& run) {
    const std::vector<Nanoseconds> times = scope_.timesIn(run);
    if (times.empty()) throw bug("the replay in {} timed nothing of {}", point.partition, scope_.name);
    // A green context rounds the number up.
    point.sms = Measured{trace_, run}.smCount();
    point.time = medianOf(times);
    point.tail = tailOf(times);
    point.judged = options_.target ? options_.target->judgedOf(times, point.time) : point.time;
    point.expectedError = run.info.expectedError;
    if (options_.target && result_.runs.empty()) {
      result_.target = options_.target->given(point.time);
      result_.percentile = options_.target->percentile;
    }
    if (result_.runs.empty()) errorOnWholeGpu_ = point.expectedError;

    const std::vector<KernelTime> kernels = scope_.kernelTimesIn(trace_, run);
    if (result_.runs.empty()) {
      for (const KernelTime& kernel : std::span(kernels).first(std::min(kernels.size(), options_.topKernels)))
        result_.kernels.push_back({kernel.name});
    }
    for (const Sweep::Kernel& kernel : result_.kernels)
      point.kernels.push_back(std::ranges::find(kernels, kernel.name, &KernelTime::name)->time);
    for (const KernelTime& kernel : kernels) timesOfKernels_[point.partition][kernel.name] = kernel.time;
  }

  std::optional<size_t> smallestWithinTarget(Margin margin) const {
    const auto rank = [](const Point& point) { return std::pair(point.sms, point.time); };
    std::optional<size_t> best;
    for (size_t index = 0; result_.target && index < result_.points.size(); ++index) {
      const Point& point = result_.points[index];
      const double error =
          margin == Margin::none ? 0 : errorAgainst(*options_.target, point.expectedError, errorOnWholeGpu_);
      if (point.obstacle || !meets(*result_.target, point.judged, error)) continue;
      if (!best || rank(point) < rank(result_.points[*best])) best = index;
    }
    return best;
  }

  // Time falls in steps and may even rise with more SMs, so a binary search could miss the answer.
  void refine(Margin margin) {
    const std::optional<size_t> found = smallestWithinTarget(margin);
    if (!found) return;
    const uint32_t enough = result_.points[*found].sms;
    uint32_t tooFew = 0;
    for (const Point& point : result_.points) tooFew = point.sms < enough ? std::max(tooFew, point.sms) : tooFew;
    for (uint32_t sms = tooFew + 1; sms < std::min(enough, topology_.smCount()); ++sms) addSize(sms);
    measureNewPoints();
  }

  void explainPredictions() {
    const size_t shown =
        result_.recommended.value_or(result_.smallest.value_or(result_.knee.value_or(result_.points.size() - 1)));
    for (Run& run : result_.runs) {
      if (run.info.partition != result_.points[shown].partition) dropNotesAboutPartition(run.info);
    }
    for (const Point& point : result_.points) {
      const Point* fastest = &point;
      for (const Point& smaller : std::span(std::as_const(result_.points).data(), &point)) {
        const bool isComparable = !smaller.obstacle && (point.layout.empty() || smaller.layout == point.layout);
        if (isComparable && smaller.time < fastest->time) fastest = &smaller;
      }
      if (!point.obstacle && ratioOf(point.time, fastest->time) > kNotablySlower) noteWaveEffect(point, *fastest);
    }
  }

  void noteWaveEffect(const Point& point, const Point& smaller) {
    const auto& times = timesOfKernels_[point.partition];
    auto& timesOnFewer = timesOfKernels_[smaller.partition];
    const auto grown = std::ranges::max_element(
        times, {}, [&](const auto& kernel) { return kernel.second - timesOnFewer[kernel.first]; });
    if (grown == times.end()) return;
    const double excess = ratioOf(point.time, smaller.time) - 1;
    result_.diagnostics.push_back(diagnostics::slowerOnMoreSms(point.partition, std::lround(100 * excess),
                                                               smaller.partition, shortName(grown->first)));
  }

  template <class TimeOf>
  std::optional<size_t> kneeBy(const TimeOf& timeOf) const {
    std::vector<size_t> positions;
    std::vector<ScalingPoint> curve;
    for (size_t index = 0; index < result_.points.size(); ++index) {
      if (result_.points[index].obstacle) continue;
      positions.push_back(index);
      curve.push_back({result_.points[index].sms, timeOf(result_.points[index])});
    }
    const std::optional<size_t> knee = kneeOf(curve);
    return knee ? std::optional(positions[*knee]) : std::nullopt;
  }

  LoadedJob& job_;
  const Trace& trace_;
  const Topology topology_;
  const Scope& scope_;
  const SweepOptions& options_;

  size_t measured_ = 0;  // of the points
  double errorOnWholeGpu_ = 0;
  std::map<std::string, std::map<std::string, Nanoseconds>> timesOfKernels_;  // by partition
  Sweep result_;
};

}  // namespace

Sweep sweep(LoadedJob& job, const Scope& scope, const SweepOptions& options) {
  if (job.job().protocol != Protocol::alone) throw badInput("a sweep is of one trace that runs alone");
  return Sweeper(job, scope, options).sweep();
}

}  // namespace gpurr::inline analysis
