#include "recorder/preload/hooks/hooks.h"
#include "recorder/preload/hooks/work.h"
#include "recorder/preload/window/copies.h"

namespace gpurr::inline recorder::hook {
namespace {

enum class Mode : uint8_t { blocking, async };

struct Request {
  std::optional<Copy> geometry;  // nothing if it has an array that is not recorded
  SourceAccess access = SourceAccess::inStreamOrder;
  bool isBatched = false;
};

// When the host's side of a copy holds the bytes that were copied.
enum class Ready : uint8_t { now, inStreamOrder, afterWaiting };

Ready readinessOf(const Copy& copy, const Request& request, Mode mode) {
  if (mode == Mode::blocking || (copy.isUpload() && request.access != SourceAccess::inStreamOrder)) return Ready::now;
  if (copy.to.space == Space::pinned || copy.from.space == Space::pinned) return Ready::inStreamOrder;
  // Programs rely on the driver to be done with pageable memory when a call returns, so a callback could be too late.
  // But the driver promises that only for a plain upload.
  return copy.isUpload() && !request.isBatched ? Ready::now : Ready::afterWaiting;
}

void takeWhen(Ready ready, std::vector<HostSide> sides, const Process& process, Window& window, CUstream stream) {
  if (ready == Ready::inStreamOrder) return takeAllInStreamOrder(std::move(sides), process.driver, stream);
  if (ready == Ready::afterWaiting) window.await(stream);
  for (const HostSide& side : sides) side.take();
}

// The copies of one call have no order among themselves. The last gets the call's QMDs, and so its time.
void recordCopies(Recorder& recorder, Call& call, CUstream stream, Mode mode, std::span<const Request> requests) {
  Process& process = recorder.process();
  Work work(recorder, call, stream);
  for (const Request& request : requests) {
    if (work.window() != nullptr && request.geometry && request.geometry->extent.bytes() > 0)
      prepareToRead(request.geometry->from.span(request.geometry->extent), process, *work.window(), stream);
  }
  // A copy may be over when its call returns.
  message::Issue issue = issuedNow();
  if (!work.submit()) return;
  Window& window = *work.window();
  const Outbox& outbox = window.outbox();
  issue.stream = work.streamSerial();

  std::map<Ready, std::vector<HostSide>> hostSides;
  bool hostHasWaited = false;
  for (const Request& request : requests) {
    if (!request.geometry) outbox.lose(Harm::work, kUnknownArray);
    const std::optional<Copy> copy = request.geometry ? recordable(*request.geometry, process, window) : std::nullopt;
    if (!copy) continue;
    const auto qmds = &request == &requests.back() ? work.qmds() : std::span<const message::Qmd>();
    if (!copy->involvesHost()) {
      outbox.send(message::Copied{issuedNow(issue.stream), qmds, *copy});
      continue;
    }
    const Ready ready = readinessOf(*copy, request, mode);
    outbox.send(message::Copied{issue, qmds, *copy, hostSides[ready].emplace_back(HostSide{outbox, *copy}).transfer});
    hostHasWaited = hostHasWaited || mode == Mode::blocking || (ready == Ready::afterWaiting && copy->isDownload());
  }
  for (auto& [ready, sides] : hostSides) takeWhen(ready, std::move(sides), process, window, stream);
  if (hostHasWaited) outbox.send(message::Ordered{issuedNow(issue.stream), message::Ordered::How::hostWaitForStream});
}

void recordCopy(Recorder& recorder, Call& call, CUstream stream, Mode mode, const std::optional<Copy>& geometry) {
  recordCopies(recorder, call, stream, mode, std::array{Request{geometry}});
}

template <class Description>
void recordCopy(Recorder& recorder, Call& call, CUstream stream, Mode mode, const Description* description) {
  if (description != nullptr)
    recordCopy(recorder, call, stream, mode, copyOf(*description, recorder.process().textures.locator()));
}

std::optional<DeviceAddress> addressIn(Recorder& recorder, CUarray array, size_t offset) {
  const std::optional<ArrayPlace> place = recorder.process().textures.locator()(array);
  return place ? std::optional(place->region.address + offset) : std::nullopt;
}

std::optional<Copy> linear(std::optional<DeviceAddress> to, std::optional<DeviceAddress> from, size_t size) {
  return to && from ? std::optional(Copy{{{}, *to}, {{}, *from}, {size}}) : std::nullopt;
}

}  // namespace

void copy(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size) {
  recordCopy(recorder, call, call.stream(), Mode::blocking, linear(to, from, size));
}

void copyAsync(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size, CUstream stream) {
  recordCopy(recorder, call, call.stream(stream), Mode::async, linear(to, from, size));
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

void copyPeer(Recorder& recorder, Call& call, DeviceAddress to, CUcontext /*toContext*/, DeviceAddress from,
              CUcontext /*fromContext*/, size_t size) {
  copy(recorder, call, to, from, size);
}

void copyPeerAsync(Recorder& recorder, Call& call, DeviceAddress to, CUcontext /*toContext*/, DeviceAddress from,
                   CUcontext /*fromContext*/, size_t size, CUstream stream) {
  copyAsync(recorder, call, to, from, size, stream);
}

void copyPeer3D(Recorder& recorder, Call& call, const CUDA_MEMCPY3D_PEER* copy) {
  recordCopy(recorder, call, call.stream(), Mode::blocking, copy);
}

void copyPeer3DAsync(Recorder& recorder, Call& call, const CUDA_MEMCPY3D_PEER* copy, CUstream stream) {
  recordCopy(recorder, call, call.stream(stream), Mode::async, copy);
}

void copyToArray(Recorder& recorder, Call& call, CUarray to, size_t offset, DeviceAddress from, size_t size) {
  recordCopy(recorder, call, call.stream(), Mode::blocking, linear(addressIn(recorder, to, offset), from, size));
}

void copyToArrayAsync(Recorder& recorder, Call& call, CUarray to, size_t offset, DeviceAddress from, size_t size,
                      CUstream stream) {
  recordCopy(recorder, call, call.stream(stream), Mode::async, linear(addressIn(recorder, to, offset), from, size));
}

void copyFromArray(Recorder& recorder, Call& call, DeviceAddress to, CUarray from, size_t offset, size_t size) {
  recordCopy(recorder, call, call.stream(), Mode::blocking, linear(to, addressIn(recorder, from, offset), size));
}

void copyFromArrayAsync(Recorder& recorder, Call& call, DeviceAddress to, CUarray from, size_t offset, size_t size,
                        CUstream stream) {
  recordCopy(recorder, call, call.stream(stream), Mode::async, linear(to, addressIn(recorder, from, offset), size));
}

void copyBetweenArrays(Recorder& recorder, Call& call, CUarray to, size_t toOffset, CUarray from, size_t fromOffset,
                       size_t size) {
  recordCopy(recorder, call, call.stream(), Mode::blocking,
             linear(addressIn(recorder, to, toOffset), addressIn(recorder, from, fromOffset), size));
}

// Each set of attributes holds from its first copy until that of the next set.
void copyBatch(Recorder& recorder, Call& call, const DeviceAddress* to, const DeviceAddress* from, const size_t* sizes,
               size_t count, const CopyAttributes* attributes, const size_t* firstCopies, size_t sets,
               CUstream stream) {
  if (to == nullptr || from == nullptr || sizes == nullptr) return;
  if (attributes == nullptr || firstCopies == nullptr) sets = 0;
  std::vector<Request> requests;
  SourceAccess access = SourceAccess::inStreamOrder;
  for (size_t index = 0, set = 0; index < count; ++index) {
    while (set < sets && firstCopies[set] <= index) access = attributes[set++].access;
    requests.push_back({linear(to[index], from[index], sizes[index]), access, true});
  }
  recordCopies(recorder, call, call.stream(stream), Mode::async, requests);
}

void copyBatchV1(Recorder& recorder, Call& call, const DeviceAddress* to, const DeviceAddress* from,
                 const size_t* sizes, size_t count, const CopyAttributes* attributes, const size_t* firstCopies,
                 size_t sets, size_t* /*failed*/, CUstream stream) {
  copyBatch(recorder, call, to, from, sizes, count, attributes, firstCopies, sets, stream);
}

void copyWithAttributes(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size,
                        const CopyAttributes* attributes, CUstream stream) {
  const size_t first = 0;
  copyBatch(recorder, call, &to, &from, &size, 1, attributes, &first, 1, stream);
}

void copyBatch3D(Recorder& recorder, Call& call, size_t count, const BatchedCopy3D* batch, uint64_t /*flags*/,
                 CUstream stream) {
  if (batch == nullptr) return;
  const LocateArray locate = recorder.process().textures.locator();
  std::vector<Request> requests;
  for (const BatchedCopy3D& one : std::span(batch, count)) requests.push_back({copyOf(one, locate), one.access, true});
  recordCopies(recorder, call, call.stream(stream), Mode::async, requests);
}

void copyBatch3DV1(Recorder& recorder, Call& call, size_t count, const BatchedCopy3D* batch, size_t* /*failed*/,
                   uint64_t flags, CUstream stream) {
  copyBatch3D(recorder, call, count, batch, flags, stream);
}

void copy3DWithAttributes(Recorder& recorder, Call& call, const BatchedCopy3D* copy, uint64_t flags, CUstream stream) {
  copyBatch3D(recorder, call, 1, copy, flags, stream);
}

void recordFill(Recorder& recorder, Call& call, const Fill& fill, CUstream stream) {
  Work work(recorder, call, call.stream(stream));
  if (work.submit() && fill.extent.bytes() > 0) {
    work.window()->outbox().send(message::Filled{issuedNow(work.streamSerial()), work.qmds(), fill});
  }
}

}  // namespace gpurr::inline recorder::hook
