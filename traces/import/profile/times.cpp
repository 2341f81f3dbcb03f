#include "traces/import/profile/times.h"

#include <algorithm>

#include "support/diagnostics.h"

namespace gpurr::inline traces {
namespace {

using Work = ProcessEvents::Work;

// CUPTI writes zero for a timestamp that it could not take. The clocks of host and GPU differ by far less than a
// second.
bool isUntimed(const Work& work, const ProcessEvents& events) {
  if (work.time == kImpossibleTime || work.time == Interval{}) return true;
  const ProcessEvents::Call* call = events.callOf(work.correlation);
  return work.time.start == Nanoseconds(0) && call != nullptr && call->time.start > std::chrono::seconds(1);
}

// A dependent launch may overlap the one before it, but two more cannot both end first. A graph's nodes can.
uint64_t cutWorkThatOutlastsItsStream(std::vector<Work>& work) {
  struct Followers {
    const Work* next = nullptr;
    const Work* afterNext = nullptr;
  };
  std::map<int64_t, Followers> byStream;
  uint64_t cut = 0;
  for (size_t index = work.size(); index-- > 0;) {
    Work& one = work[index];
    if (one.isGraphNode) continue;
    auto& [next, afterNext] = byStream[one.stream];
    if (afterNext != nullptr && std::max(next->time.end, afterNext->time.end) < one.time.end) {
      one.time.end = next->time.start;
      ++cut;
    }
    afterNext = std::exchange(next, &one);
  }
  return cut;
}

}  // namespace

void mendTimes(ProcessEvents& events, Imported& imported) {
  std::vector<Work>& work = events.work;
  const uint64_t untimed = std::erase_if(work, [&](const Work& one) { return isUntimed(one, events); });
  if (work.empty()) throw badInput("none of its GPU work has a possible start and duration");
  std::ranges::stable_sort(work, {}, [](const Work& one) { return one.time.start; });
  const uint64_t cut = cutWorkThatOutlastsItsStream(work);

  constexpr std::chrono::hours kLongestProfile(24 * 30);
  if (work.back().time.start - work.front().time.start > kLongestProfile) {
    throw badInput("its GPU work starts over more than 30 days, so its times are not on one clock");
  }
  if (untimed > 0) {
    imported.notes.push_back(diagnostics::untimedWorkLeftOut(untimed));
    imported.trace.gaps.losses.push_back({"work that the profile gave no possible time", untimed, false});
  }
  if (cut > 0) {
    imported.notes.push_back(diagnostics::impossibleDurationsCut(cut));
    imported.trace.gaps.losses.push_back({"the end of work that the profile made impossibly long", cut, false});
  }
}

}  // namespace gpurr::inline traces
