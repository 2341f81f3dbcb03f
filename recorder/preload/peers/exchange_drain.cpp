#include "recorder/preload/peers/exchange_drain.h"

#include <algorithm>

#include "driver/fault.h"
#include "recorder/preload/state/process.h"
#include "recorder/preload/window/own_thread.h"
#include "recorder/preload/window/stall.h"

namespace gpurr::inline recorder {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kUsualChunkBytes = 32 * kMiB;
constexpr uint64_t kSmallestChunkBytes = 2 * kMiB;
constexpr uint64_t kMostBytesOfTimes = 64 * kKiB;
constexpr uint64_t kBounceBytes = 4 * message::Piece::kBytes;
// The driver has locks that the program's own calls need too.
constexpr auto kBetweenPolls = 1ms;

}  // namespace

std::shared_ptr<ExchangeDrain> ExchangeDrain::start(const Driver& driver, const Outbox& outbox, CUcontext context) {
  auto drain = std::make_shared<ExchangeDrain>(driver, outbox, context);
  startOwnThread([drain] { drain->run(); });
  return drain;
}

ExchangeDrain::ExchangeDrain(const Driver& driver, const Outbox& outbox, CUcontext context)
    : driver_(driver), outbox_(outbox), context_(context) {}

std::optional<ExchangeDrain::Place> ExchangeDrain::take(uint64_t bytes) {
  const std::scoped_lock lock(chunksMutex_);
  auto chunk = std::ranges::find_if(chunks_, [&](const Chunk& one) { return one.size - one.used >= bytes; });
  if (chunk == chunks_.end()) {
    const uint64_t bound = outbox_.settings().standInBytes;
    const uint64_t left = bound - std::min(bound, chunkBytes_);
    if (bytes > left && bytes > kMostBytesOfTimes) return std::nullopt;
    const uint64_t size = std::max(bytes, std::clamp(left, kSmallestChunkBytes, kUsualChunkBytes));
    try {
      chunk = chunks_.insert(chunk, {allocateDevice(driver_, size), size});
    } catch (const DriverError& error) {
      if (error.result() != CUDA_ERROR_OUT_OF_MEMORY) throw;
      return std::nullopt;
    }
    chunkBytes_ += size;
  }
  ++chunk->places;
  return Place(chunk->memory.get() + std::exchange(chunk->used, chunk->used + bytes),
               [self = shared_from_this(), chunk](DeviceAddress /*start*/) {
                 const std::scoped_lock giving(self->chunksMutex_);
                 if (--chunk->places == 0) chunk->used = 0;
               });
}

void ExchangeDrain::add(Place place, uint64_t bytes, std::vector<Entry> entries, CUstream stream) {
  Owned<CUevent> copied = createEvent(driver_, CU_EVENT_DISABLE_TIMING);
  driver_.eventRecord(copied.get(), stream);
  const std::scoped_lock lock(mutex_);
  if (!hasStopped_) batches_.push_back({std::move(place), bytes, std::move(entries), std::move(copied)});
}

void ExchangeDrain::awaitEmpty() {
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, kBetweenPolls, [&] { return batches_.empty(); })) Stall::requireTimeLeft();
}

void ExchangeDrain::stop() {
  isStopping_ = true;
  changed_.notify_all();
}

void ExchangeDrain::awaitStopped() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return hasStopped_; });
}

void ExchangeDrain::run() noexcept {
  const OutsideCapture outside(driver_);
  driver_.ctxPushCurrent.attempt(context_);
  try {
    const Owned<CUstream> stream = createStream(driver_);
    const Owned<MutableBytes> bounce = allocatePinned(driver_, kBounceBytes);
    for (std::unique_lock lock(mutex_); !isStopping_ || !batches_.empty();) {
      if (batches_.empty()) {
        changed_.wait_for(lock, kBetweenPolls);
        continue;
      }
      const Batch& oldest = batches_.front();
      lock.unlock();
      send(oldest, stream.get(), bounce.get());
      lock.lock();
      batches_.pop_front();
      changed_.notify_all();
    }
  } catch (const std::exception&) {
    isStopping_ = true;  // the collector counts the launches whose exchange never came
  }
  const std::scoped_lock lock(mutex_);
  batches_.clear();
  {
    const std::scoped_lock freeing(chunksMutex_);
    chunks_.remove_if([](const Chunk& chunk) { return chunk.places == 0; });
  }
  hasStopped_ = true;
  changed_.notify_all();
}

void ExchangeDrain::send(const Batch& batch, CUstream stream, MutableBytes bounce) {
  CUresult result = CUDA_SUCCESS;
  while ((result = driver_.eventQuery.attempt(batch.copied.get())) == CUDA_ERROR_NOT_READY)
    std::this_thread::sleep_for(kBetweenPolls);
  driver_.check(result, "cuEventQuery");

  uint64_t heldFrom = 0;
  ByteView held;
  for (const Entry& entry : batch.entries) {
    if (isStopping_) return;
    entry.kept.send(outbox_, entry.serial, [&](uint64_t within, uint64_t size) {
      while (outbox_.channel().isCrowded() && outbox_.channel().isOpen()) std::this_thread::sleep_for(kBetweenPolls);
      const uint64_t offset = entry.offset + within;
      if (offset < heldFrom || offset + size > heldFrom + held.size()) {
        heldFrom = offset;
        held = bounce.first(std::min<uint64_t>(bounce.size(), batch.bytes - offset));
        driver_.memcpyAsync(number(addressOf(held.data())), number(batch.place.get() + offset), held.size(), stream);
        driver_.streamSynchronize(stream);
      }
      return held.subspan(offset - heldFrom, size);
    });
  }
}

}  // namespace gpurr::inline recorder
