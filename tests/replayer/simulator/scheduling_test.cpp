#include <random>

#include "support/text.h"
#include "tests/replayer/simulator/scenarios.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

constexpr Nanoseconds kGap = 1950ns;

// Launches of 100 us a block, at their pace. With 1024 threads, 264 blocks are one wave.
Run runOf(const std::vector<std::string>& launches, const std::string& partition = {},
          Placement placement = Placement::keep) {
  std::vector<std::string> items;
  for (const std::string& keys : launches) {
    const bool hasThreads = keys.find("threads") != std::string::npos;
    items.push_back(format(R"({{"block_ns": 100000, {}{}}})", hasThreads ? "" : R"("threads": 1024, )", keys));
  }
  const Trace trace = scenario(joined(items));
  return simulate(planOf(trace, partition, {.isPaced = true}), placement);
}

Nanoseconds endOf(const Run& run, uint64_t launch) { return intervalOf(run, launch).end; }
std::vector<uint64_t> blocksOf(const Run& run, uint64_t launch) {
  return run.placement.at(OperationId{launch}).blocksPerSm(132);
}

}  // namespace

TEST_CASE("a stream runs in order with a gap, and a smaller partition takes more waves") {
  const Run run = runOf({R"("blocks": 264)", R"("blocks": 20)"}, "44");
  CHECK(endOf(run, 0) == 300us);
  CHECK(intervalOf(run, 1) == Interval{300us, 400us + kGap});
}

TEST_CASE("streams overlap where there is room, events order them, and a graph's nodes follow closer") {
  Trace trace = scenario(R"({"blocks": 132, "threads": 1024, "block_ns": 100000},
                            {"blocks": 132, "threads": 1024, "block_ns": 100000, "stream": 1})");
  CHECK(simulate(planOf(trace)).meanTotal() == 100us);
  trace.operations.insert(trace.operations.begin() + 1, {{RecordEvent{}, StreamId{0}}, {WaitForEvent{}, StreamId{1}}});
  CHECK(simulate(planOf(trace)).meanTotal() == 200us + kGap);
  trace.operations.back().isGraphNode = true;
  CHECK(simulate(planOf(trace)).meanTotal() == 200us + 770ns);
}

TEST_CASE("a later kernel waits for an earlier one to be dispatched, unless it is more urgent") {
  const bool isUrgent = GENERATE(false, true);
  const Run run = runOf({R"("blocks": 2640)",
                         format(R"("blocks": 264, "stream": 1, "issue_ns": 350000, "high_priority": {})", isUrgent)});
  CHECK(endOf(run, 1) == (isUrgent ? 500us : 1100us));
  CHECK(endOf(run, 0) == (isUrgent ? 1100us : 1000us));
}

TEST_CASE("a kernel passes an earlier one on SMs that that one may not use") {
  const Run run =
      runOf({R"("blocks": 40, "allowed_sms": [0, 1])", R"("blocks": 8, "stream": 1, "allowed_sms": [0, 1, 2, 3])"});
  CHECK(endOf(run, 0) == 1000us);
  CHECK(endOf(run, 1) == 200us);
  CHECK(blocksOf(run, 1)[0] == 0);
}

TEST_CASE("blocks go where there is most room: the lone TPCs first, then one to each TPC") {
  const Run run = runOf({R"("blocks": 12)", R"("blocks": 120, "threads": 64, "stream": 1)"});
  CHECK(formatSms(run.placement.at(OperationId{0}).sms) == "124-131,0,2,4,6");
  for (uint32_t sm = 0; sm < 132; ++sm) CHECK(blocksOf(run, 0)[sm] + blocksOf(run, 1)[sm] == 1);
}

TEST_CASE("a kernel that needs more shared memory than an SM is set to waits until that drains") {
  const uint32_t shared = GENERATE(0, 100'000);
  const Run run = runOf({R"("blocks": 132, "threads": 256)",
                         format(R"("blocks": 132, "threads": 256, "stream": 1, "dynamic_shared": {})", shared)});
  CHECK(endOf(run, 1) == (shared > 0 ? 200us : 100us));
}

TEST_CASE("barriers and clusters limit how many blocks share an SM") {
  CHECK(endOf(runOf({R"("blocks": 64, "threads": 32, "cluster": 2)"}, "2"), 0) == 400us);
  CHECK(endOf(runOf({R"("blocks": 64, "threads": 32, "barriers": 16)"}, "2"), 0) == 800us);
}

TEST_CASE("the limit of blocks in clusters holds for all kernels on an SM together") {
  const std::string first = R"("blocks": 12, "threads": 32, "cluster": 2)";
  CHECK(endOf(runOf({first, R"("blocks": 4, "threads": 32, "cluster": 2, "stream": 1)"}, "2"), 1) == 100us);
  CHECK(endOf(runOf({first, R"("blocks": 6, "threads": 32, "cluster": 2, "stream": 1)"}, "2"), 1) == 200us);
  CHECK(endOf(runOf({first, R"("blocks": 6, "threads": 32, "stream": 1)"}, "2"), 1) == 100us);
}

TEST_CASE("a cooperative kernel starts only when all its blocks can") {
  const Run run = runOf({R"("blocks": 2)", R"("blocks": 264, "stream": 1, "cooperative": true)"});
  CHECK(run.placement.at(OperationId{1}).starts == std::vector<Nanoseconds>(264, 100us));
}

TEST_CASE("each cluster stays within a GPC, and off those too small for it") {
  const Run run = runOf({R"("blocks": 800, "cluster": 8)"});
  const std::vector<SmId>& sms = run.placement.at(OperationId{0}).sms;
  REQUIRE(sms.size() == 800);
  for (size_t first = 0; first < sms.size(); first += 8) {
    std::vector cluster(&sms[first], &sms[first] + 8);
    std::ranges::sort(cluster);
    CHECK(std::ranges::any_of(h100().topology.gpcs(),
                              [&](const auto& gpc) { return std::ranges::includes(gpc, cluster); }));
  }
}

TEST_CASE("a ninth stream waits for a channel, even with SMs of its own") {
  std::vector<std::string> launches;
  for (int stream = 0; stream < 9; ++stream) {
    launches.push_back(format(R"("blocks": 12, "stream": {}, "allowed_sms": [{}])", stream, 2 * stream));
  }
  const Run run = runOf(launches);
  CHECK(endOf(run, 7) == 300us);
  CHECK(endOf(run, 8) == 500us);
}

TEST_CASE("no more than 128 grids are resident") {
  std::vector<std::string> launches;
  for (int stream = 0; stream < 129; ++stream) launches.push_back(format(R"("blocks": 1, "stream": {})", stream));
  const Run run = runOf(launches);
  CHECK(endOf(run, 127) == 100us);
  CHECK(endOf(run, 128) == 200us);
}

TEST_CASE("copies in one direction share an engine") {
  const Copy upload{.from = {Space::pinned}, .extent = {5'000'000}};
  const Copy download{.to = {Space::pinned}, .extent = {5'000'000}};
  const auto totalWith = [&](const Copy& second) {
    Sketch sketch;
    sketch.add(upload, 1);
    sketch.add(second, 2);
    return simulate(sketch.plan()).meanTotal();
  };
  CHECK(totalWith(upload) == 2 * totalWith(download));
}

TEST_CASE("a paced host issues late once what it waited for was late") {
  Trace trace = scenario(R"({"blocks": 264, "threads": 1024, "block_ns": 100000},
                            {"blocks": 1, "threads": 32, "block_ns": 1000, "issue_ns": 150000})");
  trace.operations.insert(trace.operations.begin() + 1, {HostWait{}, {}, 0, 100us});
  CHECK(intervalOf(simulate(planOf(trace, "all")), 2).start == 100us);
  CHECK(intervalOf(simulate(planOf(trace, "all", {.isPaced = true})), 2).start == 150us);
  CHECK(intervalOf(simulate(planOf(trace, "66", {.isPaced = true})), 2).start == 250us);
}

TEST_CASE("only the chosen launches are timed") {
  const Trace trace = scenario(R"({"blocks": 1, "threads": 32, "block_ns": 1000, "count": 5})");
  const Run run = simulate(planOf(trace, "all", {.timedLaunches = {2, 3}}));
  CHECK(run.meanTotal() == 2us + kGap);
  CHECK_FALSE((*run.typical())[OperationId{1}]);
}

TEST_CASE("kernels with hand-written grid barriers deadlock, and the message says who holds what") {
  const std::string first = R"("name": "first", "blocks": 264, "grid_barrier": true, "stream": 1)";
  const std::string urgent =
      R"("name": "urgent", "blocks": 264, "grid_barrier": true, "stream": 2, "high_priority": true, "issue_ns": 9)";
  CHECK(endOf(runOf({R"("blocks": 100)", first}), 1) == 200us);
  const Error mutual = errorFrom([&] { runOf({R"("blocks": 100)", first, urgent}); });
  CHECK(mutual.kind() == ErrorKind::finding);
  CHECK_THAT(mutual.what(),
             has("launch 2 (urgent) waits for ever for room for 164 blocks") && has("held by launch 1 (first)"));
  CHECK_THROWS_WITH(runOf({first}, "66"), has("held by its own blocks"));
}

TEST_CASE("the work of a simulation does not grow with its blocks, even where kernels take turns") {
  const std::vector<std::string> launches = {
      R"("blocks": 100)", R"("blocks": 2112000000, "stream": 1, "issue_ns": 50000, "count": 20)",
      R"("blocks": 2000000000, "stream": 2, "allowed_sms": [0, 1], "high_priority": true, "issue_ns": 70000)"};
  const Run run = runOf(launches, {}, Placement::omit);
  CHECK(endOf(run, 1) / 1.0s == Approx(2112e6 / 260 * 1e-4).epsilon(1e-6));
  CHECK_THROWS_WITH(runOf(launches), has("`placement` is limited"));
}

TEST_CASE(
    "in random scenarios every block runs once, in its partition, on an SM with room, with or without placement") {
  std::mt19937 random(GENERATE(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
  const auto upTo = [&](uint32_t most) { return static_cast<uint32_t>(random() % (most + 1)); };
  std::vector<std::string> launches;
  for (int launch = 0; launch < 12; ++launch) {
    std::vector<std::string> sms;
    for (uint32_t sm = 2 * upTo(10), end = sm + 2 + 2 * upTo(10); sm < end; ++sm) sms.push_back(std::to_string(sm));
    const uint32_t stream = upTo(3);
    launches.push_back(format(
        R"("blocks": {}, "threads": {}, "cluster": {}, "stream": {}, "high_priority": {}, "issue_ns": {}, "allowed_sms": [{}])",
        2 + 2 * upTo(900), 256 << upTo(2), 1 + upTo(1), stream, stream == 3, launch * 170'001, joined(sms)));
  }
  const Run run = runOf(launches);
  CHECK(runOf(launches, {}, Placement::omit).repetitions == run.repetitions);

  std::map<SmId, std::map<Nanoseconds, int64_t>> threadChanges;
  for (uint64_t index = 0; index < launches.size(); ++index) {
    const Trace alone = scenario(format(R"({{"block_ns": 1, {}}})", launches[index]));
    const Launch& launch = *alone.operations.front().as<Launch>();
    const auto& [sms, starts] = run.placement.at(OperationId{index});
    REQUIRE(sms.size() == launch.grid.x);
    CHECK(intervalOf(run, index).duration() == starts.back() + 100us);
    for (size_t block = 0; block < sms.size(); ++block) {
      REQUIRE(std::ranges::binary_search(launch.allowedSms, sms[block]));
      threadChanges[sms[block]][intervalOf(run, index).start + starts[block]] += launch.block.x;
      threadChanges[sms[block]][intervalOf(run, index).start + starts[block] + 100us] -= launch.block.x;
    }
  }
  for (const auto& [sm, changes] : threadChanges) {
    int64_t threads = 0;
    for (const auto& [time, change] : changes) REQUIRE((threads += change) <= 2048);
  }
}

}  // namespace gpurr::test
