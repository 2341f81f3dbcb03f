#include "recorder/preload/window.h"

#include <algorithm>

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

}  // namespace

Window::Window(const Driver& driver, Outbox& outbox, const MemoryRegistry& memory, CUcontext context)
    : driver_(driver), outbox_(outbox), memory_(memory), context_(context), stream_(createStream(driver)) {
  driver_.ctxSynchronize();
  if (withData()) bounce_ = allocatePinned(driver, kBounceBytes);
  announce();
  for (const LiveAllocation& allocation : allocations())
    announce(allocation, true, sendContents(allocation, Use::store));

  if (!outbox_.settings().withQmds) return;
  try {
    stamper_.emplace(driver, outbox).sampleClock(stream_.get());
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
  if (stamper_) stamper_->unsubscribe();
}

void Window::addAllocation(const LiveAllocation& allocation, Contents contents) {
  Serial saved = Serial::none;
  if (withData() && contents == Contents::meaningful) {
    // Kernels may have been writing to a global long before the program asks for its address.
    if (allocation.kind == MemoryKind::global) driver_.ctxSynchronize();
    saved = sendContents(allocation, Use::store);
  } else if (withData() && allocation.kind == MemoryKind::pinned) {
    std::memset(hostPointer(allocation.range.start), 0, allocation.range.size);
  } else if (withData()) {
    driver_.memsetD8Async(number(allocation.range.start), 0, allocation.range.size, stream_.get());
    driver_.streamSynchronize(stream_.get());
  }
  announce(allocation, false, saved);
}

void Window::removeAllocation(const LiveAllocation& allocation) {
  if (withData() && allocation.kind != MemoryKind::pinned) {
    const CurrentContext current(driver_, context_);
    driver_.ctxSynchronize();
    check(allocation);
  }
  outbox_.send(message::Freed{issuedNow(), allocation.serial});
}

void Window::announce() {
  CUdevice device = 0;
  driver_.ctxGetDevice(&device);
  const Profile profile = queryProfile(driver_, device);
  std::vector<message::WindowOpened::DeviceAttribute> attributes;
  attributes.reserve(profile.attributes.size());
  for (const auto& [id, value] : profile.attributes) attributes.push_back({id, value});
  outbox_.send(message::WindowOpened{hostNow(), joinZeroTerminated(ownCommandLine()),
                                     joinZeroTerminated(cudaEnvironment()), profile.name, uuidOf(driver_, device),
                                     profile.memoryBytes, attributes, driver_.version()});
}

void Window::announce(const LiveAllocation& allocation, bool atWindowStart, Serial contents) {
  outbox_.send(message::Allocated{issuedNow(), allocation.serial, allocation.kind, allocation.range, atWindowStart,
                                  contents, allocation.module, allocation.symbol});
}

// Pinned memory is left out: the host writes to it too, which a replay does not repeat.
void Window::check(const LiveAllocation& allocation) {
  if (!withData() || allocation.kind == MemoryKind::pinned) return;
  const Serial contents = sendContents(allocation, Use::digest);
  outbox_.send(message::Checked{issuedNow(), allocation.serial, contents});
}

Serial Window::sendContents(const LiveAllocation& allocation, Use use) {
  if (!withData()) return Serial::none;
  const Serial transfer = outbox_.nextSerial();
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
  return memory_.select([&](const LiveAllocation& allocation) { return allocation.isVisibleIn(context_); });
}

}  // namespace gpurr
