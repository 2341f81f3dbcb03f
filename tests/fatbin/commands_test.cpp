// `gpurr fatbin` and `gpurr check`, run as a user would run them.

#include <nlohmann/json.hpp>

#include "tests/fatbin/forge.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

struct StockedSandbox : Sandbox {
  StockedSandbox() {
    for (const auto& [name, bytes] : forge::assortment()) write(name, bytes);
  }
};

}  // namespace

TEST_CASE("fatbin and check have help, and refuse bad usage") {
  const StockedSandbox box;
  for (const std::string command : {"fatbin", "check"}) {
    CHECK_THAT(box.gpurr({command, "--help"}).expect().out, has("Example:\n  gpurr " + command));
    CHECK_THAT(box.gpurr({command}).expect(2).err, has("FILE"));
    CHECK_THAT(box.gpurr({command, "text.ptx", "--arch", "hopper"}).expect(2).err, has("'hopper' is not a GPU"));
  }
  CHECK_THAT(box.gpurr({"check", "text.ptx", "--driver", "580.65"}).expect(2).err, has("not a CUDA version"));
  CHECK_THAT(box.gpurr({"fatbin", "text.ptx", "--block", "0"}).expect(2).err, has("--block"));
}

TEST_CASE("fatbin lists images, and kernels with their occupancy") {
  const StockedSandbox box;
  CHECK_THAT(box.gpurr({"fatbin", "library.so"}).expect().out,
             has("7 images in 2 containers") && has("hidden in .rodata"));
  CHECK_THAT(box.gpurr({"fatbin", "library.so", "--skip-hidden"}).expect().out, has("6 images in 1 container\n"));
  CHECK_THAT(box.gpurr({"fatbin", "abi7.cubin", "--kernels"}).expect().out, has("work (1@0 8@8), at most 128x1x1"));

  json images = box.gpurr({"fatbin", "library.so", "--kernels", "--arch", "sm_90", "--json"}).expect().json()["images"];
  CHECK(images[2]["kind"] == "cubin");
  CHECK(images[2]["arch"] == "sm_90a");
  CHECK(images[2]["compression"] == "zstd");
  CHECK(images[6]["hidden"] == true);
  json kernel = images[2]["kernels"][0];
  CHECK(kernel["registers"] == 32);
  CHECK(kernel["params"] == json::parse(R"([{"offset": 0, "size": 1}, {"offset": 8, "size": 8}])"));
  CHECK(kernel["occupancy"] == json::parse(R"({"threads": 128, "blocks_per_sm": 16, "fraction": 1.0})"));
  CHECK(!images[0]["kernels"][0].contains("occupancy"));

  const auto blocksWith = [&](const std::string& flag, const std::string& value) {
    json listed = box.gpurr({"fatbin", "abi8.cubin", "--arch", "sm_90", flag, value, "--json"}).expect().json();
    return listed["images"][0]["kernels"][0]["occupancy"]["blocks_per_sm"].get<int>();
  };
  CHECK(blocksWith("--block", "256") == 0);
  // Four blocks of 2224 + 56144 bytes fill 228 KiB exactly.
  CHECK(blocksWith("--dynamic-shared", "56144") == 4);
  CHECK(blocksWith("--dynamic-shared", "56145") == 3);
}

TEST_CASE("extracted images stay in their folder, whatever the file calls them") {
  const Sandbox box;
  forge::Entry entry = forge::cubinEntry({.kernels = {"\x1b[2J"}}, fatbin::Compression::zstd);
  entry.source = "../../escaped";
  box.write("in.a", forge::archive({{"../up.o", forge::container({entry, forge::ptxEntry(80)})}}));
  box.write("precious", "kept");
  fs::create_directory(box.path("out"));
  fs::create_symlink("../precious", box.path("out/in.a.0.sm_90.cubin"));

  CHECK_THAT(box.gpurr({"fatbin", "in.a", "--extract", "out", "--kernels"}).expect().out, !has("\x1b"));
  CHECK(box.read("out/in.a.0.sm_90.cubin") == entry.code);
  CHECK(box.read("out/in.a.1.sm_80.ptx") == forge::ptx("sm_80"));
  CHECK(box.read("precious") == "kept");
  CHECK(std::distance(fs::recursive_directory_iterator(box.path(".")), {}) == 5);
}

TEST_CASE("check gives a verdict, its reason and its remedy") {
  const StockedSandbox box;
  CHECK_THAT(box.gpurr({"check", "abi7.cubin", "--arch", "sm_90"}).expect().out, has("native"));
  CHECK_THAT(box.gpurr({"check", "abi7.cubin", "--arch", "sm_120"}).expect(1).out,
             has("cannot run") && has("only for sm_90") && has("-gencode arch=compute_120,code=sm_120") && has("work"));
  CHECK_THAT(box.gpurr({"check", "text.ptx", "--arch", "sm_90"}).expect().out,
             has("by JIT") && has("compute_80") && has("warning"));
  CHECK_THAT(box.gpurr({"check", "text.ptx", "--arch", "sm_90", "--no-jit"}).expect(1).err, has("--no-jit"));
  CHECK_THAT(box.gpurr({"check", "archive.a", "--arch", "sm_90"}).expect().out, has("needs linking") && has("-dlink"));

  json report =
      box.gpurr({"check", "text.ptx", "abi7.cubin", "--arch", "sm_90", "--driver", "12.2", "--json"}).expect(1).json();
  CHECK(report["ok"] == false);
  CHECK(report["files"][0]["verdict"] == "cannot-run");
  CHECK(report["files"][0]["driver_needed"] == "12.4");
  CHECK(report["files"][1]["kernels"][0]["name"] == "work");
  CHECK(report["files"][1]["kernels"][0]["from"] == "sm_90");
}

TEST_CASE("check gives one line for each library in a folder, and goes on after one that is corrupt") {
  const Sandbox box;
  fs::create_directories(box.path("env/lib"));
  const std::string library = forge::sharedLibrary({{".nv_fatbin", forge::container({forge::cubinEntry({})})}});
  box.write("env/lib/libgpu.so.1", library);
  box.write("env/lib/libcpu.so", forge::sharedLibrary({}));
  box.write("env/lib/module.py", "import os");
  box.write("env/lib/__init__.py", "");
  fs::create_symlink("libgpu.so.1", box.path("env/lib/libgpu.so"));
  fs::create_symlink("gone", box.path("env/lib/dangling"));
  fs::create_directory_symlink("..", box.path("env/lib/loop"));
  const std::string lines = "on sm_90\nnative         env/lib/libgpu.so.1 (kernels: 1 native)\n";
  CHECK(box.gpurr({"check", "env", "--arch", "sm_90"}).expect().out == lines);

  box.write("env/lib/libcut.so", library.substr(0, 500));
  const Outcome outcome = box.gpurr({"check", "env", "--arch", "sm_90"}).expect(2);
  CHECK(outcome.out == lines);
  CHECK_THAT(outcome.err, has("env/lib/libcut.so: offset 0x"));
}

TEST_CASE("a file that is cut, or holds no code of any kind, exits with 2") {
  const Sandbox box;
  box.write("cut", forge::container({forge::cubinEntry({})}).substr(0, 100));
  box.write("empty", "");
  box.write("text", "no code at all");
  for (const std::string file : {"cut", "empty", "text"}) {
    CHECK_THAT(box.gpurr({"fatbin", file}).expect(2).err, has("error: " + file + ": offset 0x"));
    CHECK_THAT(box.gpurr({"check", file, "--arch", "sm_90"}).expect(2).err, has("error: " + file + ": offset 0x"));
  }
}

TEST_CASE("a trace is read like any file, if it has code") {
  const Sandbox box;
  const std::string golden = sourcePath("tests/data/golden-v1.gpurr");
  json images = box.gpurr({"fatbin", golden, "--kernels", "--json"}).expect().json()["images"];
  CHECK(images[0]["kind"] == "ptx");
  CHECK(images[0]["arch"] == "sm_75");
  CHECK(!images[0]["kernels"].empty());
  CHECK_THAT(box.gpurr({"check", golden, "--arch", "sm_70"}).expect(1).out, has("only for compute_75"));

  Sketch().save(box.path("bare.gpurr"));
  CHECK_THAT(box.gpurr({"fatbin", "bare.gpurr"}).expect(2).err, has("holds no code"));
}

}  // namespace gpurr::test
