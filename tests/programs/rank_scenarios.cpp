// The ranks of a job, by RANK and WORLD_SIZE. SLOW_RANK names one whose own kernels take longer.

#include <cudaProfiler.h>
#include <dlfcn.h>

#include <bit>
#include <cstdlib>
#include <string>

#include "tests/programs/peer_kernels.h"
#include "tests/programs/scenarios.h"

namespace gpurr::test {
namespace {

constexpr uint64_t kCommunicatorId = 0xc0ffee;
// The stand-in driver's clock then runs so far ahead of the host's that a busy machine changes no time.
constexpr uint64_t kWorkNs = 1'000'000'000;

uint32_t variable(const char* name, uint32_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? static_cast<uint32_t>(std::stoul(value)) : otherwise;
}

std::string source() {
  const auto entry = [](const std::string& name, const std::string& parameters) {
    return ".visible .entry " + name + "(" + parameters + ") { ret; }\n";
  };
  const std::string nccl = ".param .align 16 .b8 arguments[" + std::to_string(sizeof(NcclArguments)) + "]";
  return ".version 7.0\n.target sm_75\n.address_size 64\n" + entry(kAllReduce, nccl) + entry(kSendReceive, nccl) +
         entry(kServersAllReduce,
               ".param .u64 a, .param .u64 b, .param .u64 c, .param .u64 d, .param .u32 e, .param .u32 f") +
         entry(kOwnAllReduce, ".param .u64 a, .param .u64 b, .param .u32 c, .param .u64 d") + entry(kOneSided, "");
}

// Talks to a profiler plugin as NCCL 2.28 does.
class Plugin {
 public:
  Plugin(uint32_t rank, uint32_t size) {
    const char* path = std::getenv("NCCL_PROFILER_PLUGIN");
    void* library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
    if (library != nullptr) calls_ = static_cast<const Calls*>(dlsym(library, "ncclProfiler_v5"));
    if (calls_ != nullptr) calls_->start(&context_, kCommunicatorId, &events_, "", 1, size, rank, nullptr);
  }

  void announceAllReduce(bool isCaptured) const {
    const Event event{.isCaptured = isCaptured};
    void* handle = nullptr;
    if ((events_ & event.type) != 0) calls_->startEvent(context_, &handle, &event);
  }

 private:
  struct Event {
    uint64_t type = 1 << 9;
    void* parent = nullptr;
    int rank = 0;
    const char* function = "AllReduce";
    size_t count = Harness::kCount;
    const char* elementType = "ncclUint32";
    int root = 0;
    void* stream = nullptr;
    bool isCaptured = false;
  };
  struct Calls {
    const char* name;
    int (*start)(void**, uint64_t, uint32_t*, const char*, int, uint32_t, uint32_t, void*);
    int (*startEvent)(void*, void**, const Event*);
  };
  const Calls* calls_ = nullptr;
  void* context_ = nullptr;
  uint32_t events_ = 0;
};

class Rank {
 public:
  explicit Rank(const Harness& harness, uint32_t rank = variable("RANK", 0), uint32_t size = variable("WORLD_SIZE", 1))
      : harness_(harness), rank_(rank), size_(size), plugin_(rank, size) {
    check(cuModuleLoadData(&module_, source().c_str()));
    const CUdeviceptr counter = Harness::allocate();
    check(cuMemsetD8(counter, 0, Harness::kBytes));
    const PeerState state{rank, size, std::bit_cast<uint64_t*>(counter)};
    check(cuMemcpyHtoD(state_, &state, sizeof state));
    const std::vector<CUdeviceptr> inputs(size, gradients_);
    check(cuMemcpyHtoD(table_, inputs.data(), size * sizeof(CUdeviceptr)));
    check(cuCtxSynchronize());
  }

  CUstream stream() const { return shape_.stream; }

  void compute(uint32_t step) const {
    uint64_t length = rank_ == variable("SLOW_RANK", size_) ? kWorkNs * 3 / 2 : kWorkNs;
    Harness::launch(harness_.kernel("linger"), {.blocks = 800, .stream = stream()}, {&length});
    harness_.mix(gradients_, weights_, rank_ + step, shape_);
  }
  void update() const { harness_.mix(weights_, gradients_, 7, shape_); }

  void allReduce(bool isCaptured = false) const {
    plugin_.announceAllReduce(isCaptured);
    NcclArguments arguments{.state = std::bit_cast<PeerState*>(state_), .flags = kIsCollective};
    arguments.collective = {0, gradients_, gradients_, {}, {Harness::kCount, 0, 0, 1}};
    launch(kAllReduce, {&arguments});
  }

  // Not from the start of a buffer, and not of whole units.
  void passAround() const {
    NcclArguments arguments{.state = std::bit_cast<PeerState*>(state_)};
    arguments.pointToPoint = {weights_ + 4, gradients_ + 8, 100, 100, (rank_ + 1) % size_, (rank_ + size_ - 1) % size_};
    launch(kSendReceive, {&arguments});
  }

  void allReduceAsServer() {
    uint32_t packs = Harness::kBytes / 16;
    launch(kServersAllReduce, {&table_, &table_, &state_, &sums_, &rank_, &packs});
    harness_.mix(weights_, sums_, 1, shape_);
  }

  void allReduceOnItsOwn() {
    uint32_t count = Harness::kCount;
    launch(kOwnAllReduce, {&gradients_, &sums_, &count, &state_});
    harness_.mix(weights_, sums_, 2, shape_);
  }

  void launch(const char* name, std::vector<void*> arguments) const {
    CUfunction function = nullptr;
    check(cuModuleGetFunction(&function, module_, name));
    Harness::launch(function, {2, 96, 1024, stream()}, std::move(arguments));
  }

  void step(uint32_t number, bool isCaptured = false) const {
    compute(number);
    allReduce(isCaptured);
    update();
  }

  void finish() const {
    check(cuStreamSynchronize(stream()));
    Harness::print(weights_);
  }

 private:
  const Harness& harness_;
  uint32_t rank_;
  uint32_t size_;
  Plugin plugin_;
  CUmodule module_ = nullptr;
  Shape shape_{.stream = Harness::createStream()};
  CUdeviceptr state_ = Harness::allocate();
  CUdeviceptr table_ = Harness::allocate();
  CUdeviceptr weights_ = Harness::upload(1);
  CUdeviceptr gradients_ = Harness::upload(2);
  CUdeviceptr sums_ = Harness::upload(3);
};

// EARLY_RANK opens its window a step before the others.
void train(const Harness& harness) {
  const Rank rank(harness);
  if (variable("EARLY_RANK", UINT32_MAX) == variable("RANK", 0)) cuProfilerStart();
  rank.step(0);
  check(cuProfilerStart());
  for (uint32_t step = 1; step <= 4; ++step) rank.step(step);
  rank.finish();
  check(cuProfilerStop());
}

void decodeInGraph(const Harness& harness) {
  const Rank rank(harness);
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  check(cuStreamBeginCapture(rank.stream(), CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (uint32_t layer = 0; layer < 2; ++layer) rank.step(layer, true);
  check(cuStreamEndCapture(rank.stream(), &graph));
  check(cuGraphInstantiate(&executable, graph, 0));
  check(cuGraphDestroy(graph));
  check(cuGraphLaunch(executable, rank.stream()));
  check(cuProfilerStart());
  for (int token = 0; token < 2; ++token) check(cuGraphLaunch(executable, rank.stream()));
  rank.finish();
  check(cuProfilerStop());
  check(cuGraphLaunch(executable, rank.stream()));
  rank.finish();
}

void exchangeInOtherWays(const Harness& harness) {
  Rank rank(harness);
  check(cuProfilerStart());
  rank.compute(0);
  rank.passAround();
  rank.allReduceAsServer();
  rank.compute(1);
  rank.allReduceOnItsOwn();
  rank.finish();
  check(cuProfilerStop());
}

void putOneSided(const Harness& harness) {
  const Rank rank(harness);
  rank.launch(kOneSided, {});
  rank.finish();
}

void driveTwoGpus(const Harness& harness) {
  std::array<CUcontext, 2> contexts{};
  std::vector<Rank> ranks;
  for (uint32_t device = 0; device < contexts.size(); ++device) {
    check(cuDevicePrimaryCtxRetain(&contexts[device], static_cast<CUdevice>(device)));
    check(cuCtxSetCurrent(contexts[device]));
    ranks.emplace_back(harness, device, contexts.size());
  }
  const auto onEach = [&](const auto& work) {
    for (size_t device = 0; device < contexts.size(); ++device) {
      check(cuCtxSetCurrent(contexts[device]));
      work(ranks[device]);
    }
  };
  check(cuProfilerStart());
  for (uint32_t step = 0; step < 3; ++step) {
    onEach([&](const Rank& rank) { rank.compute(step); });
    onEach([](const Rank& rank) { rank.allReduce(); });
    onEach([](const Rank& rank) { rank.update(); });
  }
  onEach([](const Rank& rank) { rank.finish(); });
  check(cuProfilerStop());
}

}  // namespace

Scenarios rankScenarios() {
  return {{"train", train},
          {"decode-in-graph", decodeInGraph},
          {"exchange-in-other-ways", exchangeInOtherWays},
          {"put-one-sided", putOneSided},
          {"drive-two-gpus", driveTwoGpus}};
}

}  // namespace gpurr::test
