#include "recorder/preload/graphs/graph_copies.h"

#include <algorithm>

#include "recorder/preload/window/copies.h"

namespace gpurr::inline recorder {
namespace {

AddressRange hostRangeOf(const Copy& copy) { return (copy.isUpload() ? copy.from : copy.to).span(copy.extent); }

bool overlap(const AddressRange& one, const AddressRange& other) {
  return one.start < other.end() && other.start < one.end();
}

// A replay has pinned memory at its recorded address, so it can copy there as if within the device.
Copy inPlace(Copy copy) {
  copy.to.space = copy.from.space = Space::device;
  return copy;
}

}  // namespace

GraphCopies::GraphCopies(const GraphOutline& graph, const GraphMemory& memory, Process& process, Window& window,
                         CUstream stream)
    : process_(process), outbox_(window.outbox()), stream_(stream) {
  for (const GraphNode* node : graph.otherNodes) {
    const auto* geometry = node->as<Copy>();
    if (geometry == nullptr) continue;
    const std::optional<Copy> copy =
        recordable(*geometry, process, window, [&](DeviceAddress address) { return memory.contains(address); });
    if (!copy) continue;
    prepareToRead(copy->from.span(copy->extent), process, window, stream);
    const Node& known = nodes_[node->handle] = {*copy};
    if (copy->isDownload() && window.withData()) downloads_.push_back(&known);
  }
  for (auto& [handle, node] : nodes_) {
    const AddressRange range = hostRangeOf(node.copy);
    const auto overwrites = [&](const Node* download) { return overlap(hostRangeOf(download->copy), range); };
    if (!node.copy.isUpload() || std::ranges::none_of(downloads_, overwrites)) continue;
    const auto bytes = std::make_shared<Bytes>(range.size);
    callInStreamOrder(process.driver, outbox_, stream,
                      [=] { std::memcpy(bytes->data(), hostPointer(range.start), range.size); });
    node.setAside = bytes;
  }
}

bool GraphCopies::involveHost() const {
  return std::ranges::any_of(nodes_, [](const auto& entry) { return entry.second.copy.involvesHost(); });
}

void GraphCopies::expect(const DescribedGraph& asRun) {
  asRun.forEachNode([&](const GraphNode& node) {
    if (const auto known = nodes_.find(node.handle); known != nodes_.end()) ++known->second.runsLeft;
  });
}

void GraphCopies::send(const GraphNode& node, const message::Issue& issue) {
  const auto found = nodes_.find(node.handle);
  if (found == nodes_.end()) return;
  Node& known = found->second;
  --known.runsLeft;
  if (!known.copy.involvesHost()) return outbox_.send(message::Copied{issue, {}, known.copy});
  if (willBeDownloadedTo(hostRangeOf(known.copy))) return sendOverwritten(known, issue);
  sendWithHostSide(known, issue, false);
  if (!known.copy.isDownload()) return;
  // A replay's downloads go to a buffer of its own. Where it has put earlier bytes in place, these must replace them.
  const bool replacesAny = std::ranges::any_of(downloaded_, [&](const auto& earlier) {
    return earlier.second && overlap(hostRangeOf(earlier.first->copy), hostRangeOf(known.copy));
  });
  if (replacesAny) outbox_.send(message::Copied{issue, {}, inPlace(known.copy), {}, true});
  downloaded_[&known] = replacesAny;
}

void GraphCopies::takeHostSides() const { takeAllInStreamOrder(hostSides_, process_.driver, stream_); }

bool GraphCopies::willBeDownloadedTo(const AddressRange& range) const {
  return std::ranges::any_of(downloads_, [&](const Node* download) {
    return download->runsLeft > 0 && overlap(hostRangeOf(download->copy), range);
  });
}

// The recorder cannot read these bytes, so the replay must produce them in place.
void GraphCopies::sendOverwritten(const Node& node, const message::Issue& issue) {
  const AddressRange range = hostRangeOf(node.copy);
  bool followsDownload = false;
  bool isCovered = false;
  bool isAllInPlace = true;
  for (const auto& [download, isInPlace] : downloaded_) {
    if (!overlap(hostRangeOf(download->copy), range)) continue;
    followsDownload = true;
    isCovered = isCovered || (download->copy.extent.isLinear() && hostRangeOf(download->copy).contains(range));
    isAllInPlace = isAllInPlace && isInPlace;
  }
  if (node.copy.isUpload() && !followsDownload) return sendWithHostSide(node, issue, true);

  if (!process_.memory.containing(range.start) || (node.copy.isUpload() && !(isCovered && isAllInPlace)))
    return outbox_.lose(Harm::work, "a graph overwrites host memory before the recorder can read what it copied");
  if (node.copy.isDownload()) downloaded_[&node] = true;
  outbox_.send(message::Copied{issue, {}, inPlace(node.copy)});
}

void GraphCopies::sendWithHostSide(const Node& node, const message::Issue& issue, bool usesSetAside) {
  HostSide& hostSide = hostSides_.emplace_back(HostSide{outbox_, node.copy});
  if (usesSetAside) {
    hostSide.setAside = node.setAside;
    hostSide.copy.from.address = addressOf(node.setAside->data());
  }
  outbox_.send(message::Copied{issue, {}, node.copy, hostSide.transfer});
}

}  // namespace gpurr::inline recorder
