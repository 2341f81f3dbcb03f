#include "recorder/preload/graphs/graph_copies.h"

#include <algorithm>

namespace gpurr {
namespace {

void collectHostCopies(const DescribedGraph& graph, std::vector<Copy>& copies) {
  for (const uint32_t index : graph.order) {
    const GraphNode& node = graph.nodes[index];
    if (!node.isEnabled) continue;
    if (const auto* copy = std::get_if<Copy>(&node.action); copy != nullptr && copy->involvesHost())
      copies.push_back(*copy);
    if (const auto* child = std::get_if<std::shared_ptr<DescribedGraph>>(&node.action))
      collectHostCopies(**child, copies);
  }
}

AddressRange hostRangeOf(const Copy& copy) { return (copy.isUpload() ? copy.from : copy.to).span(copy.extent); }

bool anyDownloadsTo(const AddressRange& range, std::span<const Copy> copies) {
  return std::ranges::any_of(copies, [&](const Copy& copy) {
    return copy.isDownload() && hostRangeOf(copy).start < range.end() && range.start < hostRangeOf(copy).end();
  });
}

}  // namespace

OverwrittenUploads::OverwrittenUploads(const DescribedGraph& graph, const Driver& driver, const Outbox& outbox,
                                       CUstream stream) {
  std::vector<Copy> copies;
  if (outbox.settings().withData) collectHostCopies(graph, copies);
  for (size_t position = 0; position < copies.size(); ++position) {
    const AddressRange range = hostRangeOf(copies[position]);
    if (!anyDownloadsTo(range, std::span(copies).subspan(position + 1))) continue;
    if (copies[position].isDownload() || anyDownloadsTo(range, std::span(copies).first(position))) {
      outbox.lose(Harm::work, "a graph downloads twice to the same host memory");
      continue;
    }
    const auto bytes = std::make_shared<Bytes>(range.size);
    callInStreamOrder(driver, stream, [=] { std::memcpy(bytes->data(), hostPointer(range.start), range.size); });
    byPosition_[position] = bytes;
  }
}

void OverwrittenUploads::giveTo(std::span<HostSide> hostSides) const {
  for (const auto& [position, bytes] : byPosition_) {
    hostSides[position].setAside = bytes;
    hostSides[position].copy.from.address = addressOf(bytes->data());
  }
}

}  // namespace gpurr
