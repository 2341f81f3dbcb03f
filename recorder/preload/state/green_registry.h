// The program's green contexts. Each has a context handle of its own, but is the primary context with fewer SMs: it has
// the same memory and code, and so belongs in the same trace.
#pragma once

#include <cuda.h>

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <optional>

namespace gpurr::inline recorder {

struct LiveGreenContext {
  CUcontext primary = nullptr;
  CUdevice device = 0;
  uint32_t smCount = 0;
};

class GreenRegistry {
 public:
  void add(CUcontext handle, const LiveGreenContext& green) {
    const std::scoped_lock lock(mutex_);
    byHandle_[handle] = green;
    hasHadAny_ = true;
  }

  void remove(CUcontext handle) {
    const std::scoped_lock lock(mutex_);
    byHandle_.erase(handle);
  }

  [[gnu::noinline]] std::optional<LiveGreenContext> find(CUcontext handle) const {
    const std::scoped_lock lock(mutex_);
    const auto found = byHandle_.find(handle);
    return found != byHandle_.end() ? std::optional(found->second) : std::nullopt;
  }

  // The primary context for a green one, and any other context for itself.
  CUcontext ownerOf(CUcontext handle) const {
    if (!hasHadAny_.load(std::memory_order_relaxed)) [[likely]]
      return handle;
    return find(handle).value_or(LiveGreenContext{handle}).primary;
  }

  // What the program gets in place of a green context that the driver refuses. Its handle is its address.
  struct Substitute {
    CUcontext primary = nullptr;
    CUdevResource sms{};
  };

  void describe(CUdevResourceDesc description, const CUdevResource& sms) {
    const std::scoped_lock lock(mutex_);
    described_[description] = sms;
  }

  CUgreenCtx addSubstitute(CUcontext primary, CUdevResourceDesc description) {
    const std::scoped_lock lock(mutex_);
    return reinterpret_cast<CUgreenCtx>(&substitutes_.emplace_back(Substitute{primary, described_.at(description)}));
  }

  // Null for a handle of the driver's.
  const Substitute* substituteAt(CUgreenCtx handle) const {
    const std::scoped_lock lock(mutex_);
    for (const Substitute& substitute : substitutes_) {
      if (static_cast<const void*>(&substitute) == handle) return &substitute;
    }
    return nullptr;
  }

 private:
  mutable std::mutex mutex_;
  std::map<CUcontext, LiveGreenContext> byHandle_;
  std::map<CUdevResourceDesc, CUdevResource> described_;
  std::list<Substitute> substitutes_;
  std::atomic<bool> hasHadAny_ = false;
};

}  // namespace gpurr::inline recorder
