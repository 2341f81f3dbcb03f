// Writes one launch of a trace as a folder that builds, runs and checks itself without gpurr.
#pragma once

#include "api/context.h"
#include "gpu/partition_spec.h"
#include "replayer/hardware/hardware.h"

namespace gpurr::api {

struct ExtractRequest {
  enum class Target : uint8_t { gpu, gpgpuSim };

  std::string trace;
  std::optional<uint64_t> launch;  // an index
  std::string kernel;              // or a glob, for the first launch that it matches
  std::string output;              // a new or empty folder
  Target target = Target::gpu;
  std::optional<PartitionSpec> partition;  // for GPGPU-Sim, which gets as many SMs
  std::vector<Tolerance> tolerances;       // for the folder's check
  HardwareOptions hardware;
};

struct Extracted {
  enum class Check : uint8_t { exact, withinTolerance, partial, none };

  std::string folder;
  uint64_t launch = 0;
  std::string kernel;
  bool hasPtx = false;
  uint64_t inputBytes = 0;
  uint64_t resultBytes = 0;
  uint64_t folderBytes = 0;
  Check check = Check::exact;
  std::string fault;                // empty unless the launch faults
  std::optional<uint32_t> smCount;  // for GPGPU-Sim
};

// From "gpu" or "gpgpu-sim".
ExtractRequest::Target parseExtractTarget(const std::string& text);
uint64_t parseLaunch(const std::string& text);
std::string_view nameOf(Extracted::Check check);

// Replays up to the launch on hardware.
Extracted extract(const ExtractRequest& request, const Context& context = {});

}  // namespace gpurr::api
