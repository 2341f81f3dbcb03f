#include "analysis/sweep/sweep.h"

#include "analysis/compare/measured.h"
#include "support/error.h"

namespace gpurr::inline analysis {
namespace {

using Point = Sweep::Point;

class Sweeper {
 public:
  Sweeper(const Trace& trace, const Device& device, const Scope& scope, const SweepRequest& request,
          const ReplayAll& replay)
      : trace_(trace), device_(device), scope_(scope), request_(request), replay_(replay) {}

  Sweep sweep() && {
    makePlan(trace_, device_, requestFor("all", scope_.launches));  // what cannot run anywhere is an error
    result_.points.push_back({"all", "", device_.topology.smCount()});
    for (const uint32_t sms : request_.sizes.empty() ? usualSizes(device_.topology) : request_.sizes) addSize(sms);
    measureNewPoints();
    if (request_.target) result_.target = request_.target->given(result_.points.front().time);
    if (request_.sizes.empty()) refine();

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
    for (const std::string& layout : request_.layouts) {
      const Partition partition = PartitionSpec(format("{}/{}", asked, layout)).resolve(device_.topology);
      const std::string spelling = format("{}/{}", partition.smCount(), layout);
      if (partition.isWhole() || std::ranges::count(result_.points, spelling, &Point::partition) > 0) continue;
      result_.points.push_back(
          {spelling, layout, partition.smCount(), obstacleTo(trace_, device_, requestFor(spelling, scope_.launches))});
    }
  }

  void measureNewPoints() {
    std::vector<Point*> points;
    std::vector<PlanRequest> requests;
    for (Point& point : std::span(result_.points).subspan(std::exchange(measured_, result_.points.size()))) {
      if (point.obstacle) continue;
      points.push_back(&point);
      requests.push_back(requestFor(point.partition, scope_.launches));
    }
    if (requests.empty()) return;
    std::vector<Run> runs = replay_(requests);
    for (size_t index = 0; index < runs.size(); ++index) {
      take(*points[index], runs[index]);
      result_.runs.push_back(std::move(runs[index]));
    }
  }

  void take(Point& point, const Run& run) {
    const std::vector<Nanoseconds> times = scope_.timesIn(run);
    if (times.empty()) throw bug("the replay in {} timed nothing of {}", point.partition, scope_.name);
    // The card may be another than the one that was planned for, and a green context rounds up.
    point.sms = Measured{trace_, run}.smCount();
    point.time = medianOf(times);
    point.tail = tailOf(times);

    const std::vector<KernelTime> kernels = scope_.kernelTimesIn(trace_, run);
    if (result_.runs.empty()) {
      for (const KernelTime& kernel : std::span(kernels).first(std::min(kernels.size(), request_.topKernels)))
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

  // Time falls in steps, and may even rise with more SMs, so the gap is measured in full and not halved.
  void refine() {
    const std::optional<size_t> found = smallestWithinTarget();
    if (!found) return;
    const uint32_t enough = result_.points[*found].sms;
    uint32_t tooFew = 0;
    for (const Point& point : result_.points) tooFew = point.sms < enough ? std::max(tooFew, point.sms) : tooFew;
    for (uint32_t sms = tooFew + 1; sms < std::min(enough, device_.topology.smCount()); ++sms) addSize(sms);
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

  const Trace& trace_;
  const Device& device_;
  const Scope& scope_;
  const SweepRequest& request_;
  const ReplayAll& replay_;
  size_t measured_ = 0;  // of the points
  Sweep result_;
};

}  // namespace

Sweep sweep(const Trace& trace, const Device& device, const Scope& scope, const SweepRequest& request,
            const ReplayAll& replay) {
  return Sweeper(trace, device, scope, request, replay).sweep();
}

PlanRequest requestFor(const std::string& partition, LaunchSpan launches) {
  PlanRequest request{.timedLaunches = launches};
  request.partitions.add(PartitionRules::Rule::Level::everything, partition);
  return request;
}

std::optional<std::string> obstacleTo(const Trace& trace, const Device& device, const PlanRequest& request) {
  try {
    makePlan(trace, device, request);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::finding) throw;
    return error.what();
  }
}

}  // namespace gpurr::inline analysis
