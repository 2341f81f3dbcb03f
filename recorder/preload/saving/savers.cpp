#include "recorder/preload/saving/savers.h"

namespace gpurr::inline recorder {
namespace {

// Where nobody minds a pause, setting a saver up takes about as long as reading a GiB.
constexpr uint64_t kLeastForAnyWindow = 4 * kGiB;

}  // namespace

CUcontext primaryContextOf(const Driver& driver, CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  CUcontext context = nullptr;
  if (driver.primaryCtxGetState.succeeds(device, &flags, &active) && active != 0 &&
      driver.primaryCtxRetain.succeeds(&context, device)) {
    driver.primaryCtxRelease.attempt(device);
  }
  return context;
}

std::shared_ptr<MemorySaver> Savers::of(CUcontext context, CUdevice device) {
  const RecordingSettings& settings = process_.outbox.settings();
  if (!settings.withData) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (const auto found = byContext_.find(context); found != byContext_.end()) return found->second;
  uint64_t bytes = 0;
  for (const LiveAllocation& allocation :
       process_.memory.select(std::bind_front(MemorySaver::takes, std::cref(process_))))
    bytes += allocation.isVisibleIn(context, device) ? allocation.range.size : 0;
  if (isStopped_ || bytes < (settings.pausesMatter() ? kLeastWorthStaging : kLeastForAnyWindow)) return nullptr;
  return byContext_[context] = std::make_shared<MemorySaver>(process_, context, device);
}

std::vector<std::shared_ptr<MemorySaver>> Savers::all() {
  const std::scoped_lock noContextDies(contextsMutex_);
  if (isStopped_ || !process_.outbox.settings().withData) return {};
  std::set<CUcontext> contexts;
  std::set<CUdevice> devices;
  for (const LiveAllocation& allocation :
       process_.memory.select(std::bind_front(MemorySaver::takes, std::cref(process_)))) {
    if (allocation.belongsToDevice()) devices.insert(allocation.device);
    if (allocation.kind == message::MemoryKind::device) contexts.insert(allocation.context);
  }
  for (const CUdevice device : devices) contexts.insert(primaryContextOf(process_.driver, device));
  contexts.erase(nullptr);

  std::vector<std::shared_ptr<MemorySaver>> savers;
  for (CUcontext context : contexts) {
    const CurrentContext current(process_.driver, context);
    CUdevice device = 0;
    if (!process_.driver.ctxGetDevice.succeeds(&device)) continue;  // it has faulted
    if (auto saver = of(context, device)) savers.push_back(std::move(saver));
  }
  return savers;
}

std::unique_lock<std::mutex> Savers::contextWillDie(CUcontext context) {
  std::unique_lock noNewSaver(contextsMutex_);
  const std::scoped_lock lock(mutex_);
  if (const auto dying = byContext_.extract(context)) dying.mapped()->release();
  return noNewSaver;
}

void Savers::stopAll() {
  if (isStopped_) return;
  const std::scoped_lock lock(contextsMutex_, mutex_);
  for (const auto& [context, saver] : byContext_) saver->stop();
  isStopped_ = true;
}

}  // namespace gpurr::inline recorder
