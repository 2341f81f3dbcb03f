#include "api/device.h"

#include <unistd.h>

#include "gpu/fence.h"
#include "gpu/rest.h"
#include "replayer/hardware/hardware_backend.h"
#include "support/installation.h"
#include "support/options.h"

namespace gpurr::api {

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
  if (!confinement.ranges.empty() && std::getenv(kNvtxVariable) != nullptr)
    throw unavailable("gpurr run cannot see NVTX ranges while another tool takes them: {} is set", kNvtxVariable);
  const Discovery found = discoverHardware();
  found.requirePartitions();
  const std::string library = installedFile("lib/libgpurr-mask.so");
  if (access(library.c_str(), R_OK) != 0)
    throw unavailable("the mask library is missing from this installation: {}", library);

  std::vector<PartitionSpec> taken;
  for (const Confinement::Range& range : confinement.ranges) {
    if (range.partition) taken.push_back(*range.partition);
  }
  Notes notes;
  const auto maskOf = [&](const std::optional<PartitionSpec>& partition) {
    const Topology& topology = found.device.topology;
    return (partition ? *partition : restOf(taken, topology)).resolve(topology, notes).mask();
  };
  Fence fence{found.uuid, found.device, maskOf(confinement.partition)};
  for (const auto& [glob, partition] : confinement.ranges) fence.ranges.push_back({glob, maskOf(partition)});
  for (const Diagnostic& note : notes) context.note(note);

  std::map<std::string, std::string> environment = {{kFenceVariable, fence.encode()}, {kInjectionVariable, library}};
  if (!fence.ranges.empty()) environment[kNvtxVariable] = library;
  return environment;
}

}  // namespace gpurr::api
