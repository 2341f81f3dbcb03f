// What people are used to from other tools: pipes, links, and words in any case. Every link here is the test's own.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

namespace fs = std::filesystem;

struct Shell : Sandbox {
  Shell() { fs::copy_file(sourcePath("traces/samples/heat.gpurr"), path("heat.gpurr")); }

  Outcome operator()(const std::string& script) const {
    return run({"bash", "-eo", "pipefail", "-c", "PATH=$0:$PATH; " + script, builtPath("bin")});
  }
};

}  // namespace

TEST_CASE("a trace from a pipe gives what its file gives") {
  const Shell shell;
  const std::string command =
      GENERATE("info $T --json", "dump $T", "replay $T --backend sim --json", "export $T --format csv -o -",
               "trim $T --no-data -o -", "sweep $T --backend sim --sizes 32 --json", "compare $T heat.gpurr");
  CAPTURE(command);
  // A redirected file has the same name, and is not copied.
  const std::string expected = shell("T=-; gpurr " + command + " < heat.gpurr").expect().out;
  CHECK(expected.size() > 100);
  CHECK(shell("T=-; cat heat.gpurr | gpurr " + command).expect().out == expected);
}

TEST_CASE("named pipes and substituted processes are inputs too") {
  const Shell shell;
  CHECK(shell("mkfifo p; (sleep 0.2; cat heat.gpurr > p) & gpurr info p --json").expect().json()["complete"] == true);
  CHECK_THAT(
      shell("gpurr compare <(cat heat.gpurr) <(cat heat.gpurr) --limits <(echo 'max_time = \"1us\"')").expect(1).out,
      has("1.00 us"));
  CHECK(shell(R"(echo '{"launches": [{"blocks": 1, "threads": 1, "block_ns": 5}]}' |
                 gpurr import - --device <(echo '{"name": "mine", "arch": "SM_89", "sm_count": 76}') -o - |
                 gpurr info - --json)")
            .expect()
            .json()["device"]["sm_count"] == 76);
  CHECK_THAT(shell("true | gpurr info -").expect(2).err, has("- is a pipe that gave nothing"));
  CHECK_THAT(shell("TMPDIR=gone gpurr info <(echo x)").expect(4).err, has("gone/") && has("TMPDIR"));
}

TEST_CASE("an output that is a link is written through") {
  const Shell shell;
  shell("mkdir in; echo old > real; ln -s ../real in/link; ln -s in/link latest; ln -s new in/dangling").expect();
  shell("gpurr replay heat.gpurr --backend sim -o latest; gpurr export latest --format csv -o in/dangling").expect();
  for (const char* link : {"latest", "in/link", "in/dangling"}) CHECK(fs::is_symlink(shell.path(link)));
  CHECK(shell.info("real")["complete"] == true);
  CHECK_THAT(shell.read("in/new"), has("diffuse"));
  CHECK_THAT(shell("gpurr trim real -o latest").expect(2).err, has("both the input and the output"));
  CHECK_THAT(shell("gpurr report heat.gpurr -o latest").expect(2).err, has("latest is a trace"));
  CHECK_THAT(shell("gpurr compare heat.gpurr --junit in/new --markdown in/dangling").expect(2).err, has("both name"));
}

TEST_CASE("an output that is a pipe or an open descriptor is not replaced") {
  const Shell shell;
  const std::string table = shell("gpurr export heat.gpurr -o t.csv; cat t.csv").expect().out;
  const std::string exported = "gpurr export heat.gpurr --format csv -o ";
  CHECK(shell(exported + "-").expect().out == table);
  CHECK(!shell.exists("-"));
  CHECK(shell("mkfifo p; cat p & " + exported + "p; wait; test -p p").expect().out == table);
  shell("ln -s /proc/self/fd/1 own; echo first > log; " + exported + "own >> log; test -L own").expect();
  CHECK(shell.read("log") == "first\n" + table);
}

TEST_CASE("results give way to an output on stdout") {
  const Shell shell;
  const Outcome piped = shell("gpurr replay heat.gpurr --backend sim -o - | gpurr info - --strict --json").expect();
  CHECK(piped.json()["runs"].size() == shell.info("heat.gpurr")["runs"].size() + 1);
  CHECK_THAT(piped.err, has("diffuse"));
  CHECK(shell("gpurr compare heat.gpurr heat.gpurr --junit -").expect().out ==
        shell("gpurr compare heat.gpurr heat.gpurr --format junit").expect().out);
  CHECK_THAT(shell("gpurr compare heat.gpurr --junit - --markdown -").expect(2).err, has("both name"));
}

TEST_CASE("the case of letters and spaces do not matter") {
  const Shell shell;
  const auto [typed, plain] = GENERATE(std::pair<std::string, std::string>("50 %", "50%"),
                                       std::pair<std::string, std::string>("GPC : 1", "gpc:1"),
                                       std::pair<std::string, std::string>("ALL", "all"),
                                       std::pair<std::string, std::string>(" 48 / Spread", "48/spread"));
  const auto replayedIn = [&](const std::string& partition) {
    return shell.gpurr({"replay", "heat.gpurr", "--backend", "sim", "--partition", partition, "--json"});
  };
  CHECK(replayedIn(typed).expect().out == replayedIn(plain).expect().out);
  CHECK(replayedIn("4 8").status == 2);
}

TEST_CASE("targets, file endings and names are taken as they are typed") {
  const Shell shell;
  const std::string sweep = "gpurr sweep heat.gpurr --backend sim --sizes '64, 128' --json --target ";
  CHECK(shell(sweep + "'1.1 X'").expect().out == shell(sweep + "1.1x").expect().out);
  CHECK(shell(sweep + "'5 MS'").expect().out == shell(sweep + "5ms").expect().out);
  shell("gpurr export heat.gpurr -o X.CSV; gpurr export heat.gpurr -o y.csv; cmp X.CSV y.csv").expect();
  CHECK_THAT(shell("cp heat.gpurr größe.gpurr; gpurr info größe.gpurr").expect().out, has("größe.gpurr"));
}

}  // namespace gpurr::test
