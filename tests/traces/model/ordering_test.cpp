#include "traces/model/ordering.h"

#include <bitset>
#include <random>

#include "tests/support/catch.h"
#include "tests/support/sketch.h"
#include "traces/model/recorded_times.h"

namespace gpurr::test {
namespace {

using Ids = std::vector<OperationId>;

Ids whatTheLastWaitsFor(Sketch& sketch) {
  Ordering ordering(sketch.trace().streams);
  Ids after;
  sketch.trace().forEachOperation(
      [&](OperationId id, const Operation& operation) { after = ordering.advance(id, operation); });
  return after;
}

}  // namespace

TEST_CASE("streams are independent until something orders them") {
  Sketch sketch;
  const OperationId first = sketch.launch({.stream = 1});
  Ids expected = {first};
  SECTION("nothing") { expected = {}; }
  SECTION("an event, which stands for the work before it was recorded") {
    sketch.add(RecordEvent{}, 1);
    sketch.launch({.stream = 1});
    sketch.add(WaitForEvent{}, 2);
  }
  SECTION("events passed on by a stream that does no work") {
    sketch.add(RecordEvent{EventId{0}}, 1);
    sketch.add(WaitForEvent{EventId{0}}, 3);
    sketch.add(RecordEvent{EventId{1}}, 3);
    sketch.add(WaitForEvent{EventId{1}}, 2);
  }
  SECTION("an event that was never recorded") {
    sketch.add(WaitForEvent{}, 2);
    expected = {};
  }
  SECTION("the host's wait for that stream") {
    sketch.launch({.stream = 3});
    sketch.add(HostWait{HostWait::For::stream}, 1);
  }
  SECTION("the host's wait for an event") {
    sketch.add(RecordEvent{}, 1);
    sketch.add(HostWait{HostWait::For::event});
  }
  SECTION("a free") { sketch.add(Free{}); }
  SECTION("a wait that this stream has already honoured") {
    sketch.add(HostWait{HostWait::For::device});
    sketch.launch({.stream = 2});
    expected = {};
  }
  sketch.launch({.stream = 2});
  CHECK(whatTheLastWaitsFor(sketch) == expected);
}

TEST_CASE("the legacy stream and blocking streams wait for each other") {
  Sketch sketch;
  sketch.launch({.stream = 1});
  const OperationId blocking = sketch.launch({.stream = 4});
  const OperationId legacy = sketch.launch({.stream = 0});
  CHECK(whatTheLastWaitsFor(sketch) == Ids{blocking});
  sketch.launch({.stream = 4});
  CHECK(whatTheLastWaitsFor(sketch) == Ids{legacy});
  sketch.launch({.stream = 1});
  CHECK(whatTheLastWaitsFor(sketch).empty());
}

TEST_CASE("a program that makes a stream for each step waits only for the step before") {
  Sketch sketch;
  Ids launches;
  for (int step = 0; step < 20'000; ++step) {
    const auto stream = static_cast<uint32_t>(sketch.trace().streams.size());
    sketch.trace().streams.push_back({Stream::Kind::blocking});
    sketch.add(HostWait{HostWait::For::device});
    launches.push_back(sketch.launch({.stream = stream}));
  }
  CHECK(whatTheLastWaitsFor(sketch) == Ids{launches[launches.size() - 2]});
}

TEST_CASE("thousands of streams that all wait for each other are refused") {
  constexpr uint32_t kStreams = 4000;
  Sketch sketch;
  sketch.trace().streams.resize(kStreams, {Stream::Kind::nonBlocking});
  for (uint32_t stream = 0; stream < 2 * kStreams; ++stream) {
    if (stream == kStreams) sketch.add(HostWait{HostWait::For::device});
    sketch.launch({.stream = stream % kStreams});
  }
  CHECK_THROWS_WITH(whatTheLastWaitsFor(sketch), has("more ways than the limit"));
}

// CUDA's rules, with sets of all earlier work in place of frontiers.
TEST_CASE("random programs are ordered exactly as CUDA's rules say") {
  using Before = std::bitset<64>;
  using Kind = Stream::Kind;
  std::mt19937 random(11);
  for (int round = 0; round < 3000; ++round) {
    const std::vector<Stream> streams = {
        {Kind::legacy}, {Kind::blocking}, {Kind::blocking}, {Kind::nonBlocking}, {Kind::nonBlocking}};
    Ordering ordering(streams);
    std::array<Before, 5> tails{};
    std::array<Before, 5> found{};
    std::array<Before, 2> events{};
    std::array<Before, 64> upTo{};
    Before host;
    const auto tailOf = [&](size_t stream) -> Before& {
      if (stream == 0) tails[0] |= tails[1] | tails[2];
      if (stream == 1 || stream == 2) tails.at(stream) |= tails[0];
      return tails.at(stream);
    };
    for (uint64_t id = 0; id < upTo.size(); ++id) {
      const size_t stream = random() % tails.size();
      const size_t event = random() % events.size();
      const auto issue = [&](Operation::Action action) {
        return ordering.advance(OperationId{id}, {std::move(action), static_cast<StreamId>(stream)});
      };
      switch (random() % 12) {
        case 0: issue(RecordEvent{EventId(event)}), events.at(event) = tailOf(stream); break;
        case 1: issue(WaitForEvent{EventId(event)}), tailOf(stream) |= events.at(event); break;
        case 2: issue(HostWait{HostWait::For::stream}), host |= tailOf(stream); break;
        case 3: issue(HostWait{HostWait::For::event, EventId(event)}), host |= events.at(event); break;
        case 4:
          issue(HostWait{HostWait::For::device}), host |= tails[0] | tails[1] | tails[2] | tails[3] | tails[4];
          break;
        default:
          for (const OperationId earlier : issue(Launch{})) found.at(stream) |= upTo.at(number(earlier));
          upTo.at(id) = found.at(stream).set(id);
          REQUIRE(upTo.at(id) == (tailOf(stream) |= host).set(id));
      }
    }
  }
}

TEST_CASE("recorded work starts when it was issued or when its predecessor ended, on clocks that drift") {
  Sketch sketch;
  for (const Nanoseconds issued : {Nanoseconds(0us), Nanoseconds(5us), Nanoseconds(1s)}) {
    sketch.trace().operations[number(sketch.launch())].issued = issued;
  }
  // The GPU's clock gains 100 us a second.
  constexpr Nanoseconds kEpoch = 1'790'000'000s;
  RecordedTimes times;
  times.add(ClockSample{0s, kEpoch});
  times.add(Completions{
      Completions::Clock::gpu,
      {{OperationId{0}, kEpoch + 48us}, {OperationId{1}, kEpoch + 78us}, {OperationId{2}, kEpoch + 1s + 108us}}});
  times.add(ClockSample{2s, kEpoch + 2s + 200us});

  const Repetition timeline = times.timeline(sketch.trace().streams, sketch.trace().operations).value();
  CHECK(timeline[OperationId{0}] == Interval{0us, 50us - kGapBeforeKernel});
  CHECK(timeline[OperationId{1}] == Interval{50us, 80us - kGapBeforeKernel});
  CHECK(timeline[OperationId{2}].value().duration() == 10us - kGapBeforeKernel);
}

}  // namespace gpurr::test
