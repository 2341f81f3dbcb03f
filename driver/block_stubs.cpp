#include "driver/block_stubs.h"

#include "gpu/qmd.h"

namespace gpurr::inline driver {
namespace {

// ptxas makes a call that does not return into a jump, counted from the start of the stub.
constexpr const char* kBody = R"(
  .reg .pred %holds;
  .reg .u32 %thread, %block, %part, %width;
  .reg .u64 %jump, %notes, %index, %note, %now;
  ld.global.nc.v2.u64 {%jump, %notes}, [%slot];
  setp.eq.u64 %holds, %jump, 0;
  @%holds exit;
  mov.u32 %thread, %tid.x;
  mov.u32 %part, %tid.y;
  or.b32 %thread, %thread, %part;
  mov.u32 %part, %tid.z;
  or.b32 %thread, %thread, %part;
  setp.ne.u32 %holds, %thread, 0;
  @%holds bra JUMP;
  mov.u32 %block, %ctaid.z;
  mov.u32 %width, %nctaid.y;
  mov.u32 %part, %ctaid.y;
  mad.lo.u32 %block, %block, %width, %part;
  mov.u32 %width, %nctaid.x;
  mov.u32 %part, %ctaid.x;
  mad.lo.u32 %block, %block, %width, %part;
  mad.wide.u32 %index, %block, 8, %notes;
  mov.u32 %part, %smid;
  add.u32 %part, %part, 1;
  cvt.u64.u32 %note, %part;
  mov.u64 %now, %globaltimer;
  bfi.b64 %note, %note, %now, 48, 16;
  st.global.u64 [%index], %note;
JUMP:
  bar.warp.sync 0xffffffff;
  kernel: .callprototype _ () .noreturn;
  call.uni %jump, (), kernel;
}
)";

std::string nameOfStub(DeviceAddress slot) { return format("gpurr_stub_{:x}", number(slot)); }

}  // namespace

BlockStubs::BlockStubs(const Driver& driver, size_t count)
    : driver_(driver), stream_(createStream(driver)), slots_(allocateDevice(driver, count * sizeof(Slot))) {
  std::string source = ".version 7.8\n.target sm_90\n.address_size 64\n";
  const auto slotOf = [&](size_t stub) { return slots_.get() + stub * sizeof(Slot); };
  for (size_t stub = 0; stub < count; ++stub) {
    source += format(".visible .entry {}() {{\n  .reg .u64 %slot;\n  mov.u64 %slot, {};{}", nameOfStub(slotOf(stub)),
                     number(slotOf(stub)), kBody);
  }
  module_ = loadModule(driver, source.c_str());

  // Only a QMD tells where a function is. With an empty slot, a stub does nothing.
  driver.memsetD8Async(number(slots_.get()), 0, count * sizeof(Slot), stream_.get());
  for (size_t stub = 0; stub < count; ++stub) {
    CUfunction function = nullptr;
    driver.moduleGetFunction(&function, module_.get(), nameOfStub(slotOf(stub)).c_str());
    std::optional<QmdFields> fields;
    const QmdInterception seeing([&](std::byte* qmd) {
      const QmdLayout* layout = QmdLayout::ofLive(qmd);
      if (layout != nullptr && layout->canRedirect()) fields = layout->decode({qmd, layout->bytes()});
    });
    const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, stream_.get()};
    driver.launchKernelEx(&config, function, nullptr, nullptr);
    if (!fields || fields->shape.registers > kRegisters) throw unavailable("this GPU's kernels cannot be given a stub");
    programs_.push_back(fields->programAddress);
  }
  driver.streamSynchronize(stream_.get());
}

void BlockStubs::aim(std::span<const Target> targets) const {
  std::vector<Slot> slots;
  for (const Target& target : targets) slots.push_back({target.program - programs_.at(slots.size()), target.notes});
  driver_.memcpyAsync(number(slots_.get()), number(addressOf(slots.data())), slots.size() * sizeof(Slot),
                      stream_.get());
  driver_.streamSynchronize(stream_.get());
}

}  // namespace gpurr::inline driver
