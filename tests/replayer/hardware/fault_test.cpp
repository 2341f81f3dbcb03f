// A replay that faults names the launch.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {
namespace {

nlohmann::json faultOf(const Sandbox& box, Arguments flags = {}) {
  flags.emplace_back("--json");
  return box.replayOnHardware(flags).expect(1).json()["fault"];
}

}  // namespace

TEST_CASE("a fault names its launch") {
  Sandbox box;
  box.record("basic").expect();
  box.set("STAND_IN_FAULT", "gather");
  CHECK_THAT(box.replayOnHardware().expect(1).err,
             has("CUDA_ERROR_ILLEGAL_ADDRESS while running launch 1 (gather)") && has("compute-sanitizer"));
  const nlohmann::json expected = {{"trace", "t.gpurr"},
                                   {"launch", 1},
                                   {"kernel", "gather"},
                                   {"error", "CUDA_ERROR_ILLEGAL_ADDRESS"},
                                   {"other_suspects", nlohmann::json::array()}};
  CHECK(faultOf(box) == expected);
  CHECK(faultOf(box, {"--no-qmd"}) == expected);
  CHECK(faultOf(box, {"--launches", "0-0"}) == expected);
}

TEST_CASE("a fault in a graph is put on its own node, not on an older one that ran beside it") {
  Sandbox box;
  box.record("two-branches").expect();
  const Salts salts = saltsIn(traceIn(box));
  const uint32_t salt = GENERATE(1, 2, 3);
  box.set("STAND_IN_FAULT_SALT", std::to_string(salt));
  const nlohmann::json fault = faultOf(box);
  CHECK(salts.at(fault["launch"]) == salt);
  CHECK(fault["other_suspects"].empty());
}

TEST_CASE("without the search, a fault names every launch that may have been running") {
  Sandbox box;
  box.record("two-branches").expect();
  box.set("STAND_IN_FAULT", "mix");
  CHECK(faultOf(box, {"--no-search"})["other_suspects"].size() == 1);
  CHECK_THAT(box.replayOnHardware({"--no-search"}).expect(1).err, has("or a later one; 2 may have been running"));
}

}  // namespace gpurr::test
