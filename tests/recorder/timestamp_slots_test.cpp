#include <future>
#include <set>

#include "gpu/qmd.h"
#include "recorder/channel/channel.h"
#include "recorder/channel/socket.h"
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

using Slot = message::TimestampSlot;

class Slots {
 public:
  size_t count() const { return timestamps_.bytes().size() / sizeof(Timestamp); }
  Slot claim() { return channel_.claimTimestampSlot(); }

  std::vector<Slot> claim(size_t wanted) {
    std::vector<Slot> slots(wanted);
    for (Slot& slot : slots) slot = claim();
    return slots;
  }

  // As the GPU and then the collector do.
  void complete(Slot slot) {
    reinterpret_cast<Timestamp*>(timestamps_.data())[number(slot)].gpuNanoseconds = 1;
    channel_.takeTimestamp(slot);
  }

  void claimAndComplete(size_t launches) {
    for (const Slot slot : claim(launches)) complete(slot);
  }

 private:
  Sandbox box_;
  File listener_ = listenAt(box_.path("socket"));
  Channel channel_{connectTo(box_.path("socket")), {}};
  Mapping timestamps_ = channel_.mapTimestamps();
};

// A thread remembers its stretch of slots, so each test claims in new ones.
template <class Work>
auto inNewThread(Work work) {
  return std::async(std::launch::async, work);
}

}  // namespace

TEST_CASE("threads share no timestamp slot, and get none when all are claimed") {
  Slots slots;
  const auto claimHalf = [&] { return slots.claim(slots.count() / 2); };
  std::array halves = {inNewThread(claimHalf), inNewThread(claimHalf)};
  std::multiset<Slot> claimed;
  for (auto& half : halves) std::ranges::copy(half.get(), std::inserter(claimed, claimed.end()));
  std::ranges::copy(inNewThread(claimHalf).get(), std::inserter(claimed, claimed.end()));
  CHECK(claimed.erase(Slot::none) >= slots.count() / 2);
  CHECK(claimed.size() > slots.count() / 2);
  CHECK(std::ranges::adjacent_find(claimed) == claimed.end());
}

TEST_CASE("the timestamp slot of a kernel that still runs is passed over") {
  Slots slots;
  const auto stepAfterWrapping = [&] {
    const Slot running = slots.claim();
    slots.claimAndComplete(slots.count() - 1);
    return number(slots.claim()) - number(running);
  };
  CHECK(inNewThread(stepAfterWrapping).get() == 1);
}

TEST_CASE("an idle thread gives up its timestamp slots before others wrap around to them") {
  Slots slots;
  const auto stepAfter = [&](size_t launchesOfOthers) {
    const Slot first = slots.claim();
    inNewThread([&] { slots.claimAndComplete(launchesOfOthers); }).get();
    return number(slots.claim()) - number(first);
  };
  CHECK(inNewThread([&] { return stepAfter(1000); }).get() == 1);
  CHECK(inNewThread([&] { return stepAfter(slots.count() * 3 / 4); }).get() != 1);
}

}  // namespace gpurr::test
