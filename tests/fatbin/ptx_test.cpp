#include "fatbin/ptx.h"

#include "fatbin/loaded_image.h"
#include "tests/support/catch.h"

namespace gpurr::test {

TEST_CASE("PTX gives its kernels, parameters and variables") {
  const PtxModule module = parsePtx(R"(// .entry commentedOut()
    .version 8.4
    .target sm_90a, debug
    .global .align 4 .b8 table[64] = {1, 2};
    .const .f64 grid[2][3];
    .func helper(.param .u32 unseen) { ld.global.u32 %r1, [table]; }
    .visible .entry work(.param .u8 flag, .param .u64 .ptr .global .align 16 data, .param .align 8 .b8 job[24])
    .maxntid 256, 1, 1 { /* } */ ret; }
    .entry bare { ret; })");
  CHECK(module.version == "8.4");
  CHECK(module.target == "sm_90a");
  const auto spelt = [](const std::vector<PtxVariable>& variables) {
    std::string text;
    for (const auto& [name, size, alignment] : variables) text += format("{}:{}@{} ", name, size, alignment);
    return text;
  };
  CHECK(spelt(module.variables) == "table:64@4 grid:48@8 ");
  REQUIRE(module.kernels.size() == 2);
  CHECK(spelt(module.kernels[0].parameters) == "flag:1@1 data:8@8 job:24@8 ");
  CHECK(module.kernels[1].name == "bare");
}

TEST_CASE("what is not PTX is refused") {
  CHECK_THROWS_WITH(parsePtx(""), has(".version"));
  CHECK_THROWS_WITH(parsePtx(".version 8.0 .entry cut(.param .u32 a"), has("do not end"));
}

TEST_CASE("a loaded image is measured, also behind its wrapper") {
  CHECK(extentOfLoadedImage(".version 8.0").size() == 13);
  const std::array<uint64_t, 8> container = {0x0010'0001'ba55'ed50, 24};
  const std::array<uint64_t, 3> wrapper = {0x1'4662'43b1, reinterpret_cast<uintptr_t>(container.data())};
  CHECK(extentOfLoadedImage(wrapper.data()).data() == bytesOf(container).data());
  CHECK(extentOfLoadedImage(wrapper.data()).size() == 40);
}

}  // namespace gpurr::test
