#include "recorder/preload/stamper.h"

#include <algorithm>

#include "recorder/preload/qmd_trap.h"

namespace gpurr {

using message::StampSlot;

Stamper::Stamper(const Driver& driver, const Outbox& outbox, QmdTap& tap)
    : driver_(driver),
      outbox_(outbox),
      memory_(outbox.channel().mapStamps()),
      stamps_(registerHostMemory(driver, memory_.bytes())),
      kernels_(driver) {
  tap.hold();
  tap_ = {&tap, &QmdTap::release};
}

StampSlot Stamper::mark(CUstream stream) const {
  QmdTrap trap(stamps());
  kernels_.launchEmpty(stream);
  return trap.caught().empty() ? StampSlot::none : trap.caught().back().slot;
}

void Stamper::sampleClock(CUstream stream) const {
  constexpr int kTries = 15;
  std::vector<message::ClockSampled> samples;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const StampSlot slot = mark(stream);
    const Nanoseconds issued = hostNow();
    driver_.streamSynchronize(stream);
    if (slot == StampSlot::none) return;
    if (const auto ended = outbox_.channel().takeStamp(slot)) samples.push_back({issued, *ended});
  }
  if (samples.empty()) return;
  std::ranges::sort(samples, {}, [](const message::ClockSampled& sample) { return sample.gpu - sample.host; });
  outbox_.send(samples[samples.size() / 2]);
}

}  // namespace gpurr
