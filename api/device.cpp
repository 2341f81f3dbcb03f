#include "api/device.h"

#include <unistd.h>

#include "gpu/fence.h"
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

std::map<std::string, std::string> confiningEnvironment(const PartitionSpec& partition, const Context& context) {
  if (std::getenv(kInjectionVariable) != nullptr)
    throw unavailable("gpurr run cannot work inside a profiler or another gpurr run: {} is set", kInjectionVariable);
  const Discovery found = discoverHardware();
  found.requirePartitions();
  const std::string library = installedFile("lib/libgpurr-mask.so");
  if (access(library.c_str(), R_OK) != 0)
    throw unavailable("the mask library is missing from this installation: {}", library);

  Notes notes;
  const Fence fence{found.uuid, found.device, partition.resolve(found.device.topology, notes).mask()};
  for (const Diagnostic& note : notes) context.note(note);
  return {{kFenceVariable, fence.encode()}, {kInjectionVariable, library}};
}

}  // namespace gpurr::api
