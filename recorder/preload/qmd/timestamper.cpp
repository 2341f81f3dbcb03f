#include "recorder/preload/qmd/timestamper.h"

#include <sys/mman.h>

#include <algorithm>

#include "recorder/preload/qmd/qmd_trap.h"
#include "recorder/preload/window/stall.h"

namespace gpurr::inline recorder {
namespace {

using message::TimestampSlot;

// Before Hopper a release has only 40 bits for its address, so the memory is mapped a second time, low down.
Owned<MutableBytes> withinReach(const Driver& driver, MutableBytes memory) {
  constexpr int kHopper = 9;
  CUdevice device = 0;
  int major = 0;
  driver.ctxGetDevice(&device);
  driver.deviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  if (major >= kHopper) return {memory, nullptr};

  void* low = mmap(nullptr, memory.size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  if (low == MAP_FAILED || mremap(memory.data(), 0, memory.size(), MREMAP_MAYMOVE | MREMAP_FIXED, low) != low)
    throw systemError("cannot map the timestamps at a low address");
  return {{static_cast<std::byte*>(low), memory.size()},
          [](MutableBytes alias) { munmap(alias.data(), alias.size()); }};
}

}  // namespace

Timestamper::Timestamper(const Driver& driver, const Outbox& outbox, QmdTap& tap)
    : driver_(driver),
      outbox_(outbox),
      memory_(outbox.channel().mapTimestamps()),
      reachable_(withinReach(driver, memory_.bytes())),
      timestamps_(registerHostMemory(driver, reachable_.get())),
      kernels_(driver) {
  tap.hold();
  tap_ = {&tap, &QmdTap::release};
  if (timestampsArrive()) return;
  timestamps_ = {};
  outbox_.send(message::Notice{"recording without times: this GPU did not write the time of a test launch"});
}

bool Timestamper::timestampsArrive() const {
  const TimestampSlot slot = mark(CU_STREAM_LEGACY);
  const QmdTrap ignoring;
  kernels_.launchEmpty(CU_STREAM_LEGACY);  // a timestamp can trail the driver's own signal of completion
  driver_.streamSynchronize(CU_STREAM_LEGACY);
  return slot != TimestampSlot::none && outbox_.channel().takeTimestamp(slot).has_value();
}

TimestampSlot Timestamper::mark(CUstream stream) const {
  QmdTrap trap(timestamps());
  kernels_.launchEmpty(stream);
  return trap.caught().empty() ? TimestampSlot::none : trap.caught().back().slot;
}

// A sample is off by as much as its kernel had to wait, as it does while another process has the GPU.
void Timestamper::sampleClock() const {
  using namespace std::chrono_literals;
  constexpr size_t kWanted = 15;
  constexpr Nanoseconds kPrompt = 40us;
  constexpr Nanoseconds kUseless = 500us;
  // The program is paused meanwhile.
  const Nanoseconds patience =
      std::min<Nanoseconds>(outbox_.settings().pausesMatter() ? 20ms : 500ms, Stall::timeLeft() / 2);

  std::multimap<Nanoseconds, message::ClockSampled> byRoundTrip;
  const auto hasEnough = [&] { return byRoundTrip.size() >= kWanted && byRoundTrip.rbegin()->first <= kPrompt; };
  const Nanoseconds began = hostNow();
  do {
    const TimestampSlot slot = mark(CU_STREAM_LEGACY);
    const Nanoseconds issued = hostNow();
    while (driver_.streamQuery.attempt(CU_STREAM_LEGACY) == CUDA_ERROR_NOT_READY) continue;  // a wait might sleep
    const Nanoseconds roundTrip = hostNow() - issued;
    driver_.streamSynchronize(CU_STREAM_LEGACY);
    if (slot == TimestampSlot::none) return;
    if (const auto ended = outbox_.channel().takeTimestamp(slot))
      byRoundTrip.emplace(roundTrip, message::ClockSampled{issued, *ended});
    if (byRoundTrip.size() > kWanted) byRoundTrip.erase(std::prev(byRoundTrip.end()));
  } while (!hasEnough() && hostNow() - began < patience);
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
