#include "recorder/preload/stamper.h"

#include <algorithm>

#include "driver/builtin_kernels.h"
#include "recorder/preload/qmd_trap.h"

namespace gpurr {

using message::StampSlot;

Stamper::Stamper(const Driver& driver, Outbox& outbox)
    : driver_(driver),
      outbox_(outbox),
      stamps_(registerHostMemory(driver, outbox.channel().stampMemory())),
      subscription_(std::in_place, driver, [this](std::byte* qmd) { onQmd(qmd); }) {}

void Stamper::onQmd(std::byte* qmd) noexcept {
  try {
    QmdTrap* trap = QmdTrap::innermost();
    if (trap == nullptr) {
      outbox_.lose(Harm::work, "a kernel was launched outside every call that gpurr sees");
    } else if (trap->keeps()) {
      keep(qmd, trap->caught());
    }
  } catch (const std::exception&) {
    return;  // out of memory; the collector counts a launch without a QMD
  }
}

void Stamper::keep(std::byte* qmd, std::vector<message::Qmd>& kept) {
  const QmdLayout* layout = QmdLayout::ofLive(qmd);
  message::Qmd& copy = kept.emplace_back();
  copy.size = static_cast<uint32_t>(layout != nullptr ? layout->bytes() : kSmallestQmdBytes);
  std::memcpy(copy.bytes.data(), qmd, copy.size);
  if (layout == nullptr || layout->decode({qmd, copy.size}).stampAddress) return;

  copy.slot = outbox_.channel().claimStampSlot();
  if (copy.slot == StampSlot::none) return;
  layout->requestStamp({qmd, copy.size}, stamps_.get() + number(copy.slot) * sizeof(Stamp));
}

void Stamper::sampleClock(CUstream stream) {
  constexpr int kTries = 15;
  const BuiltinKernels kernels(driver_);
  std::vector<message::ClockSampled> samples;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    QmdTrap trap(QmdTrap::Mode::keep);
    kernels.launchEmpty(stream);
    const Nanoseconds issued = hostNow();
    driver_.streamSynchronize(stream);
    if (trap.caught().empty() || trap.caught().back().slot == StampSlot::none) continue;
    if (const auto ended = outbox_.channel().takeStamp(trap.caught().back().slot)) samples.push_back({issued, *ended});
  }
  if (samples.empty()) return;
  std::ranges::sort(samples, {}, [](const message::ClockSampled& sample) { return sample.gpu - sample.host; });
  outbox_.send(samples[samples.size() / 2]);
}

}  // namespace gpurr
