#include "driver/builtin_kernels.h"

namespace gpurr {
namespace {

constexpr const char* kSource = R"(
.version 6.0
.target sm_60
.address_size 64

.visible .entry gpurr_empty() { ret; }

.visible .entry gpurr_gate(.param .u64 flagsAt, .param .u32 ticketIs, .param .u64 patienceNs) {
  .reg .pred %holds;
  .reg .u32 %ticket, %opened;
  .reg .u64 %flags, %patience, %start, %waited;
  ld.param.u64 %flags, [flagsAt];
  ld.param.u32 %ticket, [ticketIs];
  ld.param.u64 %patience, [patienceNs];
  mov.u64 %start, %globaltimer;
WAIT:
  ld.volatile.global.u32 %opened, [%flags];
  setp.eq.u32 %holds, %opened, %ticket;
  @%holds ret;
  mov.u64 %waited, %globaltimer;
  sub.u64 %waited, %waited, %start;
  setp.lt.u64 %holds, %waited, %patience;
  @%holds bra WAIT;
  st.volatile.global.u32 [%flags+4], %ticket;
  ret;
}

.visible .entry gpurr_locate(.param .u64 smOfBlock) {
  .reg .pred %holds;
  .reg .u32 %thread, %block, %sm;
  .reg .u64 %slot, %start, %waited;
  mov.u64 %start, %globaltimer;
LINGER:
  mov.u64 %waited, %globaltimer;
  sub.u64 %waited, %waited, %start;
  setp.lt.u64 %holds, %waited, 10000;
  @%holds bra LINGER;
  mov.u32 %thread, %tid.x;
  setp.ne.u32 %holds, %thread, 0;
  @%holds ret;
  ld.param.u64 %slot, [smOfBlock];
  mov.u32 %block, %ctaid.x;
  mad.wide.u32 %slot, %block, 4, %slot;
  mov.u32 %sm, %smid;
  st.global.u32 [%slot], %sm;
  ret;
}
)";

CUfunction functionIn(const Driver& driver, CUmodule module, const char* name) {
  CUfunction function = nullptr;
  driver.moduleGetFunction(&function, module, name);
  return function;
}

}  // namespace

BuiltinKernels::BuiltinKernels(const Driver& driver)
    : driver_(driver),
      module_(loadModule(driver, kSource)),
      empty_(functionIn(driver, module_.get(), "gpurr_empty")),
      gate_(functionIn(driver, module_.get(), "gpurr_gate")),
      locate_(functionIn(driver, module_.get(), "gpurr_locate")) {}

void BuiltinKernels::launchEmpty(CUstream stream) const { launch(empty_, stream, {}, {}); }

void BuiltinKernels::launchGate(CUstream stream, GateFlags* flags, uint32_t ticket, Nanoseconds patience) const {
  launch(gate_, stream, {}, {static_cast<void*>(&flags), &ticket, &patience});
}

void BuiltinKernels::launchLocate(CUstream stream, Spread spread, uint32_t* smOfBlock) const {
  launch(locate_, stream, spread, {static_cast<void*>(&smOfBlock)});
}

void BuiltinKernels::launch(CUfunction kernel, CUstream stream, Spread spread, std::vector<void*> arguments) const {
  CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {spread.clusterSize, 1, 1};
  const unsigned attributes = spread.clusterSize > 1 ? 1 : 0;
  const CUlaunchConfig config{spread.blocks, 1, 1, spread.threads, 1, 1, 0, stream, &cluster, attributes};
  driver_.launchKernelEx(&config, kernel, arguments.data(), nullptr);
}

}  // namespace gpurr
