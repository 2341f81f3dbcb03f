#include "recorder/preload/window/window.h"

#include <algorithm>

#include "recorder/preload/window/arrays.h"
#include "recorder/preload/window/device_heap.h"
#include "support/process.h"

namespace gpurr::inline recorder {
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

}  // namespace

Window::Window(Process& process, const Outbox& outbox, CUcontext context)
    : process_(process), driver_(process.driver), outbox_(outbox), context_(context), stream_(createStream(driver_)) {
  driver_.ctxGetDevice(&device_);
  profile_ = queryProfile(driver_, device_);
  if (withData()) bounce_ = allocatePinned(driver_, kBounceBytes);
  outbox_.channel().prefault();
  const std::vector<LiveAllocation> snapshot = allocations();
  announce(snapshot);
  for (const LiveAllocation& allocation : snapshot) announce(allocation, true, sendContents(allocation, Use::store));
  saveArraysAndTextures(process, *this);
  markUsedHeap(driver_, *this);
  startTimestamping();
}

void Window::startTimestamping() {
  if (!outbox_.settings().withQmds) return;
  try {
    timestamper_.emplace(driver_, outbox_, process_.tap).sampleClock(stream_.get());
  } catch (const Error& error) {
    timestamper_.reset();
    outbox_.send(message::Notice{format("recording without QMDs or times: {}", error.what())});
  }
}

void Window::close() {
  awaitGpu();
  if (timestamper_) timestamper_->sampleClock(stream_.get());
  timestamper_.reset();
  atClose_ = allocations();
  for (const LiveAllocation& allocation : atClose_) check(allocation);
  checkArrays(process_, *this);
}

void Window::resume() {
  std::map<Serial, LiveAllocation> added;
  for (const LiveAllocation& allocation : allocations()) added[allocation.serial] = allocation;
  for (const LiveAllocation& allocation : atClose_) {
    if (added.erase(allocation.serial) == 0) outbox_.send(message::Freed{issuedNow(), allocation.serial});
  }
  for (const auto& [serial, allocation] : added) addAllocation(allocation, Contents::meaningful);
  saveArraysAndTextures(process_, *this);
  startTimestamping();
}

void Window::giveUp(std::string_view why) {
  if (isGivenUp_.exchange(true)) return;
  if (timestamper_) timestamper_->releaseTap();
  outbox_.lose(Harm::work, format("the window was given up: {}", why));
  outbox_.send(message::WindowClosed{});
}

void Window::awaitGpu() {
  try {
    const std::shared_lock noNewCapture(process_.captureStart);
    if (process_.streams.anyIsCapturing())
      throw unavailable("waiting for the GPU would ruin the graph that is being captured");
    process_.waiter.await(context_);
  } catch (const Stalled& stall) {
    giveUp(stall.what());
    throw;
  }
}

void Window::await(CUstream stream) {
  try {
    const OutsideCapture outside(driver_);
    process_.waiter.await(stream);
  } catch (const Stalled& stall) {
    giveUp(stall.what());
    throw;
  }
}

bool Window::sees(const LiveAllocation& allocation) const {
  if (isGivenUp_) return false;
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
  } else if (withData() && !allocation.isHostWritable()) {
    driver_.memsetD8Async(number(allocation.range.start), 0, allocation.range.size, stream_.get());
    await(stream_.get());
  } else if (withData() && !UnseenStores::isCompared(allocation)) {
    // A large pool is left untouched. What it holds is read at its first use.
    std::memset(hostPointer(allocation.range.start), 0, allocation.range.size);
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
                                  contents, allocation.module, allocation.symbol, allocation.isShared});
}

void Window::check(const LiveAllocation& allocation) {
  if (!withData() || !allocation.isStillMapped()) return;
  const Pause pause(outbox_);
  const Serial contents = sendContents(allocation, Use::digest);
  pause.end();
  outbox_.send(message::Checked{issuedNow(), allocation.serial, contents});
}

Serial Window::sendContents(const LiveAllocation& allocation, Use use) {
  if (!withData() || !allocation.isStillMapped()) return Serial::none;
  const Serial transfer = nextSerial();
  const auto send = [&](uint64_t /*offset*/, ByteView piece) { outbox_.sendPieces(transfer, use, piece); };
  if (!UnseenStores::isCompared(allocation)) {
    read(allocation, send);
  } else if (use == Use::store) {
    unseenStores_.readAtStart(allocation, send);
  } else {
    unseenStores_.readAtEnd(allocation, send);
  }
  return transfer;
}

void Window::read(const LiveAllocation& allocation, const PieceVisitor& visit) {
  const auto [start, size] = allocation.range;
  const CurrentContext current(driver_, context_);
  const std::scoped_lock lock(bounceMutex_);
  for (uint64_t offset = 0; offset < size && outbox_.channel().isOpen(); offset += kBounceBytes) {
    ByteView part{hostPointer(start + offset), std::min(kBounceBytes, size - offset)};
    if (allocation.kind != MemoryKind::pinned) {
      driver_.memcpyAsync(number(addressOf(bounce_.get().data())), number(start + offset), part.size(), stream_.get());
      await(stream_.get());
      part = bounce_.get().first(part.size());
    }
    for (uint64_t at = 0; at < part.size(); at += message::Piece::kBytes)
      visit(offset + at, part.subspan(at, std::min(message::Piece::kBytes, part.size() - at)));
  }
}

std::vector<LiveAllocation> Window::allocations() const {
  return process_.memory.select([&](const LiveAllocation& allocation) { return sees(allocation); });
}

}  // namespace gpurr::inline recorder
