#include "recorder/preload/window/arrays.h"

#include "recorder/preload/window/host_side.h"

namespace gpurr::inline recorder {
namespace {

using How = message::Ordered::How;
using Kind = message::TextureSeen::Kind;

enum class Purpose : uint8_t { clear, save, check };

void recordLevels(Process& process, Window& window, const LiveArray& array, Purpose purpose) {
  if (!window.withData()) return;
  const Driver& driver = process.driver;
  const Outbox& outbox = window.outbox();
  const Window::Pause pause(outbox);
  const CurrentContext current(driver, window.context());
  const OutsideCapture outside(driver);
  const Owned<CUstream> stream = createStream(driver);
  // A stream that only the trace has.
  const Serial lane = process.streams.laneOf(Serial::none, 1);
  if (purpose == Purpose::check) outbox.send(message::Ordered{issuedNow(), How::hostWaitForDevice});
  for (const ArrayLevel& level : array.levels) {
    Bytes bytes(level.extent.bytes());
    const Copy upload = level.upload(addressOf(bytes.data()));
    const Copy download = level.download(addressOf(bytes.data()));
    const CUDA_MEMCPY3D made =
        purpose == Purpose::clear ? descriptionOf(upload, &level, nullptr) : descriptionOf(download, nullptr, &level);
    driver.memcpy3DAsync(&made, stream.get());
    window.await(stream.get());

    const HostSide hostSide{outbox, purpose == Purpose::check ? download : upload};
    outbox.send(message::Copied{issuedNow(lane), {}, hostSide.copy, hostSide.transfer, true});
    hostSide.take();
  }
  pause.end();
  outbox.send(message::Ordered{issuedNow(lane), How::hostWaitForStream});
}

}  // namespace

void saveArraysAndTextures(Process& process, Window& window) {
  for (const LiveArray& array : process.textures.arraysIn(window.context()))
    addArray(process, window, array, Window::Contents::meaningful);
  for (const LiveTexture& texture : process.textures.texturesIn(window.context())) addTexture(window, texture);
}

void checkArrays(Process& process, Window& window) {
  for (const LiveArray& array : process.textures.arraysIn(window.context())) checkArray(process, window, array);
}

void addArray(Process& process, Window& window, const LiveArray& array, Window::Contents contents) {
  window.outbox().send(
      message::TextureSeen{.kind = Kind::array,
                           .address = array.address(),
                           .levels = array.isMipmapped ? static_cast<uint32_t>(array.levels.size()) : 0,
                           .array = bytesOf(array.descriptor)});
  recordLevels(process, window, array, contents == Window::Contents::fresh ? Purpose::clear : Purpose::save);
}

void checkArray(Process& process, Window& window, const LiveArray& array) {
  recordLevels(process, window, array, Purpose::check);
}

void addTexture(const Window& window, const LiveTexture& texture) {
  if (texture.hasArray() && !texture.address) return window.outbox().lose(Harm::work, kUnknownArray);
  // An array's handle means nothing in another process.
  const CUDA_RESOURCE_DESC resource =
      texture.hasArray() ? CUDA_RESOURCE_DESC{texture.resource.resType} : texture.resource;
  message::TextureSeen seen{.kind = texture.sampling ? Kind::texture : Kind::surface,
                            .handle = texture.handle,
                            .address = texture.address.value_or(DeviceAddress{}),
                            .resource = bytesOf(resource)};
  if (texture.sampling) seen.sampling = bytesOf(*texture.sampling);
  if (texture.view) seen.view = bytesOf(*texture.view);
  window.outbox().send(seen);
}

}  // namespace gpurr::inline recorder
