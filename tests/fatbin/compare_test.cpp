// `gpurr compare` on two binaries.

#include <nlohmann/json.hpp>

#include "tests/fatbin/forge.h"
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

using forge::cubinEntry;

Outcome compared(const std::vector<forge::Entry>& before, const std::vector<forge::Entry>& after,
                 Arguments flags = {}) {
  const Sandbox box;
  box.write("base", forge::container(before));
  box.write("new", forge::container(after));
  flags.insert(flags.begin(), {"compare", "base", "new", "--arch", "sm_90"});
  return box.gpurr(flags);
}

}  // namespace

TEST_CASE("a binary that loses an architecture is worse") {
  const forge::Entry hopper = cubinEntry({.sm = 90});
  const forge::Entry ampere = cubinEntry({.sm = 80});
  CHECK(compared({hopper}, {hopper, ampere}).status == 0);
  CHECK_THAT(compared({hopper, ampere}, {hopper}).expect(1).out, has("lost all code for sm_80"));
  CHECK_THAT(compared({hopper, ampere}, {hopper, cubinEntry({80, {"other"}})}).expect(1).out,
             has("work: lost its code for sm_80"));
  CHECK(compared({hopper, forge::ptxEntry(90)}, {hopper, forge::ptxEntry(80)}).status == 0);
  CHECK_THAT(compared({hopper, forge::ptxEntry(80)}, {hopper, forge::ptxEntry(90)}).expect(1).out, has("compute_80"));
}

TEST_CASE("binaries with nothing compiled for the GPU do not pass") {
  const forge::Entry ampere = cubinEntry({.sm = 80});
  CHECK_THAT(compared({ampere}, {ampere}).expect(3).out, has("no compiled kernel for sm_90"));
}

TEST_CASE("the kernels of binaries are paired across a change of signature, and too many unpaired ones are doubted") {
  const nlohmann::json json =
      compared({cubinEntry({90, {"_Z1fi", "gone"}})}, {cubinEntry({90, {"_Z1fl", "a", "b"}})}, {"--json"})
          .expect(3)
          .json();
  CHECK_THAT(json["doubts"][0].get<std::string>(), has("such as gone") && has("50% of the kernels"));
  CHECK(json["alignment"] == nlohmann::json{{"paired", 1}, {"renamed", 1}, {"moved", 0}, {"added", 2}, {"removed", 1}});
}

}  // namespace gpurr::test
