#include "traces/ordering.h"

#include "tests/support/catch.h"
#include "tests/support/sketch.h"
#include "traces/recorded_times.h"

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
