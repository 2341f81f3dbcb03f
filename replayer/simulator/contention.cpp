#include "replayer/simulator/contention.h"

#include <queue>

namespace gpurr::sim {
namespace {

// For a kernel that got no SM at all: those before it will have to make room, or it must have been very short.
constexpr double kStretchWithoutRoom = 0.5;

class Fitter {
 public:
  Fitter(std::span<const Sighting> kernels, const Profile& profile)
      : kernels_(kernels), origin_(kernels.front().start), scheduler_(profile, 1), stretches_(kernels.size()) {}

  std::vector<double> stretches() && {
    while (const std::optional<SimTime> next = nextEvent()) {
      scheduler_.advanceTo(*next);
      for (const BlockScheduler::Notice& notice : scheduler_.notices()) noteEarlyEnd(notice);
      scheduler_.notices().clear();
      for (; !ends_.empty() && ends_.top().first <= *next; ends_.pop()) cutShort(ends_.top().second);
      for (; started_ < kernels_.size() && kernels_[started_].start - origin_ <= *next; ++started_) start(started_);
      scheduler_.settle();
    }
    return std::move(stretches_);
  }

 private:
  std::optional<SimTime> nextEvent() const {
    std::optional<SimTime> next = scheduler_.nextEvent();
    const auto consider = [&](SimTime time) { next = std::min(next.value_or(time), time); };
    if (started_ < kernels_.size()) consider(kernels_[started_].start - origin_);
    if (!ends_.empty()) consider(ends_.top().first);
    return next;
  }

  void start(uint32_t index) {
    const Sighting& kernel = kernels_[index];
    scheduler_.submit({.job = {0, StepId{index}},
                       .cost = &kernel.cost,
                       .territory = kernel.territory,
                       .priority = kernel.priority,
                       .began = scheduler_.now()});
    ends_.emplace(kernel.end - origin_, index);
  }

  // Only the time that a kernel spent on SMs grows with its waves, not the time that it waited for them.
  void noteEarlyEnd(const BlockScheduler::Notice& notice) {
    const uint32_t index = number(notice.job.step);
    const SimTime spare = kernels_[index].end - origin_ - scheduler_.now();
    stretches_[index] = 1 + std::max(0.0, spare) / std::max(1.0, notice.timeOnSms);
  }

  void cutShort(uint32_t index) {
    if (stretches_[index] > 0) return;
    const auto [onSms, left] = scheduler_.withdraw({0, StepId{index}});
    stretches_[index] = onSms > 0 ? onSms / (onSms + left) : kStretchWithoutRoom;
  }

  using End = std::pair<SimTime, uint32_t>;

  std::span<const Sighting> kernels_;
  SimTime origin_;
  BlockScheduler scheduler_;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  uint32_t started_ = 0;
  std::vector<double> stretches_;  // zero until the kernel has ended
};

}  // namespace

std::vector<double> stretchesToFit(std::span<const Sighting> kernels, const Profile& profile) {
  return Fitter(kernels, profile).stretches();
}

}  // namespace gpurr::sim
