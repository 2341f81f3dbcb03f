#include "recorder/preload/state/described_launch.h"

#include <algorithm>

#include "driver/call_arguments.h"

namespace gpurr::inline recorder {

void DescribedLaunch::describe(const std::shared_ptr<const KnownFunction>& function, const CUlaunchConfig& config,
                               void* const* arguments, void* const* extra) {
  function_ = function;
  shape_.function = function->serial;
  shape_.grid = {config.gridDimX, config.gridDimY, config.gridDimZ};
  shape_.block = {config.blockDimX, config.blockDimY, config.blockDimZ};
  shape_.cluster = function->requiredCluster;
  shape_.dynamicSharedBytes = config.sharedMemBytes;
  shape_.cooperative = false;
  gatherArguments(function->parameters, arguments, extra, arguments_);
  if (config.numAttrs > 0 || !attributes_.empty() || !unportableAttributes_.empty()) [[unlikely]]
    describeAttributes({config.attrs, config.numAttrs});
}

[[gnu::noinline]] void DescribedLaunch::describeAttributes(std::span<const CUlaunchAttribute> attributes) {
  attributes_.clear();
  unportableAttributes_.clear();
  for (const CUlaunchAttribute& attribute : attributes) {
    const uint32_t id = attribute.id;
    if (id == CU_LAUNCH_ATTRIBUTE_IGNORE) continue;
    const std::optional<size_t> size = portableAttributeBytes(id);
    if (!size) {
      unportableAttributes_.push_back(attribute);
      continue;
    }
    attributes_.push_back({id, static_cast<uint32_t>(*size)});
    std::memcpy(attributes_.back().value.data(), &attribute.value, *size);
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) shape_.cooperative = attribute.value.cooperative != 0;
    if (const auto cluster = loadUnaligned<Dim3>(&attribute.value);
        id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && cluster.volume() > 0) {
      shape_.cluster = cluster;
    }
  }
}

void DescribedLaunch::takeAttributesOf(const DescribedLaunch& earlier) {
  attributes_ = earlier.attributes_;
  shape_.cooperative = earlier.shape_.cooperative;
  if (earlier.shape_.cluster != earlier.function_->requiredCluster) shape_.cluster = earlier.shape_.cluster;
}

void DescribedLaunch::addAttribute(uint32_t id, ByteView value) {
  if (std::ranges::count(attributes_, id, &message::Launched::Attribute::id) > 0) return;
  attributes_.push_back({id, static_cast<uint32_t>(value.size())});
  std::ranges::copy(value, attributes_.back().value.begin());
}

void DescribedLaunch::send(const Outbox& outbox, const message::Issue& issue, std::span<const message::Qmd> qmds,
                           Serial exchange) const {
  message::Launched launched = shape_;
  launched.exchange = exchange;
  launched.issue = issue;
  launched.qmds = qmds;
  launched.arguments = arguments_;
  launched.attributes = attributes_;
  if (!unportableAttributes_.empty()) [[unlikely]]
    return sendWithEvents(outbox, launched);
  outbox.send(launched);
}

// A launch completion event promises only that earlier work has ended, and its waiters may need to run beside the
// kernel. The waiters of a programmatic event wait for the kernel's results themselves.
[[gnu::noinline]] void DescribedLaunch::sendWithEvents(const Outbox& outbox, const message::Launched& launched) const {
  const auto record = [&](CUevent event) {
    if (event != nullptr)
      outbox.send(message::Ordered{launched.issue, message::Ordered::How::recordEvent, number(addressOf(event))});
  };
  for (const CUlaunchAttribute& attribute : unportableAttributes_) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
      record(attribute.value.launchCompletionEvent.event);
    } else if (attribute.id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT && !isDefault(attribute)) {
      outbox.lose(Harm::work, format("launch attribute {} is not recorded", static_cast<uint32_t>(attribute.id)));
    }
  }
  outbox.send(launched);
  for (const CUlaunchAttribute& attribute : unportableAttributes_) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) record(attribute.value.programmaticEvent.event);
  }
}

bool isDefault(const CUlaunchAttribute& attribute) {
  const CUlaunchAttributeValue& value = attribute.value;
  switch (static_cast<uint32_t>(attribute.id)) {
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW: return value.accessPolicyWindow.num_bytes == 0;
    // A GPU with one domain maps both to it.
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
      return value.memSyncDomainMap.default_ == 0 && value.memSyncDomainMap.remote <= 1;
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE: return value.deviceUpdatableKernelNode.deviceUpdatable == 0;
    default: return portableAttributeBytes(attribute.id) && loadUnaligned<int>(&value) == 0;
  }
}

}  // namespace gpurr::inline recorder
