#include "recorder/preload/window/window.h"

#include <algorithm>

#include "driver/call_arguments.h"
#include "support/process.h"

namespace gpurr {
namespace {

using message::MemoryKind;
using Use = message::Piece::Use;

constexpr size_t kBounceBytes = 8 * message::Piece::kBytes;

// Any other variable may hold a secret.
std::vector<std::string> cudaEnvironment() {
  constexpr std::array kPrefixes = {"CUDA_", "CUBLAS_", "CUBLASLT_", "CUDNN_"};
  std::vector<std::string> variables = ownEnvironment();
  std::erase_if(variables, [&](const std::string& variable) {
    return std::ranges::none_of(kPrefixes, [&](const char* prefix) { return variable.starts_with(prefix); });
  });
  return variables;
}

// So that a paced replay keeps the program's gaps, and not ours.
class Pause : Immovable {
 public:
  explicit Pause(const Outbox& outbox) : outbox_(outbox) {}
  void end() const { outbox_.send(message::Paused{hostNow() - began_}); }

 private:
  const Outbox& outbox_;
  Nanoseconds began_ = hostNow();
};

}  // namespace

Window::Window(Process& process, const Outbox& outbox, CUcontext context)
    : process_(process), driver_(process.driver), outbox_(outbox), context_(context), stream_(createStream(driver_)) {
  driver_.ctxGetDevice(&device_);
  profile_ = queryProfile(driver_, device_);
  driver_.ctxSynchronize();
  if (withData()) bounce_ = allocatePinned(driver_, kBounceBytes);
  outbox_.channel().prefault();
  const std::vector<LiveAllocation> snapshot = allocations();
  announce(snapshot);
  for (const LiveAllocation& allocation : snapshot) announce(allocation, true, sendContents(allocation, Use::store));
  for (const LiveTexture& texture : process.textures.in(context)) addTexture(texture);

  if (!outbox_.settings().withQmds) return;
  try {
    stamper_.emplace(driver_, outbox_, process.tap).sampleClock(stream_.get());
  } catch (const Error& error) {
    stamper_.reset();
    outbox_.send(message::Notice{format("recording without QMDs or times: {}", error.what())});
  }
}

void Window::close() {
  driver_.ctxSynchronize();
  if (stamper_) stamper_->sampleClock(stream_.get());
  stamper_.reset();
  for (const LiveAllocation& allocation : allocations()) check(allocation);
}

void Window::abandon() {
  if (stamper_) stamper_->releaseTap();
}

bool Window::sees(const LiveAllocation& allocation) const {
  if (allocation.belongsToDevice()) return allocation.device == device_;
  return allocation.isHostWritable() || allocation.context == context_;
}

void Window::addAllocation(const LiveAllocation& allocation, Contents contents) {
  const CurrentContext current(driver_, context_);
  const OutsideCapture outside(driver_);
  const Pause pause(outbox_);
  Serial saved = Serial::none;
  if (withData() && contents == Contents::meaningful) {
    saved = sendContents(allocation, Use::store);
  } else if (withData() && allocation.isHostWritable()) {
    std::memset(hostPointer(allocation.range.start), 0, allocation.range.size);
  } else if (withData()) {
    driver_.memsetD8Async(number(allocation.range.start), 0, allocation.range.size, stream_.get());
    driver_.streamSynchronize(stream_.get());
  }
  pause.end();
  announce(allocation, false, saved);
}

void Window::removeAllocation(const LiveAllocation& allocation) {
  const CurrentContext current(driver_, context_);
  const OutsideCapture outside(driver_);
  check(allocation);
  outbox_.send(message::Freed{issuedNow(), allocation.serial});
}

void Window::addTexture(const LiveTexture& texture) {
  // An array's handle means nothing elsewhere.
  const CUDA_RESOURCE_DESC resource =
      texture.array() != nullptr ? CUDA_RESOURCE_DESC{CU_RESOURCE_TYPE_ARRAY} : texture.resource;
  message::TextureSeen seen{texture.handle, bytesOf(resource), bytesOf(texture.sampling)};
  if (texture.view) seen.view = bytesOf(*texture.view);
  CUDA_ARRAY3D_DESCRIPTOR array{};
  if (texture.array() != nullptr && withData()) {
    // A program may free an array and keep a texture of it, as long as it never uses that again.
    if (!driver_.array3DGetDescriptor.succeeds(&array, texture.array())) return;
    const std::optional<Extent> extent = extentOf(array);
    if (!extent) return outbox_.lose(Harm::work, "a texture's array has a format that is not recorded");
    Bytes texels(extent->bytes());
    const CUDA_MEMCPY3D copy = wholeArrayCopy(Direction::fromArray, texture.array(), *extent, texels.data());
    driver_.memcpy3DAsync(&copy, stream_.get());
    driver_.streamSynchronize(stream_.get());
    seen.array = bytesOf(array);
    outbox_.sendPieces(seen.texels = nextSerial(), Use::store, texels);
  }
  outbox_.send(seen);
}

void Window::saveGlobalsOf(const KnownFunction& function) {
  if (!withData() || function.module == Serial::none || function.globalsAreSaved) return;
  const std::scoped_lock lock(globalsMutex_);
  if (modulesWithGlobalsSaved_.insert(function.module).second) findAndSaveGlobals(function);
  function.globalsAreSaved = true;
}

[[gnu::noinline]] void Window::findAndSaveGlobals(const KnownFunction& function) {
  const Pause pause(outbox_);
  const std::string names = outbox_.ask(message::GlobalsWanted{function.module, profile_[Attribute::computeMajor],
                                                               profile_[Attribute::computeMinor], driver_.version()});
  const CurrentContext current(driver_, context_);
  const OutsideCapture outside(driver_);
  for (const std::string& name : splitZeroTerminated(names)) {
    CUdeviceptr address = 0;
    size_t size = 0;
    if (!driver_.moduleGetGlobal.succeeds(&address, &size, function.loadedAs, name.c_str()) || size == 0 ||
        process_.memory.containing(DeviceAddress{address})) {
      continue;
    }
    const LiveAllocation global{nextSerial(), MemoryKind::global, {DeviceAddress{address}, size},
                                context_,     function.module,    name};
    process_.memory.add(global);
    announce(global, true, sendContents(global, Use::store));
  }
  pause.end();
}

void Window::noteStreamWrite(DeviceAddress address, uint64_t value) {
  const std::scoped_lock lock(streamWritesMutex_);
  streamWrites_[address] = value;
}

std::optional<uint64_t> Window::lastStreamWrite(DeviceAddress address) {
  const std::scoped_lock lock(streamWritesMutex_);
  const auto found = streamWrites_.find(address);
  return found != streamWrites_.end() ? std::optional(found->second) : std::nullopt;
}

void Window::announce(const std::vector<LiveAllocation>& snapshot) {
  std::vector<message::WindowOpened::DeviceAttribute> attributes;
  attributes.reserve(profile_.attributes.size());
  for (const auto& [id, value] : profile_.attributes) attributes.push_back({id, value});
  uint64_t snapshotBytes = 0;
  for (const LiveAllocation& allocation : snapshot) snapshotBytes += withData() ? allocation.range.size : 0;
  outbox_.send(message::WindowOpened{hostNow(), joinZeroTerminated(ownCommandLine()),
                                     joinZeroTerminated(cudaEnvironment()), profile_.name, uuidOf(driver_, device_),
                                     profile_.memoryBytes, attributes, driver_.version(), snapshotBytes});
}

void Window::announce(const LiveAllocation& allocation, bool atWindowStart, Serial contents) {
  outbox_.send(message::Allocated{issuedNow(), allocation.serial, allocation.kind, allocation.range, atWindowStart,
                                  contents, allocation.module, allocation.symbol});
}

// Memory that the host writes to as well is left out, since a replay repeats only the stores that kernels could see.
void Window::check(const LiveAllocation& allocation) {
  if (!withData() || allocation.isHostWritable()) return;
  const Pause pause(outbox_);
  const Serial contents = sendContents(allocation, Use::digest);
  pause.end();
  outbox_.send(message::Checked{issuedNow(), allocation.serial, contents});
}

Serial Window::sendContents(const LiveAllocation& allocation, Use use) {
  if (!withData()) return Serial::none;
  const Serial transfer = nextSerial();
  const auto [start, size] = allocation.range;
  if (allocation.kind == MemoryKind::pinned) {
    outbox_.sendPieces(transfer, use, {hostPointer(start), size});
    return transfer;
  }
  const std::scoped_lock lock(bounceMutex_);
  for (uint64_t offset = 0; offset < size && outbox_.channel().isOpen(); offset += kBounceBytes) {
    const MutableBytes part = bounce_.get().first(std::min(kBounceBytes, size - offset));
    driver_.memcpyAsync(number(addressOf(part.data())), number(start + offset), part.size(), stream_.get());
    driver_.streamSynchronize(stream_.get());
    outbox_.sendPieces(transfer, use, part);
  }
  return transfer;
}

std::vector<LiveAllocation> Window::allocations() const {
  return process_.memory.select([&](const LiveAllocation& allocation) { return sees(allocation); });
}

}  // namespace gpurr
