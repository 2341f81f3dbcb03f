#include "traces/model/rule_text.h"

#include "tests/support/catch.h"
#include "traces/format/run_records.h"

namespace gpurr::test {
namespace {

using Level = WorkSelector::Level;

// As a release that has no typed rules writes it.
RunInfo storedAsText(const std::string& partition, const std::vector<std::string>& rules) {
  Run run{{.partition = partition, .areRulesKnown = false}};
  for (const std::string& rule : rules) run.info.grants.push_back({rule});
  return unpackRun(packRun(run)).info;
}

}  // namespace

TEST_CASE("rules that were stored as text are read as typed ones, and are written as the same text") {
  const RunInfo run = storedAsText(
      "2 --stream-partition 1=4 --kernel-partition 'a=b*=6' --launch-partition 7=sm:0-7",
      {"--launch-partition 7=sm:0-7", "--kernel-partition 'a=b*=6'", "--stream-partition 1=4", "--partition 2"});
  CHECK(run.areRulesKnown);
  CHECK(run.grants[0].selector == WorkSelector{Level::launch, 7});
  CHECK(run.grants[1].selector == WorkSelector{Level::kernel, 0, "a=b*"});
  CHECK(run.grants[2].selector == WorkSelector{Level::stream, 1});
  CHECK(!run.grants[3].selector.isNarrow());
  RunInfo rewritten = run;
  writeRuleText(rewritten);
  CHECK(rewritten == run);
}

TEST_CASE("the text of traces that ran side by side says whose each rule is") {
  RunInfo run = storedAsText("all beside 8", {"b.gpurr: --partition 8"});
  findMembersByName(run, {"a.gpurr", "b.gpurr"});
  CHECK(run.grants[0].member == 1);
  CHECK(run.grants[0].partition == "8");
}

TEST_CASE("rules whose text cannot be parsed are not taken for the whole GPU") {
  CHECK(storedAsText("all", {"--launch-partition x=2"}).hasNarrowRules());
  CHECK(storedAsText("all --launch-partition 1=2", {}).hasNarrowRules());
  CHECK(!storedAsText("all", {}).hasNarrowRules());
}

TEST_CASE("typed rules do not depend on their text") {
  const Run run{
      {.grants = {{.rule = "anything", .selector = {Level::kernel, 0, "it's\n"}, .partition = "4", .member = 2}}}};
  CHECK(unpackRun(packRun(run)) == run);
}

}  // namespace gpurr::test
