#include "fatbin/callers.h"

#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {

using fatbin::ImageKind;

TEST_CASE("only the kernels that call a function of the driver are its callers") {
  const auto [file, kind] = GENERATE(std::pair("resource_kernels.ptx", ImageKind::ptx),
                                     std::pair("resource_kernels.cubin", ImageKind::cubin));
  const std::string code = Sandbox().read(builtPath("test-programs/") + file);
  const auto callersOf = [&, how = kind](std::string_view name) {
    const fatbin::Callers callers = fatbin::callersOf(name, how, fatbin::Region(bytesOfText(code)));
    CHECK(!callers.mayBeAny);
    return std::vector<std::string>(callers.kernels.begin(), callers.kernels.end());
  };
  CHECK(callersOf("cudaGraphSetConditional") == std::vector<std::string>{"steer"});
  CHECK(callersOf("malloc") == std::vector<std::string>{"borrowFromHeap"});
  CHECK(callersOf("LaunchDevice").empty());
}

TEST_CASE("any kernel may reach a call that a device function makes") {
  const std::string_view ptx = ".extern .func wanted();\n.func helper() { call wanted; }\n.entry kernel() { ret; }";
  CHECK(fatbin::callersOf("wanted", ImageKind::ptx, fatbin::Region(bytesOfText(ptx))).mayInclude("kernel"));
}

}  // namespace gpurr::test
