// What only a real GPU can show.

#include <nlohmann/json.hpp>

#include <set>

#include "driver/builtin_kernels.h"
#include "driver/context.h"
#include "driver/discovery.h"
#include "gpu/partition_spec.h"
#include "replayer/hardware/qmd_editor.h"
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {

TEST_CASE("the example, with its static runtime, replays under partitions", "[gpu]") {
  const Sandbox box;
  const std::string heat = builtPath("bin/heat");
  CHECK(box.gpurr({"record", "-o", "t.gpurr", "--", heat}).expect().out == box.run({heat}).expect().out);
  CHECK(box.info()["qmds"] == 97);
  CHECK(box.info()["complete"] == true);
  for (const char* partition : {"all", "50%", "32"}) {
    CHECK(box.replayOnHardware({"--partition", partition, "--json"}).expect().json()["memory"] ==
          nlohmann::json{{"identical", 5}, {"different", 0}, {"nondeterministic", 0}});
  }
  CHECK(box.replayOnHardware({"--skip-launch", "last", "--json"}).expect(1).json()["memory"]["different"] == 1);
}

TEST_CASE("the watchdog names a slow launch that would end by itself", "[gpu]") {
  const Sandbox box;
  box.record("slow").expect();
  CHECK_THAT(box.replayOnHardware({"--partition", "2", "--watchdog", "400ms"}).expect(1).err,
             has("stuck on launch 1 (linger)"));
}

TEST_CASE("blocks run on exactly the SMs of their partition", "[gpu]") {
  const Driver driver;
  const Context context(driver, firstDevice(driver));
  const Discovery found = discover(context);
  REQUIRE(found.whyNoPartitions.empty());
  const BuiltinKernels kernels(driver);
  const BuiltinKernels::Spread spread{4 * found.device.profile.smCount(), 1024};
  const auto smOfBlock = allocatePinned<uint32_t>(driver, spread.blocks);
  const auto stamp = allocatePinned<Stamp>(driver, 1);
  QmdEditor editor(driver, found.device, true);

  for (const char* spelling : {"all", "50%", "32", "32/spread", "sm:3,40-47", "tpc:0-15", "gpc:1,2", "mask:0xff00"}) {
    std::vector<std::string> notes;
    const Partition partition = PartitionSpec(spelling).resolve(found.device.topology, notes);
    editor.whileIssuing(&partition, addressOf(stamp.get().data()),
                        [&] { kernels.launchLocate(nullptr, spread, smOfBlock.get().data()); });
    driver.ctxSynchronize();
    std::set<SmId> seen;
    for (const uint32_t sm : smOfBlock.get()) seen.insert(static_cast<SmId>(sm));
    CHECK(formatSms({seen.begin(), seen.end()}) == formatSms(partition.sms()));
  }
}

}  // namespace gpurr::test
