// What nvcc 13 really makes of specimens.cu. The figures are cuobjdump's.

#include <nlohmann/json.hpp>

#include "support/text.h"
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

using nlohmann::json;

std::string specimen(const std::string& name) { return builtPath("test-programs/specimens/" + name); }

json imagesOf(const std::string& name) {
  return Sandbox().gpurr({"fatbin", specimen(name), "--kernels", "--json"}).expect().json()["images"];
}

std::string listing(const std::string& name) {
  std::vector<std::string> images;
  for (const json& image : imagesOf(name)) {
    const auto text = [&](const char* key) { return image[key].get<std::string>(); };
    images.push_back(format("{} {} {}{}", text("kind"), text("arch"), text("compression"),
                            image["relocatable"] == true ? " rdc" : ""));
  }
  return joined(images);
}

json named(const json& list, const std::string& name) {
  const auto found = std::ranges::find_if(list, [&](const json& one) { return one["name"] == name; });
  REQUIRE(found != list.end());
  return *found;
}

json verdictOn(const std::string& name, const std::string& arch, const std::string& driver = "13.0") {
  return Sandbox()
      .gpurr({"check", specimen(name), "--arch", arch, "--driver", driver, "--json"})
      .json()["files"][0]["verdict"];
}

}  // namespace

TEST_CASE("nvcc's builds are listed in every compression mode and kind of file") {
  CHECK(listing("none.fatbin") == "cubin sm_90 none, ptx sm_90 none");
  CHECK(listing("speed.fatbin") == "cubin sm_90 none, ptx sm_90 lz4");
  CHECK(listing("balance.fatbin") == "cubin sm_90 none, ptx sm_90 zstd");
  CHECK(listing("size.fatbin") == "cubin sm_90 zstd, ptx sm_90 zstd");
  CHECK(listing("lz4.fatbin") == "cubin sm_90 lz4, ptx sm_90 lz4");
  CHECK(listing("exact.cubin") == "cubin sm_90a none");
  CHECK(listing("family.cubin") == "cubin sm_100f none");
  CHECK(listing("text.ptx") == "ptx sm_80 none");
  CHECK(listing("lto.o") == "lto-ir sm_90 zstd rdc");
  CHECK(listing("rdc.o") == "cubin sm_90 zstd rdc, ptx sm_90 zstd rdc");
  CHECK(listing("rdc-program") == "cubin sm_90 none");
  CHECK(listing("libstatic.a") == "cubin sm_80 none, ptx sm_80 zstd");
  CHECK(imagesOf("debug.fatbin")[0]["debug"] == true);
}

TEST_CASE("nvcc's kernels have their resources, parameters and bounds from sm_75 to sm_120") {
  struct Expected {
    int shared;
    int constant;
  };
  const std::map<std::string, Expected> expected = {
      {"sm_75", {1200, 360}},  {"sm_80", {1200, 360}},   {"sm_86", {1200, 360}}, {"sm_89", {1200, 360}},
      {"sm_90a", {2224, 536}}, {"sm_100f", {2224, 904}}, {"sm_120", {2224, 904}}};
  size_t seen = 0;
  for (const json& image : imagesOf("libevery.so")) {
    const json& kernels = image["kernels"];
    if (kernels.empty()) continue;
    ++seen;
    INFO(image["arch"]);
    CHECK(kernels.size() == 6);
    CHECK(named(kernels, "bounded")["shared_bytes"] == expected.at(image["arch"]).shared);
    CHECK(named(kernels, "bounded")["constant_bytes"] == expected.at(image["arch"]).constant);
    CHECK(named(kernels, "bounded")["max_threads"] == json{128, 1, 1});
    CHECK(named(kernels, "stacked")["stack_bytes"] == 400);
    CHECK(named(kernels, "empty")["registers"] == 4);
    CHECK(named(kernels, "empty")["params"].empty());
    CHECK(named(kernels, "mixed")["params"] ==
          json::parse(R"([{"offset":0,"size":1},{"offset":8,"size":8},{"offset":16,"size":2}])"));
    CHECK(named(kernels, "large")["params"] == json::parse(R"([{"offset":0,"size":4},{"offset":4,"size":5000}])"));
  }
  CHECK(seen == expected.size());
}

TEST_CASE("nvcc's cubin and PTX agree on variables and clusters") {
  const json images = imagesOf(GENERATE("size.fatbin", "rdc.o"));
  REQUIRE(images.size() == 2);
  for (const json& image : images) {
    const json& variables = image["variables"];
    CHECK(variables.size() == 5);
    CHECK(named(variables, "counters") == json{{"name", "counters"}, {"size", 40}, {"space", "device"}});
    CHECK(named(variables, "weights") == json{{"name", "weights"}, {"size", 256}, {"space", "constant"}});
    CHECK(named(variables, "shared") == json{{"name", "shared"}, {"size", 6}, {"space", "managed"}});
    CHECK(named(image["kernels"], "clustered")["cluster"] == json{2, 1, 1});
  }
}

TEST_CASE("nvcc's builds get their verdicts") {
  CHECK(verdictOn("libevery.so", "sm_103") == "native");
  CHECK(verdictOn("libevery.so", "sm_110") == "cannot-run");
  CHECK(verdictOn("libevery.so", "sm_90", "12.8") == "cannot-run");
  CHECK(verdictOn("libstatic.a", "sm_120") == "jit");
  CHECK(verdictOn("rdc.o", "sm_90") == "needs-linking");
  CHECK(verdictOn("lto.o", "sm_90") == "needs-linking");
  CHECK(verdictOn("rdc-program", "sm_90") == "native");
  CHECK(verdictOn("rdc-program", "sm_120") == "cannot-run");
}

TEST_CASE("check asks the driver when it is given no GPU") {
  CHECK_THAT(Sandbox().gpurr({"check", specimen("exact.cubin")}).expect().out, has("on sm_90 with a CUDA 13.0 driver"));
}

TEST_CASE("compare fails a debug build for its registers and stack, unless a limit allows them") {
  const Sandbox box;
  Arguments command = {"compare", specimen("none.fatbin"), specimen("debug.fatbin"), "--arch", "sm_90"};
  CHECK_THAT(box.gpurr(command).expect(1).out, has("large: registers 8 -> 17; spills and stack 0 B -> 5000 B"));
  box.write("limits.toml", "[[kernel]]\nmatch = '*'\nmax_registers = 32\nmax_spill_bytes = '8KiB'");
  command.insert(command.end(), {"--limits", "limits.toml"});
  CHECK_THAT(box.gpurr(command).expect().out, has("verdict: same"));
}

}  // namespace gpurr::test
