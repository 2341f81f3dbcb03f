#include "replayer/hardware/issue/issuer.h"

#include <algorithm>
#include <array>

#include "driver/call_arguments.h"

namespace gpurr::inline replayer {

const Launch::Attribute* attributeOf(const Operation& operation, uint32_t id) {
  const auto* launch = operation.as<Launch>();
  if (launch == nullptr) return nullptr;
  const auto found = std::ranges::find(launch->attributes, id, &Launch::Attribute::id);
  return found != launch->attributes.end() ? &*found : nullptr;
}

std::optional<uint32_t> numberIn(const Operation& operation, uint32_t id) {
  const Launch::Attribute* attribute = attributeOf(operation, id);
  if (attribute == nullptr) return std::nullopt;
  if (attribute->value.size() != sizeof(uint32_t)) throw badInput("launch attribute {} is not of four bytes", id);
  return loadUnaligned<uint32_t>(attribute->value.data());
}

void Issuer::issue(const Operation& operation, CUstream stream, DeviceAddress staging) {
  operation.visit([&](const Launch& work) { launch(work, stream, staging); },
                  [&](const Copy& work) { copy(work, stream, staging); }, [&](const Fill& work) { fill(work, stream); },
                  [](const OneOf<RecordEvent, WaitForEvent, HostWait, Allocate, Free, Check, GraphLaunch> auto&) {
                    throw bug("an operation that is no work was planned as a step");
                  });
}

void Issuer::launch(const Launch& launch, CUstream stream, DeviceAddress staging) {
  static_assert(sizeof(CUlaunchAttributeValue) >= Launch::kMaxAttributeBytes);
  attributes_.clear();
  for (const Launch::Attribute& recorded : launch.attributes) {
    if (recorded.id >= kAfterPersistingL2Reset && recorded.id <= kTexturesInForce) continue;  // for the batch
    if (recorded.id == CU_LAUNCH_ATTRIBUTE_PRIORITY && !keepsPriorities_) continue;
    if (!portableAttributeBytes(recorded.id)) throw badInput("its launch attribute {} cannot be replayed", recorded.id);
    CUlaunchAttribute& attribute = attributes_.emplace_back();
    attribute.id = static_cast<CUlaunchAttributeID>(recorded.id);
    std::ranges::copy(recorded.value, reinterpret_cast<std::byte*>(&attribute.value));
    if (recorded.id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
      code_.toReplay(std::as_writable_bytes(std::span(&attribute.value.accessPolicyWindow.base_ptr, 1)));
  }

  arguments_ = launch.arguments;
  code_.toReplay(arguments_);
  uint32_t sharedBytes = launch.dynamicSharedBytes;
  if (code_.waitsForPeers(launch.function)) {
    replace(launch, bytesOf(staging));
    sharedBytes += code_.staticSharedBytesOf(launch.function);
  } else if (launch.blockTime > Nanoseconds(0)) {
    replace(launch, bytesOf(launch.blockTime));
  }
  size_t size = arguments_.size();
  std::array<void*, 5> packed = {CU_LAUNCH_PARAM_BUFFER_POINTER, arguments_.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                                 CU_LAUNCH_PARAM_END};
  const CUlaunchConfig config{
      launch.grid.x,  launch.grid.y, launch.grid.z, launch.block.x,     launch.block.y,
      launch.block.z, sharedBytes,   stream,        attributes_.data(), static_cast<unsigned>(attributes_.size())};
  driver_.launchKernelEx(&config, code_.prepare(launch), nullptr, size > 0 ? packed.data() : nullptr);
}

// For a kernel of gpurr's own in the launch's shape. It would not wait for the one before it, if it could start early.
void Issuer::replace(const Launch& launch, ByteView arguments) {
  arguments_.assign(arguments.begin(), arguments.end());
  std::erase_if(attributes_, [](const CUlaunchAttribute& attribute) {
    return attribute.id != CU_LAUNCH_ATTRIBUTE_PRIORITY &&
           attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE;
  });
  if (launch.cooperative) attributes_.push_back(cooperativeAttribute());
  if (launch.cluster.volume() == 1) return;
  attributes_.push_back({.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION});
  attributes_.back().value.clusterDim = {launch.cluster.x, launch.cluster.y, launch.cluster.z};
}

void Issuer::copy(const Copy& copy, CUstream stream, DeviceAddress staging) const {
  const Extent& extent = copy.extent;
  const Region staged = Region::packed(Space::pinned, staging, extent);
  const auto resolve = [&](const Region& side) -> std::pair<Region, const ArrayLevel*> {
    if (side.onHost()) return {staged, nullptr};
    const ArrayLevel* level = textures_.levelAt(side.span(extent));
    return {level != nullptr ? side : locate(side, extent), level};
  };
  const auto [to, toArray] = resolve(copy.to);
  const auto [from, fromArray] = resolve(copy.from);
  if (extent.isLinear() && toArray == nullptr && fromArray == nullptr)
    return driver_.memcpyAsync(number(to.address), number(from.address), extent.rowBytes, stream);

  const CUDA_MEMCPY3D description = descriptionOf({to, from, extent}, toArray, fromArray);
  driver_.memcpy3DAsync(&description, stream);
}

void Issuer::fill(const Fill& fill, CUstream stream) const {
  const Region to = locate(fill.to, fill.extent);
  const auto call = [&](const auto& linear, const auto& pitched, auto value) {
    const size_t width = fill.extent.rowBytes / sizeof value;
    if (fill.extent.isLinear()) return linear(number(to.address), value, width, stream);
    return pitched(number(to.address), to.rowPitch, value, width, fill.extent.rows, stream);
  };
  if (fill.elementBytes == 1) call(driver_.memsetD8Async, driver_.memsetD2D8Async, static_cast<uint8_t>(fill.value));
  if (fill.elementBytes == 2) call(driver_.memsetD16Async, driver_.memsetD2D16Async, static_cast<uint16_t>(fill.value));
  if (fill.elementBytes == 4) call(driver_.memsetD32Async, driver_.memsetD2D32Async, fill.value);
}

// The driver takes any other address for this process's own memory, and would overwrite that.
DeviceAddress Issuer::locate(const AddressRange& recorded) const {
  if (const auto moved = code_.moved(recorded)) return *moved;
  if (memory_.contains(recorded)) return recorded.start;
  throw badInput("it touches {:#x}, which is in no recorded allocation", number(recorded.start));
}

Region Issuer::locate(Region recorded, const Extent& extent) const {
  recorded.address = locate(recorded.span(extent));
  return recorded;
}

}  // namespace gpurr::inline replayer
