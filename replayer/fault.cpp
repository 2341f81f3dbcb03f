#include "replayer/fault.h"

#include "gpu/kernel_name.h"
#include "support/options.h"

namespace gpurr::inline replayer {
namespace {

std::string describe(const Fault& fault) {
  const auto& [launch, kernel] = fault.suspects.front();
  const size_t others = fault.suspects.size() - 1;
  return format("the GPU faulted with {} while running launch {} ({}){}", fault.error, launch, shortName(kernel),
                others == 0 ? "" : format(" or a later one; {} may have been running", others + 1));
}

Phrase remedyFor(const Fault& fault) {
  return phrase("a replay of {} with {} under compute-sanitizer, which names the thread and the address", fault.trace,
                Option::noQmd);
}

}  // namespace

KernelFault::KernelFault(Fault fault)
    : Error(ErrorKind::finding, describe(fault), remedyFor(fault)),
      fault_(std::make_shared<const Fault>(std::move(fault))) {}

}  // namespace gpurr::inline replayer
