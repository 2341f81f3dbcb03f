#include "recorder/preload/hooks/hooks.h"
#include "recorder/preload/hooks/work.h"
#include "recorder/preload/window/host_side.h"

namespace gpurr::hook {
namespace {

enum class Mode : uint8_t { blocking, async };

void recordCopy(Recorder& recorder, Call& call, CUstream stream, Mode mode, const Copy& geometry) {
  Work work(recorder, call, stream);
  // A copy may be over when its call returns.
  message::Issue issue = issuedNow();
  if (!work.submit()) return;
  const Outbox& outbox = work.window()->outbox();
  const Driver& driver = recorder.driver();
  const std::optional<Copy> copy = classified(geometry, driver);
  if (!copy) return;
  issue.stream = work.streamSerial();
  if (!copy->involvesHost()) return outbox.send(message::Copied{issuedNow(issue.stream), work.qmds(), *copy});

  const HostSide hostSide{outbox, *copy};
  outbox.send(message::Copied{issue, work.qmds(), *copy, hostSide.transfer});
  if (mode == Mode::async && (copy->to.space == Space::pinned || copy->from.space == Space::pinned)) {
    return hostSide.takeInStreamOrder(driver, stream);
  }
  // The driver has already waited for a download to pageable memory, though it does not promise to.
  if (mode == Mode::async && copy->isDownload()) driver.streamSynchronize(stream);
  hostSide.take();
  if (mode == Mode::blocking || copy->isDownload()) {
    outbox.send(message::Ordered{issuedNow(issue.stream), message::Ordered::How::hostWaitForStream});
  }
}

template <class Description>
void recordCopy(Recorder& recorder, Call& call, CUstream stream, Mode mode, const Description* description) {
  if (description == nullptr) return;
  if (const std::optional<Copy> copy = copyOf(*description)) return recordCopy(recorder, call, stream, mode, *copy);
  if (description->dstMemoryType == CU_MEMORYTYPE_ARRAY) return writeArray(recorder, call, description->dstArray);
  markUnsupported(recorder, call, Harm::work, "copies from arrays are not recorded");
}

}  // namespace

void copy(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size) {
  recordCopy(recorder, call, call.stream(), Mode::blocking, Copy{{{}, to}, {{}, from}, {size}});
}

void copyAsync(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size, CUstream stream) {
  recordCopy(recorder, call, call.stream(stream), Mode::async, Copy{{{}, to}, {{}, from}, {size}});
}

void copy2D(Recorder& recorder, Call& call, const CUDA_MEMCPY2D* copy) {
  recordCopy(recorder, call, call.stream(), Mode::blocking, copy);
}

void copy2DAsync(Recorder& recorder, Call& call, const CUDA_MEMCPY2D* copy, CUstream stream) {
  recordCopy(recorder, call, call.stream(stream), Mode::async, copy);
}

void copy3D(Recorder& recorder, Call& call, const CUDA_MEMCPY3D* copy) {
  recordCopy(recorder, call, call.stream(), Mode::blocking, copy);
}

void copy3DAsync(Recorder& recorder, Call& call, const CUDA_MEMCPY3D* copy, CUstream stream) {
  recordCopy(recorder, call, call.stream(stream), Mode::async, copy);
}

void recordFill(Recorder& recorder, Call& call, const Fill& fill, CUstream stream) {
  Work work(recorder, call, call.stream(stream));
  if (work.submit() && fill.extent.bytes() > 0) {
    work.window()->outbox().send(message::Filled{issuedNow(work.streamSerial()), work.qmds(), fill});
  }
}

}  // namespace gpurr::hook
