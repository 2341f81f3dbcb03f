#include "recorder/preload/qmd/qmd_tap.h"

#include "gpu/qmd_layouts.h"
#include "recorder/preload/qmd/qmd_trap.h"

namespace gpurr::inline recorder {
namespace {

using qmd_callback::kBeforeUpload;
using qmd_callback::kDomain;

void keepAs(const QmdLayout* layout, std::byte* qmd, message::Qmd& copy, DeviceAddress timestamps, Channel& channel) {
  const size_t size = layout != nullptr ? layout->bytes() : kSmallestQmdBytes;
  copy.size = static_cast<uint32_t>(size);
  // In one piece it would be a `rep movs`, which is slow to start.
  constexpr size_t kPiece = 128;
  static_assert(kSmallestQmdBytes % kPiece == 0 && kLargestQmdBytes == kSmallestQmdBytes + kPiece);
#pragma GCC unroll 3
  for (size_t at = 0; at < size; at += kPiece) std::memcpy(&copy.bytes[at], qmd + at, kPiece);
  std::memset(copy.bytes.data() + size, 0, copy.bytes.size() - size);
  if (layout == nullptr || timestamps == DeviceAddress{} || !layout->canTimestamp({qmd, size})) [[unlikely]]
    return;

  copy.slot = channel.claimTimestampSlot();
  if (copy.slot != message::TimestampSlot::none) [[likely]]
    layout->requestTimestamp({qmd, size}, timestamps + number(copy.slot) * sizeof(Timestamp));
}

[[gnu::noinline]] void keepAny(std::byte* qmd, message::Qmd& copy, DeviceAddress timestamps, Channel& channel) {
  keepAs(QmdLayout::ofLive(qmd), qmd, copy, timestamps, channel);
}

// With a constant layout, the compiler works out where each field is.
void keep(std::byte* qmd, message::Qmd& copy, DeviceAddress timestamps, Channel& channel) {
  static constexpr QmdLayout kHopper(qmd_layouts::kHopper);
  if (kHopper.describes(qmd)) [[likely]]
    return keepAs(&kHopper, qmd, copy, timestamps, channel);
  keepAny(qmd, copy, timestamps, channel);
}

}  // namespace

void QmdTap::hold() {
  const std::scoped_lock lock(mutex_);
  if (surrendered_) throw unavailable("a profiler has asked for the driver's one callback slot");
  if (table_ == nullptr) table_ = &qmd_callback::tableOf(driver_);
  ++windows_;
  if (updateSubscription() != CUDA_SUCCESS) {
    --windows_;
    updateSubscription();
    throw qmd_callback::slotIsTaken();
  }
  wasEverHeld_ = true;
}

void QmdTap::release() {
  const std::scoped_lock lock(mutex_);
  if (windows_ == 0) return;  // surrendered since
  --windows_;
  updateSubscription();
}

bool QmdTap::surrender() {
  const std::scoped_lock lock(mutex_);
  surrendered_ = true;
  const bool wasHeld = windows_.exchange(0) > 0;
  if (wasHeld) updateSubscription();
  return wasHeld;
}

CUresult QmdTap::updateSubscription() {
  if (windows_ == 0 && programsFunction_ == nullptr) {
    const std::optional<uint32_t> handle = std::exchange(subscription_, std::nullopt);
    return handle ? table_->unsubscribe(*handle) : CUDA_SUCCESS;
  }
  uint32_t handle = subscription_.value_or(0);
  if (!subscription_) {
    if (const CUresult result = table_->subscribe(&handle, onCallback, this); result != CUDA_SUCCESS) return result;
    subscription_ = handle;
  }
  return table_->enable(windows_ > 0 || programWantsQmds_ ? 1 : 0, handle, kDomain, kBeforeUpload);
}

[[gnu::flatten]] void QmdTap::onCallback(void* self, int domain, int id, const qmd_callback::Arguments* arguments) {
  const QmdTap& tap = *static_cast<QmdTap*>(self);
  const bool isQmd = domain == kDomain && id == kBeforeUpload;
  const qmd_callback::Function programs = tap.programsFunction_;
  if (programs != nullptr && (!isQmd || tap.programWantsQmds_)) [[unlikely]]
    programs(tap.programsUser_, domain, id, arguments);
  if (std::byte* qmd = qmd_callback::qmdIn(domain, id, arguments); qmd != nullptr && tap.windows_ > 0) [[likely]]
    tap.onQmd(qmd);
}

void QmdTap::onQmd(std::byte* qmd) const noexcept {
  try {
    QmdTrap* trap = QmdTrap::innermost();
    if (trap == nullptr) [[unlikely]]
      return outbox_.lose(Harm::work, "a kernel was launched outside every call that gpurr sees");
    if (const std::optional<DeviceAddress> timestamps = trap->timestamps()) [[likely]]
      keep(qmd, trap->add(), *timestamps, outbox_.channel());
  } catch (const std::exception&) {
    return;  // out of memory; the collector counts a launch without a QMD
  }
}

const void* QmdTap::tableForProgram(const void* driversTable) {
  // A table starts with its size.
  const auto bytes = loadUnaligned<size_t>(driversTable);
  if (bytes < sizeof(qmd_callback::Table) || bytes > 4096) return driversTable;

  const std::scoped_lock lock(mutex_);
  if (tableCopy_.empty()) {
    offered_ = this;
    table_ = static_cast<const qmd_callback::Table*>(driversTable);
    qmd_callback::Table ours = *table_;
    ours.subscribe = programSubscribes;
    ours.unsubscribe = programUnsubscribes;
    ours.enable = programEnables;
    tableCopy_.resize(divideUp(bytes, sizeof(uintptr_t)));
    std::memcpy(tableCopy_.data(), driversTable, bytes);
    std::memcpy(tableCopy_.data(), &ours, sizeof ours);
  }
  return tableCopy_.data();
}

CUresult QmdTap::programSubscribes(uint32_t* handle, qmd_callback::Function function, void* user) {
  QmdTap& tap = *offered_;
  const std::scoped_lock lock(tap.mutex_);
  if (tap.programsFunction_ != nullptr) return CUDA_ERROR_ALREADY_ACQUIRED;
  tap.programsUser_ = user;
  tap.programsFunction_ = function;
  const CUresult result = tap.updateSubscription();
  if (result != CUDA_SUCCESS) tap.programsFunction_ = nullptr;
  *handle = tap.subscription_.value_or(0);
  return result;
}

CUresult QmdTap::programUnsubscribes(uint32_t /*handle*/) {
  QmdTap& tap = *offered_;
  const std::scoped_lock lock(tap.mutex_);
  tap.programsFunction_ = nullptr;
  tap.programWantsQmds_ = false;
  return tap.updateSubscription();
}

CUresult QmdTap::programEnables(uint32_t enabled, uint32_t handle, int domain, int id) {
  QmdTap& tap = *offered_;
  const std::scoped_lock lock(tap.mutex_);
  if (domain != kDomain || id != kBeforeUpload) return tap.table_->enable(enabled, handle, domain, id);
  tap.programWantsQmds_ = enabled != 0;
  return tap.updateSubscription();
}

}  // namespace gpurr::inline recorder
