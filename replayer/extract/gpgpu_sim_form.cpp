#include "replayer/extract/gpgpu_sim_form.h"

#include "support/diagnostics.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::inline replayer {
namespace {

// It allocates from 3 GiB on, and its loads and stores keep 32 bits of an address.
constexpr uint64_t kMostMemory = kGiB;
constexpr uint64_t kAllocationStep = 256;
// Its windows for generic addresses are laid out for a V100.
constexpr uint32_t kMostSmsWithGenericAddresses = 80;
constexpr uint64_t kMostSharedBytes = 96 * kKiB;
constexpr size_t kMostNamed = 12;

Error refusal(const Trace& trace, OperationId launch, const std::string& why) {
  return finding("GPGPU-Sim cannot run {}: {}", describeWork(trace, launch), printable(why));
}

}  // namespace

GpgpuSimForm::GpgpuSimForm(const Trace& trace, OperationId launch, const KernelCode& code, uint32_t smCount)
    : smCount_(smCount) {
  if (code.ptx.empty()) {
    throw refusal(trace, launch, "its module has no PTX that can be read")
        .advising("build it with PTX, as nvcc -arch=compute_90 does, and record it again");
  }
  const Launch& work = *trace[launch].as<Launch>();
  const LaunchShape shape = shapeOf(work, trace[work.function]);
  ptx_ = ptxForGpgpuSim(code.ptx, trace[work.function].name);

  std::vector<std::string> lacking;
  if (shape.clusterSize() > 1) lacking.emplace_back("clusters");
  if (shape.cooperative) lacking.emplace_back("cooperative launches");
  if (shape.sharedBytes > kMostSharedBytes)
    lacking.push_back(format("more than {} of shared memory", formatSize(kMostSharedBytes)));
  if (ptx_.usesGenericAddresses && smCount > kMostSmsWithGenericAddresses)
    lacking.push_back(
        format("generic addresses of shared or local memory on more than {} SMs", kMostSmsWithGenericAddresses));
  lacking.insert(lacking.end(), ptx_.unsupported.begin(), ptx_.unsupported.end());
  if (!lacking.empty()) throw refusal(trace, launch, "it does not support " + joinedAtMost(kMostNamed, lacking));
}

void GpgpuSimForm::fit(Capture& capture, KernelCode& code, bool hasTolerance) const {
  const Trace& trace = capture.trace;
  if (!capture.fault.empty())
    throw refusal(trace, capture.operation, "it has no results to be checked against, since " + capture.fault);
  const auto isUnused = [&](AllocationId id) {
    return trace[id].kind == Allocation::Kind::global && trace[id].module == capture.function().module &&
           !ptx_.variables.contains(trace[id].symbol);
  };
  const auto liesInUnused = [&](const Capture::Stretch& stretch) { return isUnused(stretch.allocation); };
  for (size_t at = 0; at + sizeof(DeviceAddress) <= capture.launch().arguments.size(); at += sizeof(DeviceAddress)) {
    for (const AllocationId id : capture.buffers) {
      if (trace[id].kind == Allocation::Kind::global && trace[id].module == capture.function().module &&
          trace[id].range.contains(loadUnaligned<DeviceAddress>(&capture.launch().arguments[at])))
        throw refusal(
            trace, capture.operation,
            format("it does not tell the address of a global, and an argument points into {}", trace[id].symbol));
    }
  }
  std::erase_if(capture.buffers, isUnused);
  std::erase_if(capture.inputs, liesInUnused);
  capture.textures.clear();  // no instruction that it supports reads one

  uint64_t bytes = 0;
  for (const AllocationId id : capture.buffers) bytes += roundUp(trace[id].range.size, kAllocationStep);
  if (bytes > kMostMemory) {
    throw refusal(trace, capture.operation,
                  format("it has addresses for {}, and the launch's allocations take {}", formatSize(kMostMemory),
                         formatSize(bytes)));
  }
  code.file = "kernel.ptx";
  code.ptx = ptx_.text;
  if (ptx_.roundsFloats && !hasTolerance) capture.notes.push_back(diagnostics::gpgpuSimRounds(Option::tolerance));
  if (const uint32_t shared = capture.launch().dynamicSharedBytes; shared > 0)
    capture.notes.push_back(diagnostics::gpgpuSimIgnoresShared(formatSize(shared)));
}

}  // namespace gpurr::inline replayer
