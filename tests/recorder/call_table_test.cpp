#include <regex>
#include <set>

#include "support/file.h"
#include "support/text.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

using Names = std::set<std::string>;

struct Table {
  Names hooked;
  Names harmless;
};

Table callTable() {
  Table table;
  const auto hook = [&](const std::string& name, const std::string& twin) {
    table.hooked.insert(name);
    if (twin != "none") table.hooked.insert(name + "_" + twin);
  };
#define RECORDED(name, twin, ...) hook(#name, #twin);
#define UNSUPPORTED(name, twin, ...) hook(#name, #twin);
#define REDIRECTING(name) hook(#name, "none");
#define HARMLESS(name) table.harmless.insert(#name);
#include "recorder/preload/hooks/calls.def"
  return table;
}

Names exportsOf(const std::string& library) {
  const std::string listing =
      Sandbox().run({"nm", "--dynamic", "--defined-only", "--format=just-symbols", library}).expect().out;
  const std::vector<std::string_view> lines = split(trimmed(listing), '\n');
  return {lines.begin(), lines.end()};
}

}  // namespace

TEST_CASE("the preloaded library exports its hooks and nothing else") {
  Names expected = callTable().hooked;
  expected.insert({"InitializeInjectionNvtx2", "gpurrNoteLoss", "gpurrOwnsWindows", "gpurrOpenWindow",
                   "gpurrCloseWindow", "gpurrSetSource", "cuptiActivityEnable", "cuptiActivityRegisterCallbacks",
                   "cuptiSubscribe", "cuptiSubscribe_v2", "__cudaRegisterFatBinary", "__cudaRegisterFatBinaryEnd",
                   "__cudaRegisterFunction", "__cudaRegisterManagedVar", "__cudaRegisterVar",
                   "__cudaUnregisterFatBinary", "ncclProfiler_v4", "ncclProfiler_v5"});
  CHECK(exportsOf(builtPath("lib/libgpurr-recorder.so")) == expected);
}

TEST_CASE("the coverage page is what the table says") {
  const Bytes page = File::openToRead(sourcePath("docs/driver-calls.md")).readAll();
  CHECK((Sandbox().run({builtPath("recorder/coverage-page")}).expect().out == textOf(page)));
}

TEST_CASE("the table classifies every call that the toolkit knows") {
  const Table table = callTable();
  Names calls = exportsOf(GPURR_DRIVER_STUB);
  const std::regex declaration(R"(^CUresult CUDAAPI (cu\w+))");
  for (const char* header : {GPURR_CUDA_INCLUDE "/cuda.h", GPURR_CUDA_INCLUDE "/cudaProfiler.h"}) {
    const Bytes text = File::openToRead(header).readAll();
    for (const std::string_view line : split(textOf(text), '\n')) {
      const std::string_view rest = line.substr(std::min(line.size(), line.find("CUresult")));
      if (std::cmatch match; std::regex_search(rest.begin(), rest.end(), match, declaration)) calls.insert(match[1]);
    }
  }
  REQUIRE(calls.size() > 500);
  const std::regex twin("_pt(sz|ds)$");
  std::erase_if(calls, [&](const std::string& call) {
    return table.hooked.contains(call) || table.harmless.contains(std::regex_replace(call, twin, ""));
  });
  CHECK(calls == Names{});
}

}  // namespace gpurr::test
