#include "analysis/sweep/scaling.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "support/text.h"
#include "support/typed_text.h"
#include "support/units.h"

namespace gpurr::inline analysis {

Nanoseconds Target::given(Nanoseconds onWholeGpu) const {
  constexpr double kLongest = 0x1p62;
  if (!factor) return time;
  return Nanoseconds(static_cast<int64_t>(std::min(kLongest, *factor * static_cast<double>(onWholeGpu.count()))));
}

Nanoseconds Target::judgedOf(std::vector<Nanoseconds> times, Nanoseconds typical) const {
  if (!percentile || times.empty()) return typical;
  const auto rank = static_cast<int64_t>(std::ceil(*percentile * static_cast<double>(times.size()) / 100));
  const auto chosen = times.begin() + std::clamp<int64_t>(rank, 1, std::ssize(times)) - 1;
  std::ranges::nth_element(times, chosen);
  return *chosen;
}

Target parseTarget(std::string_view typed) {
  std::string text = asKeyword(typed);
  std::optional<double> percentile;
  if (const size_t colon = text.find(':'); text.starts_with('p') && colon != std::string::npos) {
    percentile = parseDecimal(trimmed(text.substr(1, colon - 1)));
    if (!percentile || *percentile <= 0 || *percentile > 100)
      throw badInput("'{}' is not a percentile", text.substr(0, colon)).advising("p99:5ms");
    text = asKeyword(text.substr(colon + 1));
  }
  if (text.ends_with('s')) return {.time = parseDuration(text), .percentile = percentile};
  const auto factor = text.ends_with('x') ? parseDecimal(trimmed(text.substr(0, text.size() - 1))) : std::nullopt;
  if (!factor || *factor <= 0) {
    throw badInput("'{}' is not a target", typed)
        .advising("1.1x for a tenth above the whole GPU's time, 5ms, or p99:5ms");
  }
  return {.factor = factor, .percentile = percentile};
}

std::vector<uint32_t> usualSizes(const Topology& topology) {
  constexpr size_t kSteps = 16;
  const auto step =
      static_cast<uint32_t>(std::max<size_t>(1, topology.tpcs().size() / kSteps) * topology.tpcs().front().sms.size());
  std::vector<uint32_t> sizes;
  for (uint32_t sms = step; sms < topology.smCount(); sms += step) sizes.push_back(sms);
  return sizes;
}

std::optional<size_t> kneeOf(std::span<const ScalingPoint> points) {
  if (points.empty()) return std::nullopt;
  const ScalingPoint whole = std::ranges::max(points, {}, &ScalingPoint::sms);
  std::optional<size_t> knee;
  double widest = 0.1;
  for (size_t index = 0; index < points.size(); ++index) {
    const double lead = ratioOf(whole.time, points[index].time) - static_cast<double>(points[index].sms) / whole.sms;
    if (lead <= widest) continue;
    widest = lead;
    knee = index;
  }
  return knee;
}

double ratioOf(Nanoseconds time, Nanoseconds to) {
  return static_cast<double>(time.count()) / static_cast<double>(std::max<int64_t>(1, to.count()));
}

}  // namespace gpurr::inline analysis
