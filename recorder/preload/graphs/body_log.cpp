#include "recorder/preload/graphs/body_log.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "recorder/preload/state/process.h"

namespace gpurr::inline recorder {
namespace {

constexpr uint64_t kMostEntries = 1 << 18;

constexpr const char* kSource = R"(
.version 6.0
.target sm_60
.address_size 64

.visible .entry gpurr_mark(.param .u64 countAt, .param .u64 entriesAt, .param .u64 room, .param .u32 bodyIs) {
  .reg .pred %full;
  .reg .u32 %body;
  .reg .u64 %address, %index, %room;
  ld.param.u64 %address, [countAt];
  atom.global.add.u64 %index, [%address], 1;
  ld.param.u64 %room, [room];
  setp.ge.u64 %full, %index, %room;
  @%full ret;
  ld.param.u64 %address, [entriesAt];
  mad.lo.u64 %address, %index, 4, %address;
  ld.param.u32 %body, [bodyIs];
  st.volatile.global.u32 [%address], %body;
  ret;
}
)";

}  // namespace

BodyLog::BodyLog(const Driver& driver) : driver_(driver) {
  CUmodule module = nullptr;
  driver.moduleLoadData(&module, kSource);
  driver.moduleGetFunction(&marker_, module, "gpurr_mark");
  // Until the first watch the count is anything, which is harmless: the marker checks it.
  driver.memAlloc(&count_, sizeof(uint64_t));
  void* entries = nullptr;
  driver.memHostAlloc(&entries, kMostEntries * sizeof(BodyId), CU_MEMHOSTALLOC_DEVICEMAP);
  entries_ = {static_cast<BodyId*>(entries), kMostEntries};
}

CUgraphNode BodyLog::addMarker(CUgraph body, std::span<const CUgraphNode> after, BodyId id) const {
  CUdeviceptr count = count_;
  BodyId* entries = entries_.data();
  uint64_t room = entries_.size();
  std::array<void*, 4> arguments = {&count, static_cast<void*>(&entries), &room, &id};
  const CUDA_KERNEL_NODE_PARAMS parameters{marker_, 1, 1, 1, 1, 1, 1, 0, arguments.data()};
  CUgraphNode node = nullptr;
  driver_.graphAddKernelNode(&node, body, after.data(), after.size(), &parameters);
  return node;
}

std::vector<BodyId> BodyLog::watch(CUstream stream, Nanoseconds patience, const std::function<bool()>& launch) {
  const std::scoped_lock lock(mutex_);
  if (!isAbandoned_) {
    std::ranges::fill(entries_, BodyId::none);
    driver_.memsetD8Async(count_, 0, sizeof(uint64_t), stream);
    if (!launch()) return {};
    isAbandoned_ = !await(stream, patience);
  }
  if (isAbandoned_)
    throw unavailable("a graph with conditional nodes did not end while the recorder waited to see which bodies run");
  const size_t count = countFrom(0);
  if (count == entries_.size())
    throw unavailable("the bodies of a graph's conditional nodes ran more often than the limit of {}", count - 1);
  return {entries_.data(), entries_.data() + count};
}

// A loop that runs until the program stops it fills the log, and so makes no more progress either.
bool BodyLog::await(CUstream stream, Nanoseconds patience) const {
  const OutsideCapture outside(driver_);
  size_t count = 0;
  for (Nanoseconds progressed = hostNow(); hostNow() - progressed < patience; std::this_thread::yield()) {
    if (const CUresult result = driver_.streamQuery.attempt(stream); result != CUDA_ERROR_NOT_READY) {
      driver_.check(result, "cuStreamQuery");
      return true;
    }
    if (const size_t now = countFrom(count); std::exchange(count, now) != now) progressed = hostNow();
  }
  return false;
}

size_t BodyLog::countFrom(size_t known) const {
  while (known < entries_.size() && std::atomic_ref(entries_[known]).load() != BodyId::none) ++known;
  return known;
}

}  // namespace gpurr::inline recorder
