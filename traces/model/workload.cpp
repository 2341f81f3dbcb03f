#include "traces/model/workload.h"

#include <algorithm>
#include <array>

#include "gpu/exchange.h"

namespace gpurr::inline traces {
namespace {

constexpr uint32_t kCarveoutLaunchAttribute = 14;  // CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT

int32_t carveoutOf(const Launch& launch, const Function& function) {
  for (const Launch::Attribute& attribute : launch.attributes) {
    if (attribute.id == kCarveoutLaunchAttribute) return attribute.value.empty() ? 0 : number(attribute.value[0]);
  }
  const int32_t percent = function.attribute(FunctionAttribute::carveoutPercent, kDefaultCarveout);
  if (percent != kDefaultCarveout) return percent;
  constexpr int32_t kOfCacheConfig[] = {kDefaultCarveout, 100, 0, 50};  // none, shared, L1, equal
  return function.cacheConfig < std::size(kOfCacheConfig) ? kOfCacheConfig[function.cacheConfig] : kDefaultCarveout;
}

}  // namespace

bool Function::waitsForPeers() const {
  return attribute(FunctionAttribute::waitsForPeers) != 0 || isKnownToWaitForPeers(name);
}

int32_t Function::attribute(FunctionAttribute which, int32_t otherwise) const {
  const auto found = attributes.find(which);
  return found == attributes.end() ? otherwise : found->second;
}

bool Operation::usesStream() const {
  return visit([](const OneOf<Launch, Copy, Fill, RecordEvent, WaitForEvent, GraphLaunch> auto&) { return true; },
               [](const HostWait& wait) { return wait.target == HostWait::For::stream; },
               [](const OneOf<Allocate, Free, Check> auto&) { return false; });
}

std::optional<QmdFields> Operation::decodedQmd() const {
  const QmdLayout* layout = qmds.empty() ? nullptr : QmdLayout::of(qmds.back());
  return layout == nullptr ? std::nullopt : std::optional(layout->decode(qmds.back()));
}

LaunchShape shapeOf(const Launch& launch, const Function& function) {
  const auto amount = [&](FunctionAttribute which) { return static_cast<uint32_t>(function.attribute(which)); };
  const uint64_t sharedBytes = uint64_t{launch.dynamicSharedBytes} + amount(FunctionAttribute::staticSharedBytes);
  return {.grid = launch.grid,
          .block = launch.block,
          .cluster = launch.cluster,
          .registers = amount(FunctionAttribute::registers),
          .sharedBytes = static_cast<uint32_t>(std::min<uint64_t>(sharedBytes, UINT32_MAX)),
          .carveoutPercent = carveoutOf(launch, function),
          .cooperative = launch.cooperative,
          .barriers = static_cast<uint32_t>(function.attribute(FunctionAttribute::barriers, 1))};
}

uint64_t bytesMovedBy(const Operation& operation) {
  return operation.visit(
      [](const OneOf<Copy, Fill> auto& transfer) { return transfer.extent.bytes(); },
      [](const OneOf<Launch, RecordEvent, WaitForEvent, HostWait, Allocate, Free, Check, GraphLaunch> auto&) {
        return uint64_t{0};
      });
}

std::string_view kindOf(const Operation& operation) {
  return std::visit(Overloaded{
                        [](const Launch&) { return "launch"; },
                        [](const Copy& copy) {
                          return copy.isUpload() ? "copy to device" : copy.isDownload() ? "copy to host" : "copy";
                        },
                        [](const Fill&) { return "fill"; },
                        [](const RecordEvent&) { return "record event"; },
                        [](const WaitForEvent&) { return "wait for event"; },
                        [](const HostWait&) { return "host wait"; },
                        [](const Allocate&) { return "allocate"; },
                        [](const Free&) { return "free"; },
                        [](const Check&) { return "check"; },
                        [](const GraphLaunch&) { return "graph launch"; },
                    },
                    operation.action);
}

}  // namespace gpurr::inline traces
