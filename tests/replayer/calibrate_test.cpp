#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {

TEST_CASE("calibrate measures several partitions, keeps the data, and the simulator fits to them", "[any-driver]") {
  const Sandbox box;
  box.record("demanding").expect();
  const nlohmann::json runs = box.gpurr({"calibrate", "t.gpurr", "-o", "c.gpurr", "--json"}).expect().json()["runs"];
  CHECK(runs.size() == 5);
  CHECK(box.info("c.gpurr")["has_data"] == true);
  CHECK(box.gpurr({"replay", "t.gpurr", "--backend", "sim", "--json"}).expect().json()["calibrated"] == false);
  CHECK(box.gpurr({"replay", "c.gpurr", "--backend", "sim", "--json"}).expect().json()["calibrated"] == true);
}

TEST_CASE("what gpurr device prints is a device file", "[any-driver]") {
  const Sandbox box;
  const Outcome device = box.gpurr({"device", "--json"}).expect();
  box.write("gpu.json", device.out);
  box.write("s.json", R"({"device": "gpu.json", "launches": [{"blocks": 1, "threads": 32, "block_ns": 1000}]})");
  box.gpurr({"import", "s.json", "-o", "t.gpurr"}).expect();
  CHECK(box.info()["device"]["gpcs"] == device.json()["gpcs"]);
}

}  // namespace gpurr::test
