// The nodes of graphs that are launched again and again, which the program sends only once.
#pragma once

#include <functional>
#include <unordered_map>

#include "recorder/channel/messages.h"

namespace gpurr::inline recorder {

class KeptGraphs {
 public:
  // Takes every message of a window, in order.
  void watch(const message::Any& any);
  // Shows `handle` the nodes as this launch would have sent them. False if none were kept.
  bool repeat(const message::GraphBegan& launch, const std::function<void(const message::Any&)>& handle) const;

 private:
  std::unordered_map<message::Serial, std::vector<Bytes>> nodesOfGraph_;
  std::unordered_map<uint32_t, message::Serial> arrivingFromThread_;
};

}  // namespace gpurr::inline recorder
