// Whatever file a user has, each command reads it or names its format.
#include <nlohmann/json.hpp>

#include "tests/support/sandbox.h"
#include "tests/traces/import/profiles.h"

namespace gpurr::test {
namespace {

std::string profileOfStep(std::string_view name) {
  return profile({call("cudaLaunchKernel", "0", 1), event("kernel", name, "10", 100, launchArguments(7, 1)),
                  event("user_annotation", name, "0", 5, "")})
      .insert(1, R"("deviceProperties": [{"name": "H100", "computeMajor": 9, "computeMinor": 0, "numSms": 132}], )");
}

}  // namespace

TEST_CASE("a known format that is not imported is named") {
  using namespace std::string_literals;
  const auto [contents, name] = GENERATE(table<std::string, std::string>({
      {"NVR\0\1"s, "an Nsight Compute report"},
      {"\x0a\x7f\x12\x0d/device:GPU:0", "an XPlane profile"},
      {"PAR1", "a Parquet file"},
      {"Start (ns),Duration (ns)\n", "a CSV report of nsys stats"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {R"({"schema": "1.0.1", "nodes": [{}]})", "an execution trace of PyTorch"},
      {R"({"scenario_name": "a", "times": [{}]})", "a log of cuda_scheduling_examiner"},
  }));
  CHECK_THAT(complaintAbout(contents), has(name));
  const Sandbox box;
  box.write("file", contents);
  CHECK_THAT(box.gpurr({"info", "file"}).expect(2).err, has(name));
}

TEST_CASE("a file that only has the name of JSON is told what is wrong with it") {
  const Sandbox box;
  box.write("typed.JSON", "// a comment\n{}");
  CHECK_THAT(box.gpurr({"info", "typed.JSON"}).expect(2).err, has("not JSON, at line 1"));
}

TEST_CASE("every command that takes a trace gives the same for the profile that it was imported from") {
  const Sandbox box;
  std::filesystem::create_directories(box.path("imported"));
  box.write("step", profileOfStep("decode"));
  box.gpurr({"import", "step", "-o", "imported/step"}).expect();
  const std::vector<Arguments> commands = {{"dump", "step"},
                                           {"export", "step", "--format", "csv", "-o", "-"},
                                           {"replay", "step", "--partition", "2", "--json"},
                                           {"sweep", "step", "--range", "decode", "--json"},
                                           {"compare", "step", "step", "--by", "range", "--json"}};
  std::vector<Outcome> direct;
  for (const Arguments& command : commands) direct.push_back(box.gpurr(command));
  box.gpurr({"trim", "step", "--launches", "0", "-o", "trimmed"}).expect();
  box.gpurr({"report", "step", "-o", "page.html"}).expect();
  CHECK(box.info("step")["launches"] == 1);
  CHECK(box.info("trimmed")["launches"] == 1);

  std::filesystem::rename(box.path("imported/step"), box.path("step"));
  for (size_t index = 0; index < commands.size(); ++index) {
    INFO(direct[index].err);
    CHECK_FALSE(direct[index].out.empty());
    CHECK(box.gpurr(commands[index]).expect(direct[index].status).out == direct[index].out);
  }
}

TEST_CASE("a command never writes over the profile that it reads") {
  const Sandbox box;
  box.write("step.json", profileOfStep("k"));
  for (const std::string command : {"import", "replay", "export", "report"})
    box.gpurr({command, "step.json", "-o", "step.json"}).expect(2);
  CHECK(box.read("step.json") == profileOfStep("k"));
}

TEST_CASE("a profile's names stay text on the terminal and on the page") {
  const Sandbox box;
  box.write("step.json", profileOfStep(R"(\u001b[2J</script><img>)"));
  for (const Arguments& command :
       std::vector<Arguments>{{"info", "step.json"},
                              {"dump", "step.json"},
                              {"compare", "step.json", "step.json", "--by", "range", "--all"}}) {
    CHECK_THAT(box.gpurr(command).out, has("[2J") && !has("\x1b"));
  }
  box.gpurr({"report", "step.json", "-o", "page.html"}).expect();
  CHECK_THAT(box.read("page.html"), has("[2J") && !has("</script><img>"));
}

}  // namespace gpurr::test
