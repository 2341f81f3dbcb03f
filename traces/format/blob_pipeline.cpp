#include "traces/format/blob_pipeline.h"

#include <algorithm>

namespace gpurr::inline traces {

void BlobPipeline::add(ByteView piece, Hash hash, int zstdLevel) {
  static const size_t mostWorkers = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 6U);
  std::unique_lock lock(mutex_);
  awaitUnfinished(lock, mostWorkers);
  Bytes buffer;
  if (!spareBuffers_.empty()) {
    buffer = std::move(spareBuffers_.back());
    spareBuffers_.pop_back();
  }
  lock.unlock();
  buffer.assign(piece.begin(), piece.end());
  lock.lock();
  jobs_.push_back({std::move(buffer), hash, zstdLevel});
  if (++unfinished_ > workers_.size() && workers_.size() < mostWorkers) {
    workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  queued_.notify_one();
}

void BlobPipeline::drain() {
  std::unique_lock lock(mutex_);
  awaitUnfinished(lock, 0);
}

void BlobPipeline::awaitUnfinished(std::unique_lock<std::mutex>& lock, size_t most) {
  finished_.wait(lock, [&] { return unfinished_ <= most; });
  if (failure_) std::rethrow_exception(failure_);
}

void BlobPipeline::work(const std::stop_token& stop) {
  Compressor compressor;
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [&] { return !jobs_.empty(); })) {
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      chunks_.append(compressor.pack(ChunkKind::blob, job.piece, job.zstdLevel, job.hash));
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = failure;
    spareBuffers_.push_back(std::move(job.piece));
    --unfinished_;
    finished_.notify_all();
  }
}

}  // namespace gpurr::inline traces
