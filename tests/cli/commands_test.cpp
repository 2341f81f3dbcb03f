// The commands that need no driver, run as a user would run them.

#include <nlohmann/json.hpp>

#include <numeric>

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

std::string sample(const std::string& name) { return sourcePath("traces/samples/" + name + ".gpurr"); }

}  // namespace

TEST_CASE("every command has help with an example") {
  const std::string command = GENERATE("record", "trigger", "trim", "info", "dump", "replay", "compare", "sweep",
                                       "report", "export", "device", "import", "calibrate", "run", "fatbin", "check");
  CHECK_THAT(Sandbox().gpurr({command, "--help"}).expect().out, has("Example:") && has("gpurr " + command));
}

TEST_CASE("bad usage exits with 2 and names the cause") {
  const Sandbox box;
  const auto complaint = [&](const Arguments& arguments) { return box.gpurr(arguments).expect(2).err; };
  const std::string trace = sample("heat");
  CHECK_THAT(complaint({}), has("no command"));
  CHECK_THAT(complaint({"rewind"}), has("rewind"));
  CHECK_THAT(complaint({"info"}), has("TRACE"));
  CHECK_THAT(complaint({"record"}), has("no program follows"));
  CHECK_THAT(complaint({"record", "--window", "soon", "--", "true"}), has("--window: 'soon' is not a window"));
  CHECK_THAT(complaint({"replay", trace, "--backend", "fpga"}), has("'fpga' is not a backend"));
  CHECK_THAT(complaint({"replay", trace, "--repeat", "0"}), has("--repeat"));
  CHECK_THAT(complaint({"replay", trace, "--backend", "sim", "--partition", "200"}), has("only 132 SMs"));
  CHECK_THAT(complaint({"replay", trace, "-o", trace}), has("both the input and the output"));
  CHECK_THAT(complaint({"replay", sample("resnet50"), "--backend", "hw"}), has("no code or memory"));
  CHECK_THAT(complaint({"compare", trace, trace, "--threshold", "5"}), has("not a percentage"));
}

TEST_CASE("a file that is no trace exits with 2 in every command") {
  const Sandbox box;
  box.write("empty", "");
  box.write("text", "not a trace at all");
  FileHeader newer;
  newer.version = kFormatVersion + 1;
  newer.invertedVersion = ~newer.version;
  box.write("newer", textOf(bytesOf(newer)));
  box.write("cut", textOf(bytesOf(FileHeader())).substr(0, 10));
  for (const std::string file : {"missing", "empty", "text", ".", "newer", "cut"}) {
    for (const Arguments& command : {Arguments{"info", file},
                                     {"dump", file},
                                     {"replay", file},
                                     {"compare", sample("heat"), file},
                                     {"sweep", file},
                                     {"diverge", file},
                                     {"extract", file, "--launch", "0", "-o", "out"},
                                     {"trim", file, "-o", "out"},
                                     {"calibrate", file, "-o", "out"},
                                     {"import", file, "-o", "out"},
                                     {"export", file, "-o", "out.csv"},
                                     {"report", file, "-o", "out"},
                                     {"replay", sample("heat"), "--substitute", file},
                                     {"record", "--virtual", "h100", "--times-from", file, "--", "true"}}) {
      CAPTURE(command);
      const Outcome outcome = box.gpurr(command);
      CHECK(outcome.status == 2);
      CHECK_THAT(outcome.err, has("error: ") && has(file));
      CHECK(outcome.out.empty());
      CHECK(!box.exists("out"));
    }
  }
}

TEST_CASE("the samples are whole recordings from an H100, and only the project's own has code") {
  const auto expected = GENERATE(std::pair("heat", 97), std::pair("resnet50", 282), std::pair("llama_prefill", 182));
  const nlohmann::json info = Sandbox().info(sample(expected.first));
  CHECK(info["launches"] == expected.second);
  CHECK(info["qmds"] == expected.second);
  CHECK(info["complete"] == true);
  CHECK(info["has_data"] == (expected.first == std::string("heat")));
  CHECK(loadTrace(File::openToRead(sample(expected.first))).device.topology == h100().topology);
}

TEST_CASE("the main job works in the simulator") {
  const Sandbox box;
  const Outcome full = box.gpurr({"replay", sample("resnet50"), "-o", "full.gpurr", "--json"}).expect();
  CHECK_THAT(full.err, has("in the simulator, since it holds no code or memory"));
  const nlohmann::json half =
      box.gpurr({"replay", sample("resnet50") + "@50%", "--placement", "-o", "half.gpurr", "--json"}).expect().json();
  CHECK(half["backend"] == "sim");
  CHECK(!half.contains("memory"));
  REQUIRE(half["launches"].size() == 282);
  CHECK(half["launches"].back()["index"] == 281);
  CHECK(half["launches"].back()["end_ns"] == half["total_ns"]);

  const Partition partition = onH100("50%");
  const nlohmann::json dump = box.gpurr({"dump", "half.gpurr", "--json"}).expect().json();
  for (const nlohmann::json& operation : dump["operations"]) {
    if (operation["kind"] != "launch") continue;
    const nlohmann::json& launch = half["launches"][operation["index"].get<size_t>()];
    const std::vector<uint64_t> grid = operation["grid"];
    const std::vector<uint64_t> blocks = launch["blocks_per_sm"];
    uint64_t inside = 0;
    for (const SmId sm : partition.sms()) inside += blocks.at(number(sm));
    CHECK(inside == grid[0] * grid[1] * grid[2]);
    CHECK(inside == std::reduce(blocks.begin(), blocks.end()));
    CHECK(operation["qmds"].back()["grid"] == operation["grid"]);
    CHECK(operation["end_ns"] == launch["end_ns"]);
  }

  const nlohmann::json slower = box.gpurr({"compare", "full.gpurr", "half.gpurr", "--json"}).expect(1).json();
  CHECK(slower["verdict"] == "slower");
  CHECK(slower["base"]["total_ns"] == full.json()["total_ns"]);
  CHECK(slower["new"]["total_ns"] == half["total_ns"]);
  CHECK_THAT(box.gpurr({"compare", "half.gpurr", "full.gpurr"}).expect().out, has("verdict: faster"));
  CHECK_THAT(box.gpurr({"compare", sample("resnet50"), "full.gpurr"}).expect(3).out, has("not measured alike"));
  CHECK(box.gpurr({"replay", sample("resnet50"), "--json"}).out == full.out);
}

TEST_CASE("a partition that a sample cannot run in exits with 1") {
  const Outcome outcome = Sandbox().gpurr({"replay", sample("resnet50"), "--partition", "32/spread"}).expect(1);
  CHECK_THAT(outcome.err, has("clusters of 8 blocks") && has("try:   --partition 32/packed"));
}

TEST_CASE("a cut trace is read as far as it goes, and passes for whole nowhere") {
  const Sandbox box;
  const Bytes whole = File::openToRead(sample("heat")).readAll();
  box.write("cut.gpurr", textOf(whole).substr(0, whole.size() - 10));
  CHECK(box.info("cut.gpurr")["complete"] == false);
  CHECK(box.info("cut.gpurr")["launches"] == 97);
  CHECK_THAT(box.gpurr({"replay", "cut.gpurr", "--backend", "hw"}).expect(2).err, has("cut off"));
  box.gpurr({"replay", "cut.gpurr", "-o", "run.gpurr"}).expect();
  CHECK_THAT(box.gpurr({"compare", "run.gpurr", "run.gpurr"}).expect(3).out, has("incomplete"));
}

TEST_CASE("text from a trace cannot steer the terminal or break JSON") {
  const Sandbox box;
  Sketch sketch;
  sketch.launch({.name = "evil\x1b[2J\n\"\xff"});
  sketch.trace().origin.command = {"\x1b]0;title\a"};
  sketch.trace().gaps.losses = {{"\x1b[31m", 1, false}};
  sketch.save(box.path("t.gpurr"));
  for (Arguments command :
       {Arguments{"info", "t.gpurr"}, {"dump", "t.gpurr"}, {"replay", "t.gpurr"}, {"compare", "t.gpurr", "t.gpurr"}}) {
    const Outcome text = box.gpurr(command);
    CHECK_THAT(text.out, has("evil\\x1b[2J\\x0a"));
    CHECK((text.out + text.err).find_first_of("\x1b\a\xff") == std::string::npos);
    command.emplace_back("--json");
    CHECK_THAT(box.gpurr(command).json().dump(), has("evil\\u001b[2J\\n\\\""));
  }
}

}  // namespace gpurr::test
