#pragma once

#include <algorithm>
#include <future>
#include <thread>

#include "traces/model/content.h"

namespace gpurr::inline replayer {

// Calls `work(offset, part)` for parts that are whole pieces, on as many threads as is worth it.
template <class Work>
void inParallel(MutableBytes bytes, const Work& work) {
  const uint64_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  const uint64_t share = roundUp(std::max(4 * kPieceBytes, divideUp(bytes.size(), threads)), kPieceBytes);
  const auto doShare = [&](uint64_t offset) {
    work(offset, bytes.subspan(offset, std::min(share, bytes.size() - offset)));
  };
  std::vector<std::future<void>> others;
  for (uint64_t offset = share; offset < bytes.size(); offset += share)
    others.push_back(std::async(std::launch::async, doShare, offset));
  doShare(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace gpurr::inline replayer
