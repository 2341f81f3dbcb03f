#include "driver/builtin_kernels.h"

#include <algorithm>
#include <atomic>

#include "driver/qmd_subscription.h"
#include "gpu/qmd.h"

namespace gpurr::inline driver {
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

.visible .entry gpurr_timed(.param .u64 nanoseconds) {
  .reg .pred %holds;
  .reg .u64 %length, %start, %waited;
  mov.u64 %start, %globaltimer;
  ld.param.u64 %length, [nanoseconds];
LINGER:
  mov.u64 %waited, %globaltimer;
  sub.u64 %waited, %waited, %start;
  setp.lt.u64 %holds, %waited, %length;
  @%holds bra LINGER;
  ret;
}

// Mixes a value with its position, one to one.
.func (.reg .u64 %mixed) scramble(.reg .u64 %value, .reg .u64 %position) {
  .reg .u64 %x, %upper;
  mad.lo.u64 %x, %position, 0x9e3779b97f4a7c15, %value;
  shr.u64 %upper, %x, 30;
  xor.b64 %x, %x, %upper;
  mul.lo.u64 %x, %x, 0xbf58476d1ce4e5b9;
  shr.u64 %upper, %x, 27;
  xor.b64 %x, %x, %upper;
  mul.lo.u64 %x, %x, 0x94d049bb133111eb;
  shr.u64 %upper, %x, 31;
  xor.b64 %mixed, %x, %upper;
  ret;
}

// Words first, and then the first few threads each take a byte of what is left.
.visible .entry gpurr_zero(.param .u64 startAt, .param .u64 sizeIs) {
  .reg .pred %holds;
  .reg .u32 %block, %blocks, %thread, %threads;
  .reg .u64 %start, %size, %aligned, %own, %stride, %offset, %address;
  ld.param.u64 %start, [startAt];
  ld.param.u64 %size, [sizeIs];
  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  mov.u32 %thread, %tid.x;
  mov.u32 %threads, %ntid.x;
  mad.lo.u32 %thread, %block, %threads, %thread;
  mul.lo.u32 %threads, %blocks, %threads;
  cvt.u64.u32 %own, %thread;
  mul.wide.u32 %offset, %thread, 8;
  mul.wide.u32 %stride, %threads, 8;
  and.b64 %aligned, %size, -8;
WORDS:
  setp.ge.u64 %holds, %offset, %aligned;
  @%holds bra REST;
  add.u64 %address, %start, %offset;
  st.global.u64 [%address], 0;
  add.u64 %offset, %offset, %stride;
  bra WORDS;
REST:
  add.u64 %offset, %aligned, %own;
  setp.ge.u64 %holds, %offset, %size;
  @%holds ret;
  add.u64 %address, %start, %offset;
  st.global.u8 [%address], 0;
  ret;
}

// A block for each piece: aligned words first, and what is left by the byte.
.visible .entry gpurr_checksum(.param .u64 piecesAt, .param .u64 sumsAt) {
  .reg .pred %holds;
  .reg .u32 %block, %thread, %distance, %low, %high;
  .reg .u64 %piece, %start, %size, %aligned, %offset, %address, %value, %sum;
  mov.u32 %block, %ctaid.x;
  mov.u32 %thread, %tid.x;
  ld.param.u64 %piece, [piecesAt];
  mad.wide.u32 %piece, %block, 16, %piece;
  ld.global.nc.u64 %start, [%piece];
  ld.global.nc.u64 %size, [%piece+8];
  and.b64 %aligned, %start, 7;
  setp.eq.u64 %holds, %aligned, 0;
  and.b64 %aligned, %size, -8;
  selp.u64 %aligned, %aligned, 0, %holds;
  mov.u64 %sum, 0;
  mul.wide.u32 %offset, %thread, 8;
WORDS:
  setp.ge.u64 %holds, %offset, %aligned;
  @%holds bra REST;
  add.u64 %address, %start, %offset;
  ld.global.u64 %value, [%address];
  call (%value), scramble, (%value, %offset);
  add.u64 %sum, %sum, %value;
  add.u64 %offset, %offset, 8192;
  bra WORDS;
REST:
  mad.wide.u32 %offset, %thread, 1, %aligned;
BYTES:
  setp.ge.u64 %holds, %offset, %size;
  @%holds bra GATHER;
  add.u64 %address, %start, %offset;
  ld.global.u8 %value, [%address];
  call (%value), scramble, (%value, %offset);
  add.u64 %sum, %sum, %value;
  add.u64 %offset, %offset, 1024;
  bra BYTES;
GATHER:
  mov.u32 %distance, 16;
HALVE:
  mov.b64 {%low, %high}, %sum;
  shfl.sync.bfly.b32 %low, %low, %distance, 31, 0xffffffff;
  shfl.sync.bfly.b32 %high, %high, %distance, 31, 0xffffffff;
  mov.b64 %value, {%low, %high};
  add.u64 %sum, %sum, %value;
  shr.u32 %distance, %distance, 1;
  setp.ne.u32 %holds, %distance, 0;
  @%holds bra HALVE;
  and.b32 %thread, %thread, 31;
  setp.ne.u32 %holds, %thread, 0;
  @%holds ret;
  ld.param.u64 %address, [sumsAt];
  mad.wide.u32 %address, %block, 8, %address;
  red.global.add.u64 [%address], %sum;
  ret;
}
)";

CUDA_KERNEL_NODE_PARAMS nodeOf(CUfunction kernel, BuiltinKernels::Spread spread, std::span<void*> arguments) {
  return {kernel, spread.blocks, 1, 1, spread.threads, 1, 1, 0, arguments.data()};
}

}  // namespace

BuiltinKernels::BuiltinKernels(const Driver& driver, Route route)
    : driver_(driver),
      empty_(function("gpurr_empty")),
      gate_(function("gpurr_gate")),
      locate_(function("gpurr_locate")),
      checksum_(function("gpurr_checksum")),
      zero_(function("gpurr_zero")) {
  if (route == Route::stream) return;
  uint64_t word = 0;
  std::array<void*, 2> arguments{&word, &word};
  for (CUfunction kernel : {checksum_, zero_}) inGraphs_.try_emplace(kernel, driver, nodeOf(kernel, {}, arguments));
}

CUfunction BuiltinKernels::function(const char* name) const {
  static CUlibrary library = loadLibrary(driver_, kSource);
  return functionIn(driver_, library, name);
}

void BuiltinKernels::launchEmpty(CUstream stream) const { launch(empty_, stream, {}, {}); }

void BuiltinKernels::launchGate(CUstream stream, GateFlags* flags, uint32_t ticket, Nanoseconds patience) const {
  launch(gate_, stream, {}, {static_cast<void*>(&flags), &ticket, &patience});
}

Nanoseconds BuiltinKernels::timeEmptyLaunch() const {
  constexpr size_t kLaunches = 200;
  constexpr uint32_t kRounds = 5;
  const Owned<CUstream> stream = createStream(driver_);
  const auto timestamps = allocatePinned<Timestamp>(driver_, kLaunches);
  const auto gate = allocatePinned<GateFlags>(driver_, 1);
  gate.get().front() = {};
  launchEmpty(stream.get());  // its first launch may wait for the GPU

  std::vector<Nanoseconds> times;
  for (uint32_t ticket = 1; ticket <= kRounds; ++ticket) {
    launchGate(stream.get(), gate.get().data(), ticket, std::chrono::milliseconds(250));
    for (Timestamp& timestamp : timestamps.get()) {
      timestamp = {};
      const QmdInterception timestamping([&](std::byte* qmd) {
        if (const QmdLayout* layout = QmdLayout::ofLive(qmd))
          layout->requestTimestamp({qmd, layout->bytes()}, addressOf(&timestamp));
      });
      launchEmpty(stream.get());
    }
    std::atomic_ref(gate.get().front().opened).store(ticket);
    launchEmpty(stream.get());  // a timestamp can trail the driver's own signal of completion
    driver_.streamSynchronize(stream.get());
    times.emplace_back((timestamps.get().back().gpuNanoseconds - timestamps.get().front().gpuNanoseconds) /
                       (kLaunches - 1));
  }
  std::ranges::sort(times);
  return times[kRounds / 2];
}

void BuiltinKernels::launchLocate(CUstream stream, Spread spread, uint32_t* smOfBlock) const {
  launch(locate_, stream, spread, {static_cast<void*>(&smOfBlock)});
}

void BuiltinKernels::launchChecksum(CUstream stream, std::span<const AddressRange> pieces, DeviceAddress sumsOnGpu,
                                    std::span<uint64_t> sums) const {
  const AddressRange* first = pieces.data();
  launchZeroing(stream, {sumsOnGpu, sums.size_bytes()});
  launch(checksum_, stream, {static_cast<uint32_t>(pieces.size()), 1024}, {static_cast<void*>(&first), &sumsOnGpu});
  driver_.memcpyAsync(number(addressOf(sums.data())), number(sumsOnGpu), sums.size_bytes(), stream);
}

void BuiltinKernels::launchZeroing(CUstream stream, AddressRange range) const {
  constexpr uint64_t kBytesPerBlock = 64 * kKiB;
  if (!inGraphs_.contains(zero_)) return driver_.memsetD8Async(number(range.start), 0, range.size, stream);
  const auto blocks = static_cast<uint32_t>(std::min<uint64_t>(1 + range.size / kBytesPerBlock, 1024));
  launch(zero_, stream, {blocks, 512}, {&range.start, &range.size});
}

void BuiltinKernels::launch(CUfunction kernel, CUstream stream, Spread spread, std::vector<void*> arguments) const {
  if (const auto inGraph = inGraphs_.find(kernel); inGraph != inGraphs_.end())
    return inGraph->second.launch(stream, nodeOf(kernel, spread, arguments));
  CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {spread.clusterSize, 1, 1};
  const unsigned attributes = spread.clusterSize > 1 ? 1 : 0;
  const CUlaunchConfig config{spread.blocks, 1, 1, spread.threads, 1, 1, 0, stream, &cluster, attributes};
  driver_.launchKernelEx(&config, kernel, arguments.data(), nullptr);
}

}  // namespace gpurr::inline driver
