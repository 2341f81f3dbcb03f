#include "recorder/preload/hooks.h"
#include "recorder/preload/work.h"

namespace gpurr::hook {
namespace {

enum class Mode : uint8_t { blocking, async };

Space spaceOf(const Driver& driver, DeviceAddress address) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* answer = &type;
  driver.pointerGetAttributes(1, &attribute, &answer, number(address));
  if (type == CU_MEMORYTYPE_DEVICE) return Space::device;
  return type == CU_MEMORYTYPE_HOST ? Space::pinned : Space::pageable;
}

// The host's side of a copy, to be read once the copy is complete.
struct HostSide {
  Outbox& outbox;
  Serial transfer;
  Copy copy;

  void take() const {
    const Nanoseconds completed = hostNow();
    using Use = message::Piece::Use;
    if (outbox.settings().withData) {
      outbox.sendPieces(transfer, copy.isUpload() ? Use::store : Use::digest, copy.isUpload() ? copy.from : copy.to,
                        copy.extent);
    }
    outbox.send(message::HostBytesTaken{transfer, completed});
  }

  // Earlier work in the stream may still write to pinned memory, and the program may as soon as the stream moves on.
  void takeInStreamOrder(const Driver& driver, CUstream stream) const {
    auto pending = std::make_unique<HostSide>(*this);
    const CUhostFn callback = [](void* data) {
      try {
        std::unique_ptr<HostSide>(static_cast<HostSide*>(data))->take();
      } catch (const std::exception&) {
        return;  // the collector counts a copy without its bytes
      }
    };
    driver.launchHostFunc(stream, callback, pending.get());
    std::ignore = pending.release();
  }
};

// `describe` gives the copy, or nothing if it involves an array.
template <class Describe>
void recordCopy(Recorder& recorder, Call& call, CUstream stream, Mode mode, const Describe& describe) {
  const Work work(recorder, call, stream, Work::IssuedOn::entry);
  if (!work.isRecorded()) return;
  Outbox& outbox = recorder.outbox();
  const Driver& driver = recorder.driver();
  std::optional<Copy> copy = describe();
  if (!copy) return outbox.lose(Harm::work, "copies to and from arrays are not recorded");
  if (copy->extent.bytes() == 0) return;
  copy->to.space = spaceOf(driver, copy->to.address);
  copy->from.space = spaceOf(driver, copy->from.address);
  if (copy->to.onHost() && copy->from.onHost()) return;
  if (!copy->to.onHost() && !copy->from.onHost()) return outbox.send(message::Copied{work.issue(), work.qmds(), *copy});

  const HostSide hostSide{outbox, outbox.nextSerial(), *copy};
  outbox.send(message::Copied{work.issue(), work.qmds(), *copy, hostSide.transfer});

  if (mode == Mode::async && (copy->to.space == Space::pinned || copy->from.space == Space::pinned)) {
    return hostSide.takeInStreamOrder(driver, stream);
  }
  // The driver has already waited for a download to pageable memory, though it does not promise to.
  if (mode == Mode::async && copy->isDownload()) driver.streamSynchronize(stream);
  hostSide.take();
  if (mode == Mode::blocking || copy->isDownload()) {
    outbox.send(message::Ordered{issuedNow(work.issue().stream), message::Ordered::How::hostWaitForStream});
  }
}

void recordLinearCopy(Recorder& recorder, Call& call, CUstream stream, Mode mode, DeviceAddress to, DeviceAddress from,
                      size_t size) {
  recordCopy(recorder, call, stream, mode, [&] { return std::optional(Copy{{{}, to}, {{}, from}, {size}}); });
}

}  // namespace

void copy(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size) {
  recordLinearCopy(recorder, call, call.stream(), Mode::blocking, to, from, size);
}

void copyAsync(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size, CUstream stream) {
  recordLinearCopy(recorder, call, call.stream(stream), Mode::async, to, from, size);
}

void copy2D(Recorder& recorder, Call& call, const CUDA_MEMCPY2D* copy) {
  recordCopy(recorder, call, call.stream(), Mode::blocking, [&] { return copyOf(*copy); });
}

void copy2DAsync(Recorder& recorder, Call& call, const CUDA_MEMCPY2D* copy, CUstream stream) {
  recordCopy(recorder, call, call.stream(stream), Mode::async, [&] { return copyOf(*copy); });
}

void copy3D(Recorder& recorder, Call& call, const CUDA_MEMCPY3D* copy) {
  recordCopy(recorder, call, call.stream(), Mode::blocking, [&] { return copyOf(*copy); });
}

void copy3DAsync(Recorder& recorder, Call& call, const CUDA_MEMCPY3D* copy, CUstream stream) {
  recordCopy(recorder, call, call.stream(stream), Mode::async, [&] { return copyOf(*copy); });
}

void recordFill(Recorder& recorder, Call& call, const Fill& fill, CUstream stream) {
  const Work work(recorder, call, call.stream(stream));
  if (work.isRecorded() && fill.extent.bytes() > 0)
    recorder.outbox().send(message::Filled{work.issue(), work.qmds(), fill});
}

}  // namespace gpurr::hook
