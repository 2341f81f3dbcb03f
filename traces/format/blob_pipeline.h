// Compresses and writes blobs on several threads, since a recorded program waits for its memory to be saved.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "traces/format/chunks.h"

namespace gpurr::inline traces {

class BlobPipeline : Immovable {
 public:
  explicit BlobPipeline(ChunkWriter& chunks) : chunks_(chunks) {}

  // Both throw what an earlier blob's write did. The first waits while every thread is busy.
  void add(ByteView piece, Hash hash, int zstdLevel);
  void drain();

 private:
  struct Job {
    Bytes piece;
    Hash hash;
    int zstdLevel = 0;
  };

  void work(const std::stop_token& stop);
  void awaitUnfinished(std::unique_lock<std::mutex>& lock, size_t most);

  ChunkWriter& chunks_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::condition_variable finished_;
  std::deque<Job> jobs_;
  std::vector<Bytes> spareBuffers_;  // fresh ones would cost a page fault for every 4 KiB
  size_t unfinished_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> workers_;
};

}  // namespace gpurr::inline traces
