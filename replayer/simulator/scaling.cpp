#include "replayer/simulator/scaling.h"

#include "replayer/simulator/bottleneck.h"

namespace gpurr::sim {
namespace {

// Above this guess of the part of its time that SMs limit, memory can matter little.
constexpr double kSurelyBySms = 0.98;

// One SM's bandwidth is limited, so this part of a GPU's SMs is needed to use all of it.
constexpr double kSmsToSaturate = 0.27;
// Long before bandwidth runs out, others' traffic evicts a kernel's lines from L2 and lengthens its every miss.
constexpr double kSlowdownBesideHog = 0.75;
// A kernel that draws this part of the bandwidth suffers half of that.
constexpr double kHalfSensitive = 0.02;
// Times that differ by less than this count as two measurements of one time.
constexpr double kNoise = 0.05;

// Fourth powers of the time that each bottleneck alone would take, relative to its own on some footprint.
struct Strain {
  double sms = 1;
  double memory = 1;

  Strain operator/(const Strain& other) const { return {sms / other.sms, memory / other.memory}; }
  double mixed(double smWeight) const { return smWeight * sms + (1 - smWeight) * memory; }
};

bool isPersistent(const MeasuredKernel& kernel) {
  return kernel.grid.isTiled() && kernel.grid.blocks == kernel.onWholeGpu.blocksPerWave;
}

class Curve {
 public:
  explicit Curve(const MeasuredKernel& kernel)
      : kernel_(kernel),
        constants_(*kernel.constants),
        class_(classOf(kernel.grid, constants_)),
        latency_(std::min(class_.latency - (kGapInStream - kernel.gap) + kernel.samples.front().interruption,
                          kernel.samples.front().time)),
        body_(kernel.samples.front().time - latency_),
        inStep_(isPersistent(kernel) ? constants_.halfQueued / (constants_.halfQueued + body_) : 1),
        guess_(guessBottlenecks(kernel.grid, kernel.samples.front().footprint, body_, kernel.bytesInReach, constants_)),
        onWidest_(strainOverWholeGpu(kernel.grid, kernel.samples.front().footprint)),
        smWeight_(fittedSmWeight()) {}

  SimTime timeOn(const Grid& grid, const Footprint& footprint) const {
    const SimTime byBottlenecks = latency_ + body_ * fourthRoot(strainOn(grid, footprint).mixed(smWeight_));
    // A kernel that is all latency still pays that for each wave.
    const Sample& widest = kernel_.samples.front();
    const SimTime gap = std::min(kernel_.gap, widest.time);
    const SimTime wave =
        std::min(class_.shortestWave, (widest.time - gap) / timeOfWaves(kernel_.grid, widest.footprint));
    return std::max(byBottlenecks, gap + wave * timeOfWaves(grid, footprint));
  }
  // How long its traffic would keep the whole memory system busy.
  SimTime memoryTime() const {
    const double memory = kernel_.bytesInReach > 0 ? std::min(1 - smWeight_, guess_.memory) : 1 - smWeight_;
    return body_ * fourthRoot(memory / onWidest_.memory);
  }
  Prediction::Basis basis() const {
    if (kernel_.samples.size() > 1) return Prediction::Basis::fit;
    return fourthRoot(guess_.sms) > kSurelyBySms ? Prediction::Basis::boundBySms : Prediction::Basis::guess;
  }

 private:
  // Of the busiest SM, in blocks.
  double workOn(const Grid& grid, const Footprint& footprint) const {
    const double inWaves = timeOfWaves(grid, footprint);
    const double fluid = static_cast<double>(grid.blocks) / footprint.blocksPerWave;
    return (inStep_ * inWaves + (1 - inStep_) * (fluid > 1 ? fluid : inWaves)) * grid.occupancy.blocksPerSm;
  }

  double memoryStrainOn(const Footprint& footprint) const {
    return 1 + fourth(constants_.gpcsToSaturate * footprint.inBusiestGpc / footprint.blocksPerWave);
  }

  Strain strainOverWholeGpu(const Grid& grid, const Footprint& footprint) const {
    const double work = workOn(grid, footprint) / workOn(kernel_.grid, kernel_.onWholeGpu);
    const double sms = fourth(work > 1 ? work - class_.relief * guess_.traffic * (work - 1) : work);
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

  // Least squares, in which the guessed weight counts as one weak sample.
  double fittedSmWeight() const {
    double evidence = kNoise * kNoise;
    double sum = evidence * weightOnWidest(fourthRoot(guess_.sms));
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
  const Constants& constants_;
  const KernelClass& class_;
  SimTime latency_;
  SimTime body_;  // the rest of its time on the widest partition
  double inStep_;
  Bottlenecks guess_;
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

// Below the narrowest measurement, any slowdown beyond the measured trend is a guess.
SimTime beyondTrend(const MeasuredKernel& kernel, const Grid& grid, const Footprint& footprint, SimTime time) {
  if (kernel.samples.size() == 1) return 0;
  const Sample& widest = kernel.samples.front();
  const Sample& narrowest = kernel.samples.back();
  const double narrowestWaves = timeOfWaves(kernel.grid, narrowest.footprint);
  const double measuredWaves = narrowestWaves - timeOfWaves(kernel.grid, widest.footprint);
  const double furtherWaves = timeOfWaves(grid, footprint) - narrowestWaves;
  if (furtherWaves <= 0) return 0;
  const SimTime eachWave = measuredWaves > 0 ? std::max(0.0, narrowest.time - widest.time) / measuredWaves : 0;
  return std::max(0.0, time - narrowest.time - eachWave * furtherWaves);
}

}  // namespace

Prediction predict(const MeasuredKernel& kernel, const Grid& grid, const Footprint& footprint) {
  const Curve curve(kernel);
  const auto measured = std::ranges::find(kernel.samples, footprint, &Sample::footprint);
  SimTime time = measured != kernel.samples.end() ? measured->time : curve.timeOn(grid, footprint);
  if (measured == kernel.samples.end() && kernel.samples.size() > 1) time *= correctionAt(time, curve, kernel);

  const Sample& nearest =
      *std::ranges::min_element(kernel.samples, {}, [&](const Sample& sample) { return std::abs(time - sample.time); });
  const SimTime distance = std::abs(time - nearest.time);
  const double busySms = static_cast<double>(std::min<uint64_t>(grid.blocks, footprint.sms));
  const double mostBandwidth = std::min(1.0, busySms / (kSmsToSaturate * kernel.onWholeGpu.sms));
  const double moreWaves = timeOfWaves(grid, footprint) / timeOfWaves(kernel.grid, nearest.footprint);
  const bool mayHaveFixedTiles = isPersistent(kernel) && kernel.samples.size() == 1 && distance > 0;
  return {.time = time,
          .bandwidth = std::min(curve.memoryTime() / time, mostBandwidth),
          .extrapolated = distance,
          .beyondTrend = beyondTrend(kernel, grid, footprint, time),
          .ifTilesAreFixed = mayHaveFixedTiles ? std::max(time, nearest.time * moreWaves) : time,
          .doubt = nearest.doubt * time / nearest.time,
          .interruption = nearest.interruption,
          .basis = curve.basis()};
}

double slowdownByBandwidth(double own, double others) {
  const double queueing = 1 + kSlowdownBesideHog * std::min(1.0, others) * own / (own + kHalfSensitive);
  return std::max(queueing, fourthRoot(1 + (fourth(own + others) - fourth(own))));
}

}  // namespace gpurr::sim
