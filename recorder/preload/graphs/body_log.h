// Tells which bodies of conditional nodes ran, and in which order. Only the GPU knows that, so each body ends in a
// kernel of ours that writes the body's number to this log.
#pragma once

#include <mutex>

#include "recorder/preload/graphs/described_graph.h"

namespace gpurr::inline recorder {

class BodyLog : Immovable {
 public:
  // For the current context. What it takes from that context is released with the context.
  explicit BodyLog(const Driver& driver);

  CUgraphNode addMarker(CUgraph body, std::span<const CUgraphNode> after, BodyId id) const;

  // Empties the log in stream order, calls `launch`, and waits for the stream if that returns true.
  // Throws if too many bodies ran, or if none ends within `patience`: the graph may wait for something that the
  // program will do only after the launch has returned.
  std::vector<BodyId> watch(CUstream stream, Nanoseconds patience, const std::function<bool()>& launch);

 private:
  bool await(CUstream stream, Nanoseconds patience) const;
  size_t countFrom(size_t known) const;

  const Driver& driver_;
  CUfunction marker_ = nullptr;
  CUdeviceptr count_ = 0;
  std::span<BodyId> entries_;  // pinned, so that the host can watch them without the driver
  std::mutex mutex_;
  bool isAbandoned_ = false;  // a graph that was not awaited may still write to it
};

}  // namespace gpurr::inline recorder
