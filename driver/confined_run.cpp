#include "driver/confined_run.h"

#include <unistd.h>

#include <algorithm>

#include "driver/context.h"
#include "driver/discovery.h"
#include "driver/fence.h"
#include "support/process.h"

namespace gpurr::inline driver {
namespace {

Fence fenceFor(const PartitionSpec& partition, Notes& notes) {
  const Discovery found = discoverFirstGpu();
  found.requirePartitions();
  return {found.uuid, found.device, partition.resolve(found.device.topology, notes).mask()};
}

}  // namespace

void runConfined(const std::vector<std::string>& command, const PartitionSpec& partition, const std::string& library,
                 const std::function<void(const std::string&)>& tell) {
  if (std::getenv(kInjectionVariable) != nullptr) {
    throw unavailable("gpurr run cannot work inside a profiler or another gpurr run: {} is set", kInjectionVariable);
  }
  if (access(library.c_str(), R_OK) != 0)
    throw unavailable("the mask library is missing from this installation: {}", library);

  Notes notes;
  setenv(kFenceVariable, fenceFor(partition, notes).encode().c_str(), 1);
  setenv(kInjectionVariable, library.c_str(), 1);
  std::ranges::for_each(textsOf(notes), tell);
  execvp(command.front().c_str(), asArgv(command).data());
  throw systemError("cannot run " + command.front(), ErrorKind::badInput);
}

}  // namespace gpurr::inline driver
