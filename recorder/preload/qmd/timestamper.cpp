#include "recorder/preload/qmd/timestamper.h"

#include <algorithm>

#include "recorder/preload/qmd/qmd_trap.h"

namespace gpurr::inline recorder {

using message::TimestampSlot;

Timestamper::Timestamper(const Driver& driver, const Outbox& outbox, QmdTap& tap)
    : driver_(driver),
      outbox_(outbox),
      memory_(outbox.channel().mapTimestamps()),
      timestamps_(registerHostMemory(driver, memory_.bytes())),
      kernels_(driver) {
  tap.hold();
  tap_ = {&tap, &QmdTap::release};
}

TimestampSlot Timestamper::mark(CUstream stream) const {
  QmdTrap trap(timestamps());
  kernels_.launchEmpty(stream);
  return trap.caught().empty() ? TimestampSlot::none : trap.caught().back().slot;
}

// A sample is off by as much as its kernel had to wait, as it does while another process has the GPU.
void Timestamper::sampleClock(CUstream stream) const {
  using namespace std::chrono_literals;
  constexpr size_t kWanted = 15;
  constexpr Nanoseconds kPrompt = 40us;
  constexpr Nanoseconds kUseless = 500us;
  constexpr Nanoseconds kPatience = 500ms;

  std::multimap<Nanoseconds, message::ClockSampled> byRoundTrip;
  const auto hasEnough = [&] { return byRoundTrip.size() >= kWanted && byRoundTrip.rbegin()->first <= kPrompt; };
  for (const Nanoseconds began = hostNow(); !hasEnough() && hostNow() - began < kPatience;) {
    const TimestampSlot slot = mark(stream);
    const Nanoseconds issued = hostNow();
    while (driver_.streamQuery.attempt(stream) == CUDA_ERROR_NOT_READY) continue;  // a wait might sleep
    const Nanoseconds roundTrip = hostNow() - issued;
    driver_.streamSynchronize(stream);
    if (slot == TimestampSlot::none) return;
    if (const auto ended = outbox_.channel().takeTimestamp(slot))
      byRoundTrip.emplace(roundTrip, message::ClockSampled{issued, *ended});
    if (byRoundTrip.size() > kWanted) byRoundTrip.erase(std::prev(byRoundTrip.end()));
  }
  if (byRoundTrip.empty()) return;
  if (byRoundTrip.begin()->first > kUseless)
    outbox_.lose(Harm::measurement, "another process kept the GPU busy, so the times are not true");

  std::vector<message::ClockSampled> samples;
  for (const auto& [roundTrip, sample] : byRoundTrip) {
    if (roundTrip <= byRoundTrip.begin()->first + kPrompt) samples.push_back(sample);
  }
  std::ranges::sort(samples, {}, [](const message::ClockSampled& sample) { return sample.gpu - sample.host; });
  outbox_.send(samples[samples.size() / 2]);
}

}  // namespace gpurr::inline recorder
