#include "recorder/preload/state/described_launch.h"

#include "driver/call_arguments.h"

namespace gpurr {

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
  attributes_.clear();
  unportableAttributes_.clear();
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const uint32_t id = attribute.id;
    if (id == CU_LAUNCH_ATTRIBUTE_IGNORE) continue;
    const std::optional<size_t> size = portableAttributeBytes(id);
    if (!size) {
      unportableAttributes_.push_back(id);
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

void DescribedLaunch::send(const Outbox& outbox, const message::Issue& issue,
                           std::span<const message::Qmd> qmds) const {
  for (const uint32_t id : unportableAttributes_)
    outbox.lose(Harm::work, format("launch attribute {} is not recorded", id));
  message::Launched launched = shape_;
  launched.issue = issue;
  launched.qmds = qmds;
  launched.arguments = arguments_;
  launched.attributes = attributes_;
  outbox.send(launched);
}

}  // namespace gpurr
