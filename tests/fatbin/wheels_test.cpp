// Wheels, other zip archives and DLLs in `check`, `fatbin` and `compare`.

#include <nlohmann/json.hpp>

#include "tests/fatbin/forge.h"
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

namespace fs = std::filesystem;
using forge::zip;
using nlohmann::json;

std::string codeFor(uint32_t sm, uint32_t registers = 32) {
  return forge::container({forge::cubinEntry({.sm = sm, .registers = registers})});
}

std::string libraryFor(uint32_t sm, uint32_t registers = 32) {
  return forge::sharedLibrary({{".nv_fatbin", codeFor(sm, registers)}});
}

struct Dist : Sandbox {
  Dist() { fs::create_directory(path("dist")); }

  Outcome check(const std::string& what, const std::string& arch = "sm_80") const {
    return gpurr({"check", what, "--arch", arch});
  }
};

}  // namespace

TEST_CASE("a wheel is checked unopened, by name or in a folder") {
  const Dist box;
  box.write("only80.so", libraryFor(80));
  // Python writes the wheels that people have.
  box.run({"python3", "-m", "zipfile", "-c", "dist/demo.WHL", "only80.so"}).expect();
  for (const char* named : {"dist", "dist/demo.WHL"}) {
    CHECK(box.check(named).expect().out == "on sm_80\nnative         dist/demo.WHL/only80.so (kernels: 1 native)\n");
    CHECK_THAT(box.check(named, "sm_120").expect(1).out, has("cannot run") && has("demo.WHL/only80.so"));
  }
  const std::string piped = R"(cat dist/demo.WHL | "$0" check - --arch sm_120)";
  CHECK_THAT(box.run({"bash", "-c", piped, builtPath("bin/gpurr")}).expect(1).out, has("-/only80.so"));
}

TEST_CASE("one library of a wheel does not make up for another") {
  const Dist box;
  box.write("two.whl", zip({{"new.so", libraryFor(90)}, {"größe/\x1b[2J.so", libraryFor(80)}}));
  const json files = box.gpurr({"check", "two.whl", "--arch", "sm_90", "--json"}).expect(1).json()["files"];
  CHECK(files[0]["verdict"] == "native");
  CHECK(files[1]["verdict"] == "cannot-run");
  CHECK_THAT(box.check("two.whl").out, has("größe/\\x1b[2J.so"));
  CHECK_THAT(box.gpurr({"fatbin", "two.whl", "--kernels"}).expect().out, has("größe/") && !has("\x1b"));
}

TEST_CASE("DLLs are read, alone and in an archive of wheels") {
  const Dist box;
  const std::string dll = forge::dll({{".rdata", "words"}, {".nv_fatbin", codeFor(80)}});
  box.write("dist/kernels.dll", dll);
  CHECK_THAT(box.check("dist", "sm_120").expect(1).out, has("dist/kernels.dll"));
  box.write("artifact.zip", zip({{"win.whl", zip({{"_C.pyd", dll}})}}));
  const json images = box.gpurr({"fatbin", "artifact.zip", "--json"}).expect().json()["images"];
  REQUIRE(images.size() == 1);
  CHECK(images[0]["member"] == "win.whl/_C.pyd");
  CHECK(images[0]["section"] == ".nv_fatbin");
  CHECK(images[0]["hidden"] == false);
}

TEST_CASE("every architecture counts, repeated or in a list") {
  const Dist box;
  box.write("only80.so", libraryFor(80));
  const json report =
      box.gpurr({"check", "only80.so", "--arch", "sm_120", "--arch", "sm_80", "--json"}).expect(1).json();
  CHECK(report["ok"] == false);
  CHECK(report["archs"][0]["arch"] == "sm_120");
  CHECK(report["archs"][0]["ok"] == false);
  CHECK(report["archs"][1]["ok"] == true);
  for (const char* list : {"sm_120,sm_80", "SM_120, sm_80", "12.0;8.0"})
    CHECK(box.gpurr({"check", "only80.so", "--arch", list, "--json"}).expect(1).json() == report);
  CHECK_THAT(box.check("only80.so", "sm_80,sm_86").expect().out, has("on sm_80") && has("on sm_86"));
  CHECK_THAT(box.check("only80.so", "sm_80,hopper").expect(2).err, has("'hopper' is not a GPU"));

  json listed = box.gpurr({"fatbin", "only80.so", "--arch", "sm_80,sm_86", "--json"}).expect().json();
  json occupancy = listed["images"][0]["kernels"][0]["occupancy_by_arch"];
  CHECK(occupancy["sm_80"]["blocks_per_sm"] == 16);
  CHECK(occupancy["sm_86"]["blocks_per_sm"] == 12);

  box.write("base.so", forge::sharedLibrary({{".nv_fatbin", codeFor(80) + codeFor(90)}}));
  box.write("new.so", forge::sharedLibrary({{".nv_fatbin", codeFor(80) + codeFor(90, 64)}}));
  box.gpurr({"compare", "base.so", "new.so", "--arch", "sm_80"}).expect();
  for (const char* list : {"sm_80,sm_90", "sm_90,sm_80"})
    CHECK_THAT(box.gpurr({"compare", "base.so", "new.so", "--arch", list}).expect(1).out, has("on sm_90, "));
}

TEST_CASE("a skipped file is named, and a folder in which nothing was read does not pass") {
  const Dist box;
  CHECK_THAT(box.check("dist").expect(2).err, has("it holds no files"));
  box.write("dist/notes.txt", "words");
  CHECK_THAT(box.check("dist").expect(2).err, has("other formats: dist/notes.txt"));
  box.write("dist/demo.tar.gz", "\x1f\x8b");
  box.write("dist/mac.whl", zip({{"lib.dylib", "\xcf\xfa\xed\xfe"}}));
  CHECK_THAT(box.check("dist").expect(2).err, has("dist/demo.tar.gz was skipped") &&
                                                  has("dist/mac.whl/lib.dylib was skipped") &&
                                                  has("nothing in dist could be read"));
  CHECK_THAT(box.check("dist/demo.tar.gz").expect(2).err, has("unpack it"));
  CHECK_THAT(box.check("dist/mac.whl").expect(2).err, has("nothing in dist/mac.whl could be read"));

  box.write("dist/libgpu.so", libraryFor(80));
  const json report = box.gpurr({"check", "dist", "--arch", "sm_80", "--json"}).expect().json();
  REQUIRE(report["skipped"].size() == 2);
  CHECK(report["skipped"][0]["file"] == "dist/demo.tar.gz");
}

TEST_CASE("a damaged wheel is an error, while another damaged zip archive is skipped") {
  const Dist box;
  const std::string wheel = zip({{"lib.so", libraryFor(80)}}, /*deflates=*/false);
  box.write("dist/libgpu.so", libraryFor(80));
  box.write("dist/data.zip", wheel.substr(0, 200));
  CHECK_THAT(box.check("dist").expect().err, has("dist/data.zip was skipped"));
  box.write("dist/cut.whl", wheel.substr(0, 200));
  CHECK_THAT(box.check("dist").expect(2).err, has("error: dist/cut.whl") && has("cut or damaged"));
  box.write("flipped.whl", forge::patched(wheel, wheel.find("weights"), 'W'));
  CHECK_THAT(box.check("flipped.whl").expect(2).err, has("flipped.whl: lib.so") && has("CRC"));
}

TEST_CASE("unpacking is bounded") {
  const Dist box;
  std::string nested = libraryFor(80);
  for (int depth = 0; depth < 4; ++depth) nested = zip({{depth == 0 ? "lib.so" : "in.whl", nested}});
  box.write("deep.whl", nested);
  CHECK_THAT(box.check("deep.whl").expect(2).err, has("nested more than 3 deep"));

  const std::string inner = zip({{"lib.so", forge::sharedLibrary({}) + std::string(16 * kMiB, '\0')}});
  box.write("bomb.whl", zip(std::vector<forge::Part>(40, {"in.whl", inner})));
  CHECK_THAT(box.check("bomb.whl").expect(2).err, has("unpacks to over 512 MiB"));

  box.run({"python3", "-c", "import zipfile as z\nwith z.ZipFile('x.whl', 'w', z.ZIP_LZMA) as f: f.writestr('a', 'b')"})
      .expect();
  CHECK_THAT(box.check("x.whl").expect(2).err, has("compressed with lzma"));
}

TEST_CASE("wheels are compared library by library") {
  const Dist box;
  const auto compared = [&](const std::vector<forge::Part>& libraries) {
    box.write("new.whl", zip(libraries));
    return box.gpurr({"compare", "base.whl", "new.whl", "--arch", "sm_90"});
  };
  const forge::Part hungry{"cuda12.so", libraryFor(90, 64)};
  box.write("base.whl", zip({hungry, {"cuda13.so", libraryFor(90)}}));
  CHECK(compared({hungry, {"cuda13.so", libraryFor(90)}}).status == 0);
  // The other library's figure is still the worst.
  CHECK_THAT(compared({hungry, {"cuda13.so", libraryFor(90, 48)}}).expect(1).out, has("in cuda13.so, "));
  CHECK_THAT(compared({hungry, {"cuda14.so", libraryFor(90, 48)}}).expect(3).out, has("cuda14.so is only in new.whl"));
}

}  // namespace gpurr::test
