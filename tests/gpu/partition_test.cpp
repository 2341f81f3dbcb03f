#include "gpu/fit.h"
#include "gpu/partition_rules.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "traces/model/rule_text.h"

namespace gpurr::test {
namespace {

using Level = PartitionRules::Rule::Level;

std::string smsOf(std::string_view spelling) { return formatSms(onH100(spelling).sms()); }

std::optional<Obstacle> obstacleIn(std::string_view spelling, const LaunchShape& shape) {
  return findObstacle(shape, onH100(spelling), h100().profile);
}

}  // namespace

TEST_CASE("every spelling of a partition selects its SMs") {
  CHECK(smsOf("all") == "0-131");
  CHECK(smsOf("100%") == "0-131");
  CHECK(smsOf("48/spread") == "0-47");
  CHECK(smsOf("50%/spread") == "0-65");
  CHECK(smsOf("20") == "12-15,28-29,44-45,60-61,74-75,88-89,102-103,116-117,120-121");
  CHECK(smsOf("20/packed") == smsOf("20"));
  CHECK(smsOf("50%") == smsOf("66/packed"));
  CHECK(smsOf("sm:0-31, 64-79") == "0-31,64-79");
  CHECK(smsOf("tpc:0-3,65") == "0-7,130-131");
  CHECK(smsOf("gpc:0,11") == "0-1,16-17,32-33,48-49,130-131");
  CHECK(smsOf("mask:0xff00") == "0-15,32-131");
  CHECK(smsOf("mask:0xfffffffffffffffffffffffffffffffd") == "2-3");
}

TEST_CASE("a mask's bits are the card's, not TPC ids") {
  const TpcMask mask = onH100("sm:0-1,4-129").mask();
  CHECK(mask == TpcMask().set(9).set(83));
}

TEST_CASE("SMs widen to whole TPCs, with a note") {
  Notes notes;
  CHECK(formatSms(PartitionSpec("sm:3,4").resolve(h100().topology, notes).sms()) == "2-5");
  CHECK(PartitionSpec("33").resolve(h100().topology, notes).smCount() == 34);
  CHECK(PartitionSpec("32").resolve(h100().topology, notes).smCount() == 32);
  REQUIRE(notes.size() == 2);
  CHECK_THAT(notes[1].text(), has("from 33 to 34 SMs"));
}

TEST_CASE("a partition that means nothing is refused with its cause") {
  const std::map<std::string, std::string> causes = {
      {"", "valid partition"},
      {"half", "valid partition"},
      {"0", "at least one SM"},
      {"-4", "at least one SM"},
      {"1.5", "must be whole"},
      {"101%", "larger than the GPU"},
      {"133", "only 132 SMs"},
      {"8/tight", "/packed or /spread"},
      {"sm:", "neither an id"},
      {"sm:9-2", "ascending range"},
      {"sm:132", "no SM 132"},
      {"sm:0-99999999999", "as large as"},
      {"tpc:66", "TPCs are 0 to 65"},
      {"gpc:12", "GPCs are 0 to 11"},
      {"mask:ff", "starts with 0x"},
      {"mask:0xg", "not a hexadecimal"},
      {"mask:0x3ffffffffffffffff", "disables every TPC"},
  };
  for (const auto& entry : causes) {
    const Error error = errorFrom([&] { onH100(entry.first); });
    CHECK_THAT(error.what(), has("'" + entry.first + "'") && has(entry.second));
    CHECK(error.kind() == ErrorKind::badInput);
  }
}

TEST_CASE("partitions follow a GPU with one SM to a TPC") {
  Profile pascal = h100().profile;
  pascal.attributes[Attribute::computeMajor] = 6;
  pascal.attributes[Attribute::computeMinor] = 1;
  const Topology topology = Topology::assumed(pascal);
  Notes notes;
  CHECK(formatSms(PartitionSpec("tpc:3").resolve(topology, notes).sms()) == "3");
  CHECK_THROWS_WITH(PartitionSpec("gpc:0").resolve(topology, notes), has("never measured"));
}

TEST_CASE("a topology lists lone TPCs last, and must account for every SM") {
  const auto ids = []<class Id>(Id /*kind*/, std::initializer_list<int> numbers) {
    std::vector<Id> all;
    for (const int id : numbers) all.push_back(static_cast<Id>(id));
    return all;
  };
  const auto bits = ids(MaskBit{}, {7, 7, 2, 2, 5, 5});
  const auto sms = [&](std::initializer_list<int> numbers) { return ids(SmId{}, numbers); };
  CHECK(Topology(bits, {sms({0, 1}), sms({5, 4, 3, 2})}).gpcs() == std::vector{sms({2, 3, 4, 5}), sms({0, 1})});
  CHECK_THROWS_WITH(Topology(bits, {sms({0, 1, 2, 3})}), has("SM 4"));
  CHECK_THROWS_WITH(Topology(bits, {sms({0, 1, 2}), sms({3, 4, 5})}), has("rest of its TPC"));
  CHECK_THROWS_WITH(Topology(bits, {sms({0, 1, 2, 3, 4, 5}), sms({5})}), has("twice"));
}

TEST_CASE("launch beats kernel beats stream beats everything, in whatever order they are given") {
  PartitionRules rules;
  rules.add(Level::kernel, "gemm*=6");
  rules.add(Level::everything, "2");
  rules.add(Level::launch, "7=8");
  rules.add(Level::stream, "1=4");
  const std::vector<std::string> gemm = {"gemm_tn"};
  const auto winner = [&](const PartitionRules::Work& work) {
    return rules.rules()[rules.matching(work).at(0)].partition.spelling();
  };
  CHECK(winner({StreamId{1}, 7, gemm}) == "8");
  CHECK(winner({StreamId{1}, 6, gemm}) == "6");
  CHECK(winner({StreamId{1}, std::nullopt, {}}) == "4");
  CHECK(winner({StreamId{0}, std::nullopt, {}}) == "2");
  RunInfo run;
  for (const PartitionRules::Rule& rule : rules.rules())
    run.grants.push_back({.selector = rule.selector, .partition = rule.partition.spelling()});
  writeRuleText(run);
  CHECK(run.partition == "2 --stream-partition 1=4 --kernel-partition 'gemm*=6' --launch-partition 7=8");

  rules.add(Level::kernel, "*_tn=10");
  CHECK(winner({StreamId{1}, 6, gemm}) == "10");
  CHECK_THROWS_WITH(rules.add(Level::stream, "first=4"), has("a number, then ="));
  CHECK_THROWS_WITH(rules.add(Level::kernel, "50%"), has("a pattern, then ="));
}

TEST_CASE("a cluster needs as many SMs in one GPC as it has blocks") {
  const LaunchShape clustersOf8{.grid = {64}, .block = {128}, .cluster = {4, 2}};
  CHECK(!obstacleIn("8/packed", clustersOf8));
  CHECK(!obstacleIn("gpc:0", clustersOf8));
  CHECK(std::get<ClusterTooLarge>(obstacleIn("32/spread", clustersOf8).value()).largestGpcShare == 4);
  CHECK(obstacleIn("sm:124-131", {.grid = {64}, .block = {128}, .cluster = {4}}));
  CHECK(!obstacleIn("sm:124-131", {.grid = {64}, .block = {128}, .cluster = {2}}));
}

TEST_CASE("a cooperative grid must be resident at once") {
  const LaunchShape twoPerSm{.grid = {64}, .block = {1024}, .cooperative = true};
  CHECK(!obstacleIn("32", twoPerSm));
  CHECK(std::get<GridNotResident>(obstacleIn("30", twoPerSm).value()).resident == 60);
}

TEST_CASE("a mask that leaves nothing, and a block that fits nowhere, are obstacles") {
  const Partition nothing = Partition::leftBy(TpcMask().set(), h100().topology);
  CHECK(std::holds_alternative<NoSmsLeft>(findObstacle({}, nothing, h100().profile).value()));
  CHECK(std::holds_alternative<BlockTooLarge>(obstacleIn("all", {.block = {1024}, .registers = 128}).value()));
}

}  // namespace gpurr::test
