// Scenarios that print where their blocks ran: those that use the mask libraries, and those for `gpurr run`.
#include <nvtx3/nvToolsExt.h>

#include <set>
#include <thread>

#include "driver/builtin_kernels.h"
#include "gpu/partition.h"
#include "gpurr/mask.h"
#include "libsmctrl.h"
#include "tests/programs/scenarios.h"

namespace gpurr::test {
namespace {

class Locator {
 public:
  void launch(CUstream stream, uint32_t clusterSize = 1) const {
    kernels_.launchLocate(stream, {kBlocks, 1024, clusterSize}, smOfBlock_.get().data());
  }

  // The grid is one that 16 SMs hold at once. It has no barrier, and so could not hang even if they did not.
  void launchCooperative() const {
    uint32_t* smOfBlock = smOfBlock_.get().data();
    void* argument = static_cast<void*>(&smOfBlock);
    check(cuLaunchCooperativeKernel(kernels_.function("gpurr_locate"), 32, 1, 1, 1024, 1, 1, 0, nullptr, &argument));
  }

  void print(const char* label, size_t blocks = kBlocks) const {
    check(cuCtxSynchronize());
    std::set<SmId> seen;
    for (const uint32_t sm : smOfBlock_.get().first(blocks)) seen.insert(static_cast<SmId>(sm));
    std::printf("%s %s\n", label, formatSms({seen.begin(), seen.end()}).c_str());
    std::fflush(stdout);
  }

  void show(const char* label, CUstream stream = nullptr) const {
    launch(stream);
    print(label);
  }

 private:
  static constexpr uint32_t kBlocks = 1056;

  const Driver driver_;
  const BuiltinKernels kernels_{driver_};
  const Owned<std::span<uint32_t>> smOfBlock_ = allocatePinned<uint32_t>(driver_, kBlocks);
};

void require(gpurr_mask_status status) {
  if (status == GPURR_MASK_OK) return;
  std::printf("status %d: %s\n", status, gpurr_mask_last_error());
  std::exit(EXIT_FAILURE);
}

gpurr_tpc_set tpcs(const char* spelling) {
  gpurr_tpc_set set{};
  require(gpurr_mask_parse(0, spelling, &set));
  return set;
}

void precedence(const Harness& cuda) {
  const Locator locator;
  CUstream masked = Harness::createStream();
  CUstream other = Harness::createStream();
  const std::array sets = {tpcs("sm:0-7"), tpcs("sm:16-19"), tpcs("tpc:64-65"), tpcs("all"), gpurr_tpc_set{}};
  const auto& [global, ofStream, next, all, none] = sets;

  locator.show("nothing");
  require(gpurr_mask_set_global(&global));
  require(gpurr_mask_set_stream(masked, &ofStream));
  locator.show("global", other);
  locator.show("stream-over-global", masked);
  require(gpurr_mask_set_next(&next));
  std::thread([&] {
    check(cuCtxSetCurrent(cuda.context()));
    locator.show("next-is-per-thread", masked);
  }).join();
  locator.show("next-over-stream", masked);
  locator.show("next-is-used-once", masked);
  require(gpurr_mask_set_next(&all));
  locator.show("next-over-global", other);

  const gpurr_mask_status status = gpurr_mask_set_global(&none);
  std::printf("refused %d %s\n", status, gpurr_mask_last_error());
  require(gpurr_mask_set_stream(masked, nullptr));
  locator.show("stream-removed", masked);
  require(gpurr_mask_set_global(nullptr));
  locator.show("global-removed", masked);
}

void dropIn(const Harness& /*cuda*/) {
  const Locator locator;
  CUstream stream = Harness::createStream();
  uint32_t count = 0;
  uint32_t gpcCount = 0;
  uint64_t* gpcs = nullptr;
  uint128_t* wideGpcs = nullptr;
  if (libsmctrl_get_tpc_info_cuda(&count, 0) + libsmctrl_get_gpc_info_ext(&gpcCount, &wideGpcs, 0) != 0)
    std::exit(EXIT_FAILURE);
  std::printf("%u TPCs, %u GPCs; no device 9: %d\n", count, gpcCount, libsmctrl_get_tpc_info(&count, 9));
  std::printf("in 64 bits: %d\n", libsmctrl_get_gpc_info(&gpcCount, &gpcs, 0));

  libsmctrl_set_global_mask(0b10);
  locator.show("global");
  libsmctrl_set_stream_mask(stream, ~static_cast<uint64_t>(wideGpcs[0]));
  locator.show("stream", stream);
  libsmctrl_set_stream_mask_ext(stream, ~(uint128_t{1} << 65));
  locator.show("stream-ext", stream);
  libsmctrl_set_next_mask(~uint64_t{0b100});
  locator.show("next", stream);
  libsmctrl_set_global_mask(0);
  libsmctrl_set_global_mask(~uint64_t{0});
  locator.show("cleared");
}

void countTpcs(const Harness& /*cuda*/) {
  uint32_t count = 0;
  const int failure = libsmctrl_get_tpc_info_cuda(&count, 0);
  std::printf("%d: %u TPCs\n", failure, count);
}

CUgraphExec graphOf(const Locator& locator, CUstream stream) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (int node = 0; node < 3; ++node) locator.launch(stream);
  check(cuStreamEndCapture(stream, &graph));
  check(cuGraphInstantiate(&executable, graph, 0));
  return executable;
}

// As a server does it: one thread decodes with a graph, while another prefills.
void phases(const Harness& cuda) {
  const Locator locator;
  CUstream stream = Harness::createStream();
  CUgraphExec graph = graphOf(locator, stream);
  nvtxRangePushA("decode");
  nvtxRangePushA("attention");
  check(cuGraphLaunch(graph, stream));
  locator.print("decode");
  nvtxRangePop();
  std::thread([&] {
    check(cuCtxSetCurrent(cuda.context()));
    locator.show("other-thread");
    nvtxRangePushA("prefill");
    locator.show("prefill");
    nvtxRangePop();
  }).join();
  const nvtxRangeId_t started = nvtxRangeStartA("prefill");
  locator.show("started-within");
  nvtxRangeEnd(started);
  nvtxRangePop();
  locator.show("outside");
}

void graphInStream(const Harness& /*cuda*/) {
  const Locator locator;
  CUstream stream = Harness::createStream();
  CUgraphExec graph = graphOf(locator, stream);
  const gpurr_tpc_set few{{0b1100}};
  gpurr_mask_set_stream(stream, &few);
  for (int time = 0; time < 2; ++time) {
    std::printf("status %d\n", gpurr_mask_upload_graph(graph, stream));
    check(cuGraphLaunch(graph, stream));
    locator.print("graph");
  }
  locator.show("elsewhere");
}

// For each line of input.
void onRequest(const Harness& /*cuda*/) {
  const Locator locator;
  while (std::getchar() != EOF) {
    locator.show("outside");
    nvtxRangePushA("decode");
    locator.show("decode");
    nvtxRangePop();
    std::fflush(stdout);
  }
}

void whereAmI(const Harness& /*cuda*/) {
  const Locator locator;
  locator.show("launch");

  CUstream stream = Harness::createStream();
  CUgraphExec executable = graphOf(locator, stream);
  for (const char* label : {"graph", "graph-again"}) {
    check(cuGraphLaunch(executable, stream));
    locator.print(label);
  }
}

void needsRoom(const Harness& /*cuda*/) {
  const Locator locator;
  for (int time = 0; time < 2; ++time) locator.launch(nullptr, 8);
  locator.print("cluster");
  locator.launchCooperative();
  locator.print("cooperative", 32);
  locator.show("plain");
}

}  // namespace

Scenarios maskScenarios() {
  return {{"mask-precedence", precedence}, {"libsmctrl", dropIn},    {"where-am-i", whereAmI},
          {"needs-room", needsRoom},       {"phases", phases},       {"graph-in-stream", graphInStream},
          {"on-request", onRequest},       {"count-tpcs", countTpcs}};
}

}  // namespace gpurr::test
