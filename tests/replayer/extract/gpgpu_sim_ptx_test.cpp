#include "replayer/extract/gpgpu_sim_ptx.h"

#include "tests/support/catch.h"

namespace gpurr::test {
namespace {

GpgpuSimPtx withBody(const std::string& body) {
  return ptxForGpgpuSim(R"(// a comment {
.version 9.0
.target sm_90a
.address_size 64
.extern .func (.param .b32 result) vprintf(.param .b64 text);
.global .align 4 .b8 used[2] = {1, 2};
.global .align 4 .b8 unused[2] = {3, 4};
.func (.param .b32 result) helper() { ld.global.u8 %r1, [used+1]; ret; }
.visible .entry other() { mma.sync.aligned.m8n8k4 %r1, [unused]; }
.visible .entry kernel(.param .u64 out) .maxntid 256, 1, 1 {
  .reg .pred %p<20>;
  .loc 1 2 3
)" + body + "\n ret;\n}\n.file 1 \"a;b.cu\"\n.section .debug_str { .b8 1 }\n",
                        "kernel");
}

}  // namespace

TEST_CASE("GPGPU-Sim gets only the kernel and what that uses") {
  const GpgpuSimPtx ptx = withBody("$L1: @!%p1 bra $L1; call.uni (r), helper, ();");
  CHECK(ptx.unsupported.empty());
  CHECK(ptx.variables == std::set<std::string>{"used"});
  CHECK(!ptx.roundsFloats);
  CHECK_THAT(ptx.text, has(".target sm_90\n") && has("helper()") && has("{1, 2};") && has("@!%p1 bra $L1;"));
  for (const char* gone : {"other", "unused", "vprintf", ".loc", ".file", ".section"}) CHECK_THAT(ptx.text, !has(gone));
  CHECK(withBody("fma.rn.f32 %f1, %f1, %f1, %f1;").roundsFloats);
}

TEST_CASE("what GPGPU-Sim cannot run is named") {
  const auto [body, name] = GENERATE(table<std::string, std::string>(
      {{"cvt.rn.bf16.f32 %rs1, %f1;", "cvt.rn.bf16.f32"},
       {"{ @%p1 cp.async.ca.shared.global [%r1], [%rd1], 4; }", "cp.async.ca.shared.global"},
       {"L: ld.global.L1::evict_last.b32 %r1, [%rd1];", "ld.global.L1::evict_last.b32"},
       {"atom.global.sys.add.u32 %r1, [%rd1], 1; membar.sys;", "atom.global.sys.add.u32"},
       {"mov.u32 %r1, %smid;", "%smid"},
       {"call.uni (r), vprintf, (p);", "a call of vprintf"},
       {"shfl.sync.up.b32 %r1|%p1, %r2, 1, 0, -1; @!%p1 mov.u32 %r1, 0;", "shfl with a predicate that is used"}}));
  CHECK(withBody(body).unsupported == std::set{name});
}

TEST_CASE("a shuffle loses the predicate that GPGPU-Sim gets wrong") {
  const GpgpuSimPtx ptx = withBody("shfl.sync.bfly.b32 %r1|%p1, %r2, 16, 31, -1; @%p10 mov.u32 %r1, 0;");
  CHECK(ptx.unsupported.empty());
  CHECK_THAT(ptx.text, has("shfl.sync.bfly.b32 %r1, %r2, 16, 31, -1;"));
}

}  // namespace gpurr::test
