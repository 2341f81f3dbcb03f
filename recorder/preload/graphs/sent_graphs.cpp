#include "recorder/preload/graphs/sent_graphs.h"

namespace gpurr::inline recorder {
namespace {

// Bounds the collector's memory.
constexpr size_t kMostKeptNodes = 128 * 1024;
constexpr size_t kFewestWorthKeeping = 8;

}  // namespace

void SentGraphs::noteSnapshot() {
  snapshot_ = nextSerial();
  keptNodes_ = 0;
}

SentGraphs::Nodes SentGraphs::choose(LastSending& last, const message::Issue& launch, size_t count,
                                     const Channel& channel) {
  // The nodes' streams and events are made from the launch's stream and thread.
  if (last.snapshot != snapshot_ || last.stream != launch.stream || last.thread != launch.thread) {
    last = {snapshot_, launch.stream, launch.thread};
    return Nodes::follow;
  }
  // Only a full ring holds the program to the collector's pace, and short messages would outrun the timestamp slots.
  if (count < kFewestWorthKeeping || channel.isCrowded()) return Nodes::follow;
  if (last.isKept) return Nodes::asKept;
  last.isKept = keptNodes_ + count <= kMostKeptNodes;
  if (!last.isKept) return Nodes::follow;
  keptNodes_ += count;
  return Nodes::followToBeKept;
}

}  // namespace gpurr::inline recorder
