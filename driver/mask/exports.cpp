// The library's entry points: those of gpurr/mask.h, and the one by which `gpurr run` gets into a program.
#pragma GCC visibility push(default)
#include "gpurr/mask.h"
#pragma GCC visibility pop

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "driver/mask/masks.h"
#include "gpu/partition_spec.h"

using namespace gpurr;

namespace {

thread_local std::array<char, 512> lastError{};

template <class Body>
gpurr_mask_status statusOf(const Body& body) noexcept {
  try {
    body();
    lastError.front() = '\0';
    return GPURR_MASK_OK;
  } catch (const std::exception& exception) {
    std::snprintf(lastError.data(), lastError.size(), "%s", exception.what());
    const auto* error = dynamic_cast<const Error*>(&exception);
    return error != nullptr && error->kind() == ErrorKind::badInput ? GPURR_MASK_INVALID : GPURR_MASK_UNAVAILABLE;
  }
}

template <class Body>
gpurr_mask_status guarded(const Body& body) noexcept {
  return statusOf([&] { body(Masks::ofThisProcess()); });
}

template <class T>
T& required(T* pointer) {
  if (pointer == nullptr) throw badInput("an argument is NULL");
  return *pointer;
}

CUdevice gpuAt(const Driver& driver, int ordinal) {
  firstDevice(driver);
  CUdevice gpu = 0;
  if (!driver.deviceGet.succeeds(&gpu, ordinal)) throw badInput("there is no device {}", ordinal);
  return gpu;
}

const Topology& topologyAt(Masks& masks, int ordinal) {
  return masks.deviceOf(gpuAt(masks.driver(), ordinal)).topology;
}

gpurr_tpc_set setOf(const std::vector<SmId>& sms, const Topology& topology) {
  gpurr_tpc_set set{};
  for (const SmId sm : sms)
    set.words[number(topology.tpcOf(sm)) / 64] |= uint64_t{1} << number(topology.tpcOf(sm)) % 64;
  return set;
}

std::optional<TpcMask> maskOf(const gpurr_tpc_set* allowed, Masks& masks, CUdevice gpu) {
  if (allowed == nullptr) return std::nullopt;
  const std::vector<Topology::Tpc>& tpcs = masks.deviceOf(gpu).topology.tpcs();
  TpcMask mask;
  for (size_t id = 0; id < tpcs.size(); ++id)
    mask[number(tpcs[id].maskBit)] = (allowed->words[id / 64] >> id % 64 & 1) == 0;
  if (mask.count() == tpcs.size()) throw badInput("the mask allows none of the GPU's {} TPCs", tpcs.size());
  return mask;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are C's, and the driver's.
const char* gpurr_mask_last_error() { return lastError.data(); }

gpurr_mask_status gpurr_mask_tpc_count(int device, uint32_t* count) {
  return statusOf([&] {
    const Driver driver;
    required(count) =
        static_cast<uint32_t>(Topology::assumed(queryProfile(driver, gpuAt(driver, device))).tpcs().size());
  });
}

gpurr_mask_status gpurr_mask_gpcs(int device, gpurr_tpc_set* gpcs, uint32_t capacity, uint32_t* count) {
  return guarded([&](Masks& masks) {
    const Topology& topology = topologyAt(masks, device);
    required(count) = static_cast<uint32_t>(topology.gpcs().size());
    for (uint32_t id = 0; id < std::min(capacity, *count); ++id)
      (&required(gpcs))[id] = setOf(topology.gpcs()[id], topology);
  });
}

gpurr_mask_status gpurr_mask_parse(int device, const char* partition, gpurr_tpc_set* tpcs) {
  return guarded([&](Masks& masks) {
    const Topology& topology = topologyAt(masks, device);
    required(tpcs) = setOf(PartitionSpec(&required(partition)).smsOn(topology), topology);
  });
}

gpurr_mask_status gpurr_mask_set_global(const gpurr_tpc_set* allowed) {
  return guarded(
      [&](Masks& masks) { masks.setGlobal(masks.currentGpu(), maskOf(allowed, masks, masks.currentGpu())); });
}

gpurr_mask_status gpurr_mask_set_stream(void* stream, const gpurr_tpc_set* allowed) {
  auto* const handle = static_cast<CUstream>(stream);
  return guarded([&](Masks& masks) { masks.setStream(handle, maskOf(allowed, masks, masks.gpuOf(handle))); });
}

gpurr_mask_status gpurr_mask_set_next(const gpurr_tpc_set* allowed) {
  return guarded([&](Masks& masks) { Masks::setNext(masks.currentGpu(), maskOf(allowed, masks, masks.currentGpu())); });
}

gpurr_mask_status gpurr_mask_upload_graph(void* graph, void* stream) {
  return guarded([&](Masks& masks) {
    if (graph == nullptr) throw badInput("the graph is NULL");
    masks.uploadGraph(static_cast<CUgraphExec>(graph), static_cast<CUstream>(stream));
  });
}

// Called from within cuInit.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  const char* fence = std::getenv(kFenceVariable);
  const auto confine = [&](Masks& masks) {
    masks.setFence(Fence::decode(fence));
    static const pid_t process = getpid();
    std::atexit([] {
      if (getpid() == process) Masks::ofThisProcess().warnOfUnusedRules();
    });
  };
  if (fence != nullptr && guarded(confine) != GPURR_MASK_OK) {
    std::fprintf(stderr, "gpurr: this process is not confined: %s\n", lastError.data());
  }
  return 1;
}
// NOLINTEND(readability-identifier-naming)
