// The rarer kinds of graph node and edge, from the program to the replay.

#include "driver/call_arguments.h"
#include "tests/support/replayed.h"

namespace gpurr::test {
namespace {

Salts saltsOfMixes(const Trace& trace) {
  Salts salts;
  for (const Operation& launch : launchesIn(trace)) {
    if (trace[launch.as<Launch>()->function].name == "mix") salts.push_back(saltOf(launch));
  }
  return salts;
}

// Returns how many allocations were live at the end.
size_t checkLiveAllocationsAreApart(const Trace& trace) {
  std::map<AllocationId, AddressRange> live;
  const auto add = [&](AllocationId id) {
    for (const auto& [other, range] : live)
      CHECK((range.end() <= trace[id].range.start || trace[id].range.end() <= range.start));
    live[id] = trace[id].range;
  };
  for (uint32_t id = 0; id < trace.allocations.size(); ++id) {
    if (trace.allocations[id].atWindowStart) add(AllocationId{id});
  }
  for (const Operation& operation : trace.operations) {
    if (const auto* allocate = operation.as<Allocate>()) add(allocate->allocation);
    if (const auto* free = operation.as<Free>()) CHECK(live.erase(free->allocation) == 1);
  }
  return std::ranges::count_if(live,
                               [&](const auto& entry) { return trace[entry.first].kind != Allocation::Kind::global; });
}

}  // namespace

TEST_CASE("graphs that allocate and free replay, whether the window sees their first launch or not", "[any-driver]") {
  const std::string window = GENERATE("all", "profiler");
  const Sandbox box;
  const Trace trace = recordWhole(box, "graph-memory", {"--window", window});
  CHECK(saltsIn(trace) == (window == "all" ? Salts{1, 2, 4, 1, 2, 3, 1, 2} : Salts{4, 1, 2, 3, 1, 2}));
  CHECK(checkLiveAllocationsAreApart(trace) == 2);
  checkReplaysExactly(box);
  // Only the memory that the graph keeps shows its last kernel.
  CHECK(box.replayOnHardware({"--skip-launch", "last", "--json"}).expect(1).json()["memory"]["different"] == 1);
}

TEST_CASE("each launch of a graph has its nodes, as they were then and in its own stream", "[any-driver]") {
  const Sandbox box;
  box.record("relaunched", {"--strict"}).expect();
  const Trace trace = traceIn(box);
  const Salts salts = saltsOfMixes(trace);
  CHECK(salts.size() == 120);
  CHECK(std::ranges::count(salts, 10) == 4);
  CHECK(std::ranges::count(salts, 100) == 8);
  const Operation* launch = nullptr;
  for (const Operation& operation : trace.operations) {
    if (operation.as<GraphLaunch>() != nullptr) launch = &operation;
    if (!operation.isLaunch()) continue;
    REQUIRE((launch != nullptr && operation.isGraphNode));
    CHECK(operation.issued == launch->issued);
    if (saltOf(operation) == 1) CHECK(operation.stream == launch->stream);
  }
  CHECK_THAT(box.replayOnHardware().expect().out, has("memory     verified"));
}

TEST_CASE("conditional nodes are recorded as the bodies that ran", "[any-driver]") {
  const Sandbox box;
  const Trace trace = recordWhole(box, "conditionals", {"--window", "profiler"});
  CHECK(saltsOfMixes(trace) ==
        Salts{1, 1, 2, 1, 1, 2, 10, 22, /**/ 11, 30, /**/ 5, 5, 2, 11, 20, /**/ 101, 101, 102, 110, 121, 130});
  CHECK(box.info()["graph_launches"] == 4);
  checkReplaysExactly(box);
  box.replayOnHardware({"--skip-launch", "last"}).expect(1);
  box.gpurr({"replay", "t.gpurr", "--backend", "sim", "--partition", "50%"}).expect();
}

TEST_CASE("a replay of a loop makes the recorded turns, even without a kernel that counts them down", "[any-driver]") {
  const Sandbox box;
  CHECK(saltsOfMixes(recordWhole(box, "long-loop")) == Salts(300, 1));
  checkReplaysExactly(box);
  const nlohmann::json run = box.replayOnHardware({"--skip-launch", "2", "--json"}).expect().json();
  CHECK(run["launches"].size() == 600);
}

TEST_CASE("a partition confines the kernels that set conditions") {
  Sandbox box;
  box.record("conditionals").expect();
  box.set("STAND_IN_LOG", box.path("log"));
  box.replayOnHardware({"--partition", "sm:4-9"}).expect();
  CHECK_THAT(box.read("log"), has("steer 4-9") && !has("0-131"));
}

TEST_CASE("the recorder stops waiting for a conditional graph that waits for the program") {
  checkIsMarked(Sandbox(), "conditional-after-host", "did not end while the recorder waited");
}

TEST_CASE("an update pairs nodes as the driver does, in whatever order they were made", "[any-driver]") {
  const Sandbox box;
  CHECK(saltsIn(recordWhole(box, "reordered-update")) == Salts{12, 13, 22, 13});
  checkReplaysExactly(box);
}

TEST_CASE("a graph keeps the kinds of its edges and the attributes of its nodes", "[any-driver]") {
  const Sandbox box;
  const std::vector<Operation> launches = launchesIn(recordWhole(box, "edges-and-attributes"));
  REQUIRE(launches.size() == 12);
  for (const Operation& launch : launches) {
    CHECK(attributeOf(launch, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).has_value() ==
          (saltOf(launch) == 3));
    CHECK(attributeOf(launch, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN).has_value() == (saltOf(launch) == 4));
    CHECK(attributeOf(launch, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW).has_value() == (saltOf(launch) == 6));
  }
  CHECK(attributeOf(launches[0], CU_LAUNCH_ATTRIBUTE_PRIORITY) == -2);
  CHECK(!attributeOf(launches[6], CU_LAUNCH_ATTRIBUTE_PRIORITY));
  CHECK(launches[4].stream != launches[5].stream);
  checkReplaysExactly(box);
}

TEST_CASE("a replay gives the driver the edges and attributes, but lets a trace's priority override its nodes'") {
  Sandbox box;
  box.set("STAND_IN_LOW_ADDRESSES", "1");
  box.record("edges-and-attributes").expect();
  box.gpurr({"record", "-o", "other.gpurr", "--address-offset", "512GiB", "--", builtPath("test-programs/scenarios"),
             "basic"})
      .expect();
  box.set("STAND_IN_ATTRIBUTES", box.path("log"));
  box.replayOnHardware().expect();
  CHECK_THAT(box.read("log"), has(" 6=1") && has(" 8=-2") && has(" 10=1"));
  box.write("log", "");
  box.gpurr({"replay", "t.gpurr", "other.gpurr", "--backend", "hw", "--priority", "1=high"}).expect();
  CHECK_THAT(box.read("log"), has(" 10=1") && !has(" 8="));
}

TEST_CASE("a graph's stream memory operations replay, also once they are changed", "[any-driver]") {
  const Sandbox box;
  std::vector<uint32_t> written;
  for (const Operation& operation : recordWhole(box, "value-nodes").operations) {
    if (const auto* fill = operation.as<Fill>()) written.push_back(fill->value);
  }
  CHECK(written == std::vector<uint32_t>{5, 9});
  checkReplaysExactly(box);
}

TEST_CASE("a graph may download twice to the same pinned memory", "[any-driver]") {
  const Sandbox box;
  recordWhole(box, "downloads-twice");
  checkReplaysExactly(box);
  CHECK(box.replayOnHardware({"--skip-launch", "0", "--json"}).expect(1).json()["copies_to_host"]["different"] == 1);
}

TEST_CASE("a graph's kernel may read what the host has stored to pinned memory", "[any-driver]") {
  const Sandbox box;
  recordWhole(box, "reads-in-place");
  checkReplaysExactly(box);
}

TEST_CASE("graphs that kernels can launch or update mark the trace", "[any-driver]") {
  checkIsMarked(Sandbox(), "device-launched", "graphs that kernels can launch");
  checkIsMarked(Sandbox(), "device-updatable", "graph nodes that kernels can update");
}

}  // namespace gpurr::test
