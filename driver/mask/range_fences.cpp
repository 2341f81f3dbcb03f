#include "driver/mask/range_fences.h"

#include <atomic>
#include <cstdio>
#include <map>

#include "driver/nvtx_hooks.h"
#include "gpu/fence.h"
#include "support/text.h"

namespace gpurr {
namespace {

// A range that has a rule. Those that began later have higher serials, and zero stands for none.
struct Match {
  uint64_t serial = 0;
  size_t rule = 0;

  auto operator<=>(const Match&) const = default;
};

// Unlike the system's ids, these are never used again.
uint64_t threadSerial() {
  static std::atomic<uint64_t> threads;
  thread_local const uint64_t serial = ++threads;
  return serial;
}

class OpenRanges {
 public:
  // Never destroyed, since programs launch until their last moment.
  static OpenRanges& ofThisProcess() {
    static OpenRanges& ranges = *new OpenRanges;
    return ranges;
  }

  int push(const char* domain, const std::string& name) {
    const std::scoped_lock lock(mutex_);
    std::vector<Match>& stack = pushed_[threadSerial()][domain];
    stack.push_back(std::max(matchOf(name), stack.empty() ? Match() : stack.back()));
    return static_cast<int>(stack.size()) - 1;
  }

  int pop(const char* domain) {
    const std::scoped_lock lock(mutex_);
    auto& byDomain = pushed_[threadSerial()];
    std::vector<Match>& stack = byDomain[domain];
    const int level = static_cast<int>(stack.size()) - 1;
    if (level >= 0) stack.pop_back();
    if (stack.empty()) byDomain.erase(domain);
    if (byDomain.empty()) pushed_.erase(threadSerial());
    return level;
  }

  uint64_t start(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    if (const Match match = matchOf(name); match.serial != 0) started_[match.serial] = match;
    return serials_;
  }

  void end(uint64_t serial) {
    const std::scoped_lock lock(mutex_);
    started_.erase(serial);
  }

  const std::string* latestGlob() {
    if (globs_.empty()) return nullptr;
    const std::scoped_lock lock(mutex_);
    Match latest = started_.empty() ? Match() : started_.rbegin()->second;
    if (const auto own = pushed_.find(threadSerial()); own != pushed_.end()) {
      for (const auto& [domain, stack] : own->second) latest = std::max(latest, stack.back());
    }
    return latest.serial == 0 ? nullptr : &globs_[latest.rule];
  }

 private:
  OpenRanges() {
    const char* fence = std::getenv(kFenceVariable);
    if (fence == nullptr) return;
    for (const Fence::Rule& rule : Fence::decode(fence).rules) {
      if (rule.kind == Fence::Rule::Kind::range) globs_.push_back(rule.glob);
    }
  }

  // Every range takes a serial. The last rule wins.
  Match matchOf(const std::string& name) {
    ++serials_;
    for (size_t rule = globs_.size(); rule-- > 0;) {
      if (globs_[rule] == name || matchesGlob(globs_[rule], name)) return {serials_, rule};
    }
    return {};
  }

  std::vector<std::string> globs_;
  std::mutex mutex_;
  uint64_t serials_ = 0;
  // By thread and domain. Each entry holds the innermost match so far, so only the last needs to be looked at.
  std::map<uint64_t, std::map<const char*, std::vector<Match>>> pushed_;
  std::map<uint64_t, Match> started_;  // these are for every thread
};

template <class Result, class Body>
Result guarded(const Body& body) noexcept {
  try {
    return body(OpenRanges::ofThisProcess());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpurr: an NVTX range is not followed: %s\n", error.what());
    return Result();
  }
}

struct RangeHooks {
  template <class Name>
  static int push(const char* domain, Name name) {
    return guarded<int>([&](OpenRanges& ranges) { return ranges.push(domain, nvtx::textOf(name)); });
  }
  static int pop(const char* domain) {
    return guarded<int>([&](OpenRanges& ranges) { return ranges.pop(domain); });
  }
  template <class Name>
  static uint64_t start(const char* /*domain*/, Name name) {
    return guarded<uint64_t>([&](OpenRanges& ranges) { return ranges.start(nvtx::textOf(name)); });
  }
  static void end(const char* /*domain*/, uint64_t range) {
    guarded<void>([&](OpenRanges& ranges) { ranges.end(range); });
  }
  template <class Name>
  static const char* registerText(const char* /*domain*/, Name name) {
    return guarded<const char*>([&](OpenRanges&) { return nvtx::intern(nvtx::textOf(name)); });
  }
};

}  // namespace

const std::string* globOfOpenRange() { return OpenRanges::ofThisProcess().latestGlob(); }

// NOLINTNEXTLINE(readability-identifier-naming): NVTX chose the name
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t getExportTable) {
  return nvtx::install<RangeHooks>(getExportTable);
}

}  // namespace gpurr
