#include "tests/support/catch.h"
#include "tests/support/sketch.h"
#include "traces/model/launch_numbers.h"

namespace gpurr::test {
namespace {

template <class... Cases>
concept Visits = requires(const Operation& operation, Cases... cases) { operation.visit(cases...); };

constexpr auto kAnything = [](const auto&) {};
constexpr auto kEveryKind = []<class Kind>(const Kind&)
  requires std::is_constructible_v<Operation::Action, Kind>
{};

}  // namespace

TEST_CASE("a visit of an operation cannot have a case that would catch a new kind too") {
  STATIC_REQUIRE(Visits<decltype(kEveryKind)>);
  STATIC_REQUIRE(!Visits<decltype(kAnything)>);
}

TEST_CASE("launches are numbered from 0, and other operations are not counted") {
  Sketch sketch;
  sketch.add(HostWait());
  sketch.launch();
  const OperationId between = sketch.add(HostWait());
  const OperationId second = sketch.launch();
  const LaunchNumbers launches(sketch.trace());
  CHECK(launches.count() == 2);
  CHECK(launches.operationOf(1) == second);
  CHECK(launches.indexOf(second) == 1);
  CHECK(launches.indexOf(between) == 1);
}

}  // namespace gpurr::test
