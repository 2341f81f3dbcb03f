#include "driver/call_arguments.h"
#include "recorder/preload/hooks.h"
#include "recorder/preload/work.h"

namespace gpurr::hook {

void launchEx(Recorder& recorder, Call& call, const CUlaunchConfig* config, CUfunction function, void** arguments,
              void** extra) {
  if (config == nullptr) return;
  const Work work(recorder, call, call.stream(config->hStream));
  if (!work.isRecorded()) return;

  const auto known = recorder.code().function(function, work.context());
  const Bytes packed = arguments != nullptr ? packArguments(known->parameters, arguments) : Bytes();
  message::Launched launched{.issue = work.issue(),
                             .qmds = work.qmds(),
                             .function = known->serial,
                             .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                             .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                             .cluster = known->requiredCluster,
                             .dynamicSharedBytes = config->sharedMemBytes,
                             .arguments = arguments != nullptr ? packed : packedArgumentsIn(extra)};

  std::vector<message::Launched::Attribute> attributes;
  for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    const uint32_t id = attribute.id;
    if (id == CU_LAUNCH_ATTRIBUTE_IGNORE) continue;
    const std::optional<size_t> size = portableAttributeBytes(id);
    if (!size) {
      recorder.outbox().lose(Harm::work, format("launch attribute {} is not recorded", id));
      continue;
    }
    attributes.push_back({id, static_cast<uint32_t>(*size)});
    std::memcpy(attributes.back().value.data(), &attribute.value, *size);
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) launched.cooperative = attribute.value.cooperative != 0;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      const auto cluster = loadUnaligned<Dim3>(&attribute.value);
      if (cluster.volume() > 0) launched.cluster = cluster;
    }
  }
  launched.attributes = attributes;
  recorder.outbox().send(launched);
}

void launch(Recorder& recorder, Call& call, CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
            unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream, void** arguments,
            void** extra) {
  const CUlaunchConfig config{gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, stream, nullptr, 0};
  launchEx(recorder, call, &config, function, arguments, extra);
}

void launchCooperative(Recorder& recorder, Call& call, CUfunction function, unsigned gridX, unsigned gridY,
                       unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                       CUstream stream, void** arguments) {
  CUlaunchAttribute cooperative = cooperativeAttribute();
  const CUlaunchConfig config{gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, stream, &cooperative, 1};
  launchEx(recorder, call, &config, function, arguments, nullptr);
}

}  // namespace gpurr::hook
