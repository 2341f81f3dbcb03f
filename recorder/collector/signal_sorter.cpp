#include "recorder/collector/signal_sorter.h"

#include <algorithm>

namespace gpurr::inline recorder {
namespace {

using namespace std::chrono_literals;

// The kernel signals a group's members at once, but a busy machine can keep the caller from relaying for a while.
constexpr auto kWaitForDirect = 10ms;
constexpr auto kWaitForRelayed = 1s;

}  // namespace

void SignalSorter::add(int signal, Route route, Clock::time_point now) {
  const auto twin = std::ranges::find_if(waiting_, [&](const Waiting& one) {
    return one.sorted.signal == signal && one.route != route && !one.sorted.wentToGroup;
  });
  if (twin != waiting_.end()) {
    *twin = {{signal, true}, route, now};
  } else if (!callerRelays_) {
    waiting_.push_back({{signal, true}, route, now});
  } else {
    waiting_.push_back({{signal, false}, route, route == Route::direct ? now + kWaitForRelayed : now + kWaitForDirect});
  }
}

std::optional<SignalSorter::Sorted> SignalSorter::take(Clock::time_point now) {
  const auto found = std::ranges::find_if(waiting_, [&](const Waiting& one) { return one.due <= now; });
  if (found == waiting_.end()) return std::nullopt;
  const Sorted sorted = found->sorted;
  waiting_.erase(found);
  return sorted;
}

}  // namespace gpurr::inline recorder
