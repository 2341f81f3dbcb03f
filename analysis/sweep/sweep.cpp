#include "analysis/sweep/sweep.h"

#include "analysis/compare/measured.h"
#include "support/error.h"

namespace gpurr::inline analysis {
namespace {

using Point = Sweep::Point;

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
    measureNewPoints();
    if (options_.target) result_.target = options_.target->given(result_.points.front().time);
    if (options_.sizes.empty()) refine();

    std::ranges::stable_sort(result_.points, {},
                             [](const Point& point) { return std::pair(point.layout.empty(), point.sms); });
    result_.smallest = smallestWithinTarget();
    result_.knee = kneeBy([](const Point& point) { return point.time; });
    for (size_t kernel = 0; kernel < result_.kernels.size(); ++kernel)
      result_.kernels[kernel].knee = kneeBy([&](const Point& point) { return point.kernels[kernel]; });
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
      Result result = job_.run(settings[index]);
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

    const std::vector<KernelTime> kernels = scope_.kernelTimesIn(trace_, run);
    if (result_.runs.empty()) {
      for (const KernelTime& kernel : std::span(kernels).first(std::min(kernels.size(), options_.topKernels)))
        result_.kernels.push_back({kernel.name});
    }
    for (const Sweep::Kernel& kernel : result_.kernels)
      point.kernels.push_back(std::ranges::find(kernels, kernel.name, &KernelTime::name)->time);
  }

  std::optional<size_t> smallestWithinTarget() const {
    const auto rank = [](const Point& point) { return std::pair(point.sms, point.time); };
    std::optional<size_t> best;
    for (size_t index = 0; result_.target && index < result_.points.size(); ++index) {
      const Point& point = result_.points[index];
      if (point.obstacle || point.time > *result_.target) continue;
      if (!best || rank(point) < rank(result_.points[*best])) best = index;
    }
    return best;
  }

  // Time falls in steps and may even rise with more SMs, so a binary search could miss the answer.
  void refine() {
    const std::optional<size_t> found = smallestWithinTarget();
    if (!found) return;
    const uint32_t enough = result_.points[*found].sms;
    uint32_t tooFew = 0;
    for (const Point& point : result_.points) tooFew = point.sms < enough ? std::max(tooFew, point.sms) : tooFew;
    for (uint32_t sms = tooFew + 1; sms < std::min(enough, topology_.smCount()); ++sms) addSize(sms);
    measureNewPoints();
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
  Sweep result_;
};

}  // namespace

Sweep sweep(LoadedJob& job, const Scope& scope, const SweepOptions& options) {
  if (job.job().protocol != Protocol::alone) throw badInput("a sweep is of one trace that runs alone");
  return Sweeper(job, scope, options).sweep();
}

}  // namespace gpurr::inline analysis
