#include "replayer/simulator/bottleneck.h"

namespace gpurr::sim {
namespace {

// For a kernel whose arguments are unknown, as in a profile.
constexpr double kOddsOfMemoryIfTiled = 2.2;
constexpr double kOddsOfMemoryIfStreaming = 0.8;

double trafficRateOf(const Grid& grid, SimTime body, double bytesInReach, const Constants& constants) {
  const double rate = bytesInReach / body;
  const double trust = 1 / (1 + fourth(rate / constants.implausibleRate));
  return trust * rate * classOf(grid, constants).traffic + (1 - trust) * constants.usualRate;
}

double bandwidthFor(double bytes, const Constants& constants) {
  const double overflow = bytes / constants.cacheBytes;
  return constants.memoryRate + (constants.cacheRate - constants.memoryRate) / (1 + overflow * overflow);
}

}  // namespace

Bottlenecks guessBottlenecks(const Grid& grid, const Footprint& footprint, SimTime body, double bytesInReach,
                             const Constants& constants) {
  if (body <= 0) return {};
  const double starts = fourth(static_cast<double>(grid.blocks) * constants.blockStart / body);
  if (bytesInReach == 0) {
    const double sms = 1 / (1 + (grid.isTiled() ? kOddsOfMemoryIfTiled : kOddsOfMemoryIfStreaming) + starts);
    return {sms, 1 - sms};
  }

  const double wanted = trafficRateOf(grid, body, bytesInReach, constants);
  const double bandwidth = bandwidthFor(wanted * body, constants);
  const double rate = std::min(wanted, bandwidth);
  const double busySms = static_cast<double>(std::min<uint64_t>(grid.blocks, footprint.sms));

  const double sms =
      fourth(rate / busySms / constants.rateOfSm) + fourth(timeOfWaves(grid, footprint) * constants.waveLatency / body);
  const double memory = fourth(rate / bandwidth);
  const double unexplained = std::max(0.0, 1 - sms - memory - starts);
  const double all = sms + memory + starts + unexplained;
  const double traffic = rate * rate / (rate * rate + constants.negligibleRate * constants.negligibleRate);
  return {(sms + unexplained * constants.oddsOfSms / (traffic + constants.oddsOfSms)) / all, memory / all, traffic};
}

SimTime roughTimeOf(const Grid& grid, const Footprint& footprint, double bytesInReach, const Constants& constants) {
  const SimTime ofWaves = timeOfWaves(grid, footprint) * classOf(grid, constants).shortestWave;
  return ofWaves + bytesInReach / bandwidthFor(bytesInReach, constants);
}

}  // namespace gpurr::sim
