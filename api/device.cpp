#include "api/device.h"

#include <unistd.h>

#include "gpu/fence_mailbox.h"
#include "gpu/rest.h"
#include "replayer/hardware/hardware_backend.h"
#include "support/installation.h"
#include "support/options.h"

namespace gpurr::api {
namespace {

Fence fenceFor(const Confinement& confinement, const Context& context) {
  const Discovery found = discoverHardware();
  found.requirePartitions();
  std::vector<PartitionSpec> taken;
  for (const Confinement::Rule& rule : confinement.rules) {
    if (rule.partition) taken.push_back(*rule.partition);
  }
  Notes notes;
  const auto maskOf = [&](const std::optional<PartitionSpec>& partition) {
    const Topology& topology = found.device.topology;
    return (partition ? *partition : restOf(taken, topology)).resolve(topology, notes).mask();
  };
  Fence fence{found.uuid, found.device, maskOf(confinement.partition)};
  for (const auto& [kind, glob, partition] : confinement.rules) fence.rules.push_back({kind, glob, maskOf(partition)});
  for (const Diagnostic& note : notes) context.note(note);
  return fence;
}

}  // namespace

Discovery device() {
  try {
    return discoverHardware();
  } catch (const Error& error) {
    if (!error.remedy().empty()) throw;
    throw error.advising(phrase("info, dump, compare and replay {} need no GPU", Phrase(Option::backend, "sim")));
  }
}

std::map<std::string, std::string> confiningEnvironment(const Confinement& confinement, const Context& context) {
  if (std::getenv(kInjectionVariable) != nullptr)
    throw unavailable("gpurr run cannot work inside a profiler or another gpurr run: {} is set", kInjectionVariable);
  const bool followsRanges =
      std::ranges::count(confinement.rules, Fence::Rule::Kind::range, &Confinement::Rule::kind) > 0;
  if (followsRanges && std::getenv(kNvtxVariable) != nullptr)
    throw unavailable("gpurr run cannot see NVTX ranges while another tool takes them: {} is set", kNvtxVariable);
  const Fence fence = fenceFor(confinement, context);
  const std::string library = installedFile("lib/libgpurr-mask.so");
  if (access(library.c_str(), R_OK) != 0)
    throw unavailable("the mask library is missing from this installation: {}", library);

  std::map<std::string, std::string> environment = {{kFenceVariable, fence.encode()}, {kInjectionVariable, library}};
  if (followsRanges) environment[kNvtxVariable] = library;
  return environment;
}

void confine(pid_t process, const Confinement& confinement, const Context& context) {
  sendFence(process, fenceFor(confinement, context));
}

}  // namespace gpurr::api
