#include "replayer/simulator/scaling.h"

#include <cmath>

namespace gpurr::sim {
namespace {

struct KernelClass {
  SimTime latency;        // the gap, the start and the drain, which no partition changes
  double relief;          // the part of a wave's time that is due to other SMs' traffic
  double gpcsToSaturate;  // how many GPCs saturate the memory system
  double usualSmTime;     // the assumed part of its time that SMs limit, without calibration
};
constexpr KernelClass kStreaming{3200, 0.25, 1.4, 0.78};
constexpr KernelClass kTiled{4600, 0.1, 3.4, 0.98};

// A tiled kernel among tiny ones is handed little data, so it must be reading weights, and is bound by memory.
constexpr double kSmTimeAmongTinyKernels = 0.45;
constexpr double kTinyFill = 0.1;
constexpr double kAmpleFill = 0.3;

// One SM's bandwidth is limited, so this part of a GPU's SMs is needed to use all of it.
constexpr double kSmsToSaturate = 0.27;
// A persistent kernel of this length has handed half its tiles to blocks in advance, and queues the rest.
constexpr SimTime kHalfQueued = 80'000;
// After several waves, blocks of uneven length no longer start in step.
constexpr double kInStepAfterWaves = 0.5;
// How much faster a last wave runs on a nearly idle GPU.
constexpr double kQuietTail = 0.15;
// Long before bandwidth runs out, others' traffic evicts a kernel's lines from L2 and lengthens its every miss.
constexpr double kSlowdownBesideHog = 0.75;
// Times that differ by less than this count as two measurements of one time.
constexpr double kNoise = 0.05;

// Bottlenecks add as fourth powers: the largest decides, with a soft knee. Unlike pow(), square roots give the same
// bits on every machine.
double fourth(double value) { return value * value * value * value; }
double fourthRoot(double value) { return std::sqrt(std::sqrt(value)); }

// Fourth powers of the time that each bottleneck alone would take, relative to its own on some footprint.
struct Strain {
  double sms = 1;
  double memory = 1;

  Strain operator/(const Strain& other) const { return {sms / other.sms, memory / other.memory}; }
  double mixed(double smWeight) const { return smWeight * sms + (1 - smWeight) * memory; }
};

class Curve {
 public:
  explicit Curve(const MeasuredKernel& kernel)
      : kernel_(kernel),
        class_(kernel.grid.isTiled() ? kTiled : kStreaming),
        latency_(std::min(class_.latency, kernel.samples.front().time)),
        body_(kernel.samples.front().time - latency_),
        inStep_(partInStep()),
        onWidest_(strainOverWholeGpu(kernel.grid, kernel.samples.front().footprint)),
        smWeight_(fittedSmWeight()) {}

  SimTime timeOn(const Grid& grid, const Footprint& footprint) const {
    return latency_ + body_ * fourthRoot(strainOn(grid, footprint).mixed(smWeight_));
  }
  // How long its traffic would keep the whole memory system busy.
  SimTime memoryTime() const { return body_ * fourthRoot((1 - smWeight_) / onWidest_.memory); }

 private:
  double partInStep() const {
    const Footprint& whole = kernel_.onWholeGpu;
    const bool isPersistent = kernel_.grid.isTiled() && kernel_.grid.blocks == whole.blocksPerWave;
    if (isPersistent) return kHalfQueued / (kHalfQueued + body_);
    return kernel_.grid.blocks > whole.blocksPerWave ? kInStepAfterWaves : 1;
  }

  // Of the busiest SM, in blocks.
  double workOn(const Grid& grid, const Footprint& footprint) const {
    const auto full = static_cast<double>(footprint.fullWaves);
    const double fluid = static_cast<double>(grid.blocks) / footprint.blocksPerWave;
    double waves = timeOfWaves(grid, footprint);
    if (full > 0) waves -= kQuietTail * (1 - (fluid - full)) * (waves - full);
    return (inStep_ * waves + (1 - inStep_) * std::max(1.0, fluid)) * grid.occupancy.blocksPerSm;
  }

  double memoryStrainOn(const Footprint& footprint) const {
    return 1 + fourth(class_.gpcsToSaturate * footprint.inBusiestGpc / footprint.blocksPerWave);
  }

  Strain strainOverWholeGpu(const Grid& grid, const Footprint& footprint) const {
    const double work = workOn(grid, footprint) / workOn(kernel_.grid, kernel_.onWholeGpu);
    const double sms = fourth(work > 1 ? work - class_.relief * (work - 1) : work);
    const double memory = memoryStrainOn(footprint) / memoryStrainOn(kernel_.onWholeGpu);
    return {sms, std::min(memory, std::max(sms, 1.0))};
  }

  Strain strainOn(const Grid& grid, const Footprint& footprint) const {
    return strainOverWholeGpu(grid, footprint) / onWidest_;
  }

  double weightOnWidest(double smTimeOnWholeGpu) const {
    const double weight = fourth(smTimeOnWholeGpu);
    return weight * onWidest_.sms / onWidest_.mixed(weight);
  }

  double usualSmTime() const {
    if (!kernel_.grid.isTiled()) return class_.usualSmTime;
    const double ample = std::clamp((kernel_.neighbourFill - kTinyFill) / (kAmpleFill - kTinyFill), 0.0, 1.0);
    return kSmTimeAmongTinyKernels + ample * (class_.usualSmTime - kSmTimeAmongTinyKernels);
  }

  // Least squares, in which the usual weight counts as one weak sample.
  double fittedSmWeight() const {
    double evidence = kNoise * kNoise;
    double sum = evidence * weightOnWidest(usualSmTime());
    for (const Sample& sample : std::span(kernel_.samples).subspan(1)) {
      if (body_ == 0) break;
      const Strain strain = strainOn(kernel_.grid, sample.footprint);
      const double measured = fourth(std::max(0.0, sample.time - latency_) / body_);
      const double trust = body_ / (latency_ + body_) / std::max(1.0, measured);
      const double lever = (strain.sms - strain.memory) * trust;
      evidence += lever * lever;
      sum += lever * (measured - strain.memory) * trust;
    }
    return std::clamp(sum / evidence, weightOnWidest(kSmsToSaturate), 1.0);
  }

  const MeasuredKernel& kernel_;
  const KernelClass& class_;
  SimTime latency_;
  SimTime body_;  // the rest of its time on the widest partition
  double inStep_;
  Strain onWidest_;
  double smWeight_;
};

// The curve's error at the samples, interpolated to the point where the curve gives `time`.
double correctionAt(SimTime time, const Curve& curve, const MeasuredKernel& kernel) {
  struct Point {
    SimTime time;
    double correction;
  };
  std::vector<Point> points;
  for (const Sample& sample : kernel.samples) {
    const SimTime modelled = curve.timeOn(kernel.grid, sample.footprint);
    points.push_back({modelled, sample.time / modelled});
  }
  const auto averagedAround = [&](const Point& centre) {
    double sum = 0;
    double count = 0;
    for (const Point& point : points) {
      if (std::abs(point.time - centre.time) > kNoise * centre.time) continue;
      sum += point.correction;
      ++count;
    }
    return sum / count;
  };
  std::ranges::stable_sort(points, {}, &Point::time);
  const auto above = std::ranges::upper_bound(points, time, {}, &Point::time);
  if (above == points.begin()) return averagedAround(points.front());
  if (above == points.end()) return averagedAround(points.back());
  const Point& below = above[-1];
  const double progress = (1 / below.time - 1 / time) / (1 / below.time - 1 / above->time);
  return (1 - progress) * averagedAround(below) + progress * averagedAround(*above);
}

}  // namespace

Prediction predict(const MeasuredKernel& kernel, const Grid& grid, const Footprint& footprint) {
  const Curve curve(kernel);
  const auto measured = std::ranges::find(kernel.samples, footprint, &Sample::footprint);
  SimTime time = measured != kernel.samples.end() ? measured->time : curve.timeOn(grid, footprint);
  if (measured == kernel.samples.end() && kernel.samples.size() > 1) time *= correctionAt(time, curve, kernel);

  SimTime distance = time;
  for (const Sample& sample : kernel.samples) distance = std::min(distance, std::abs(time - sample.time));
  const double busySms = static_cast<double>(std::min<uint64_t>(grid.blocks, footprint.sms));
  const double mostBandwidth = std::min(1.0, busySms / (kSmsToSaturate * kernel.onWholeGpu.sms));
  return {time, std::min(curve.memoryTime() / time, mostBandwidth), distance};
}

double slowdownByBandwidth(double own, double others) {
  const double queueing = 1 + kSlowdownBesideHog * std::min(1.0, others);
  return std::max(queueing, fourthRoot(1 + (fourth(own + others) - fourth(own))));
}

}  // namespace gpurr::sim
