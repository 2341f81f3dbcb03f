#include "recorder/preload/peers/kept_exchange.h"

#include <algorithm>

namespace gpurr::inline recorder {
namespace {

using message::Piece;

// Every recorded exchange needs it, so its name is looked up only once.
CUfunction keepKernel(const Driver& driver) {
  static CUkernel kernel = [&] {
    CUkernel found = nullptr;
    driver.libraryGetKernel(&found, loadLibrary(driver, kStandInSource), kKeepKernel);
    return found;
  }();
  CUfunction function = nullptr;
  driver.kernelGetFunction(&function, kernel);
  return function;
}

}  // namespace

CUDA_KERNEL_NODE_PARAMS KeepLaunch::parameters(const Driver& driver, std::array<void*, 4>& pointers) {
  // Few and small blocks, so that they find room beside the program's own.
  constexpr uint32_t kThreads = 256;
  constexpr uint64_t kMostBlocks = 128;
  const auto blocks =
      static_cast<uint32_t>(std::clamp<uint64_t>(bytes / (4 * kMoveAlignment * kThreads), 1, kMostBlocks));
  pointers = {&to, &from, &bytes, &times};
  return {keepKernel(driver), blocks, 1, 1, kThreads, 1, 1, 0, pointers.data()};
}

void KeepLaunch::launch(const Driver& driver, CUstream stream) {
  std::array<void*, 4> pointers{};
  const CUDA_KERNEL_NODE_PARAMS kernel = parameters(driver, pointers);
  const CUlaunchConfig config{kernel.gridDimX, 1, 1, kernel.blockDimX, 1, 1, 0, stream, nullptr, 0};
  driver.launchKernelEx(&config, kernel.func, pointers.data(), nullptr);
}

KeptExchange::KeptExchange(Exchange exchange, bool withBytes) : exchange_(std::move(exchange)), withBytes_(withBytes) {
  for (size_t side = 0; side < placed_.size() && withBytes; ++side) {
    for (const auto& [range, peer] : side == 0 ? exchange_.inputs : exchange_.outputs) {
      const uint64_t offset = number(alignedLike(range.start, DeviceAddress{size_}));
      placed_[side].emplace_back(offset, range);
      size_ = offset + range.size;
    }
  }
  size_ = roundUp(size_, kMoveAlignment);
}

std::vector<KeepLaunch> KeptExchange::launches(DeviceAddress place, bool areOutputs) const {
  std::vector<KeepLaunch> all;
  for (const auto& [offset, range] : placed_[areOutputs ? 1 : 0])
    all.push_back({place + offset, range.start, range.size, place + offsetof(Times, unused)});
  if (all.empty()) all.emplace_back();
  // The two that are next to the exchange time it.
  (areOutputs ? all.front() : all.back()).times = place + (areOutputs ? offsetof(Times, after) : 0);
  return all;
}

message::Exchanged KeptExchange::described(Serial serial) const {
  return {serial, exchange_.kind, exchange_.communicator, exchange_.sequence, exchange_.inputs, exchange_.outputs};
}

void KeptExchange::send(const Outbox& outbox, Serial serial, const Reader& read) const {
  message::Exchanged exchanged = described(serial);
  const auto times = loadUnaligned<Times>(read(0, sizeof(Times)).data());
  exchanged.time = Nanoseconds(std::max(times.after.began, times.before.ended + 1) - times.before.ended);
  exchanged.input = sendBytes(outbox, false, read);
  exchanged.output = sendBytes(outbox, true, read);
  outbox.send(exchanged);
}

Serial KeptExchange::sendBytes(const Outbox& outbox, bool areOutputs, const Reader& read) const {
  const Serial transfer = nextSerial();
  const Piece::Use use = areOutputs ? Piece::Use::store : Piece::Use::digest;
  Bytes piece;
  for (const auto& [offset, range] : placed_[areOutputs ? 1 : 0]) {
    for (uint64_t done = 0; done < range.size;) {
      const ByteView part = read(offset + done, std::min(range.size - done, Piece::kBytes - piece.size()));
      piece.insert(piece.end(), part.begin(), part.end());
      done += part.size();
      if (piece.size() < Piece::kBytes) continue;
      outbox.sendPieces(transfer, use, piece);
      piece.clear();
    }
  }
  outbox.sendPieces(transfer, use, piece);
  return transfer;
}

}  // namespace gpurr::inline recorder
