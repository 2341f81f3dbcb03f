// A GPU made of software, behind the driver's API (api_*.cpp). It keeps memory, orders streams and hands out QMDs as
// a card does. What a kernel does is up to the library that it is built into.
#pragma once

#include <mutex>

#include "driver/qmd_subscription.h"
#include "gpu/partition.h"
#include "virtual_device/code.h"
#include "virtual_device/graph.h"
#include "virtual_device/queues.h"

namespace gpurr::virtual_device {

// A kernel at the head of its stream, as its QMD describes it after everyone's edits.
struct KernelRun {
  const Function* function = nullptr;  // null for the driver's own copies and fills
  const Function* entry = nullptr;     // the same, unless the QMD was pointed at other code
  LaunchShape shape;
  ByteView arguments;
  const Partition& partition;
  Memory& memory;
  Turn turn;
  Conditions* conditions = nullptr;  // of its graph, if it is in one
};

struct Configuration {
  Device device;
  int cards = 1;
  int driverVersion = CUDA_VERSION;
  std::function<TpcMask(const Function&)> driversMask;  // as a green context would set; may be empty
  bool callbackSlotIsTaken = false;
  const QmdLayout* qmdLayout = &QmdLayout::hopper();
  bool hidesQmdVersion = false;
  bool writesTimestamps = true;
  bool runsKernels = false;  // if not, `runKernel` only says when one ends
#ifdef __SANITIZE_THREAD__
  DeviceAddress firstAddress{0x7e80'0000'0000};  // the lowest up there that TSan allows
#else
  DeviceAddress firstAddress{0x7100'0000'0000};  // below where Linux puts libraries
#endif
  // Returns when the kernel ends; or nothing, to be asked again.
  std::function<std::optional<Nanoseconds>(const KernelRun&)> runKernel;
  std::function<void(const std::string&)> warn = [](const std::string& /*message*/) {};
  std::function<void(const std::string&)> reportLoss = warn;  // of what keeps a recording from being the whole story
  std::function<void(const KernelNode&)> sawLaunch = [](const KernelNode& /*kernel*/) {};
  std::function<void()> refusedPrivateTable = [] {};
};

// They are kept to be read back, and bear on nothing that the device does.
struct ContextSettings {
  std::map<CUlimit, size_t> limits = {{CU_LIMIT_STACK_SIZE, kKiB}, {CU_LIMIT_MALLOC_HEAP_SIZE, 8 * kMiB}};
  bool heapIsUsed = false;
  CUfunc_cache cacheConfig = CU_FUNC_CACHE_PREFER_NONE;
  std::map<const Queue*, Attributes> streamAttributes;
};

// Defined by the library that the device is built into, and called once.
Configuration configure();

class Gpu : Immovable {
 public:
  // Never destroyed: programs call CUDA until their last moment.
  static Gpu& instance();

  std::recursive_mutex& mutex() { return mutex_; }
  const Configuration& configuration() const { return configuration_; }
  const Profile& profile() const { return configuration_.device.profile; }
  Memory& memory() { return memory_; }
  Code& code() { return code_; }
  Queues& queues() { return queues_; }
  Queue& queueOf(CUstream stream);
  // Work is captured from one stream only.
  std::map<const Queue*, std::unique_ptr<Graph>>& captures() { return captures_; }
  // How often a graph has allocated at each address.
  std::map<DeviceAddress, uint64_t>& graphAllocations() { return graphAllocations_; }
  ContextSettings& settings() { return cards_[calledCard].settings; }

  // Each card has one context, the primary.
  CUcontext contextOf(int card) { return reinterpret_cast<CUcontext>(&cards_[card]); }
  CUcontext context() { return contextOf(calledCard); }
  std::optional<int> cardOf(CUcontext context);
  bool contextIsActive() const { return cards_[calledCard].retains > 0; }
  void retainContext() { ++cards_[calledCard].retains; }
  void releaseContext();
  void resetContext();

  struct Subscriber {
    qmd_callback::Function function = nullptr;
    void* user = nullptr;
    bool isEnabled = false;
    std::vector<int> followedCalls;
  };
  std::optional<Subscriber>& subscriber() { return subscriber_; }

  bool hasHadSubscriber() const { return hasHadSubscriber_; }
  void noteSubscriber() { hasHadSubscriber_ = true; }

  // Lets the subscriber edit it.
  Bytes uploadQmd(Function* function, const LaunchShape& shape, const Queue& queue, MutableBytes buffer) const;
  // Without a QMD from an earlier upload, it makes one.
  void launch(KernelNode kernel, Queue& queue, std::shared_ptr<Conditions> conditions = {});
  void copy(Copy copy, Queue& queue, bool isBlocking);
  void fill(const Fill& fill, Queue& queue);

 private:
  explicit Gpu(Configuration configuration);

  void requireLaunchable(const Function& function, const LaunchShape& shape) const;
  void move(const Copy& copy);
  void submitKernel(Function* function, ByteView uploaded, Bytes arguments, Queue& queue, std::function<void()> effect,
                    std::shared_ptr<Conditions> conditions = {});

  std::recursive_mutex mutex_;
  Configuration configuration_;
  Memory memory_;
  Code code_{memory_, configuration_.device.profile};
  Queues queues_;
  std::map<std::pair<uint64_t, int>, Queue*> queuesOfThreads_;  // by thread and card
  std::optional<Subscriber> subscriber_;
  std::map<const Queue*, std::unique_ptr<Graph>> captures_;
  std::map<DeviceAddress, uint64_t> graphAllocations_;
  struct Card {
    ContextSettings settings;
    int retains = 0;
  };
  std::vector<Card> cards_ = std::vector<Card>(configuration_.cards);
  bool hasHadSubscriber_ = false;
};

// The calling thread's, innermost last; only as deep as kMostContexts.
struct ContextStack {
  static constexpr size_t kMostContexts = 32;
  std::array<CUcontext, kMostContexts> contexts{};
  size_t depth = 0;

  static ContextStack& ofThisThread();
  CUcontext current() const { return depth > 0 ? contexts[depth - 1] : nullptr; }
};

// The body of an entry point: one at a time, and with no exception getting out.
template <class Body>
CUresult serve(const Body& body) noexcept {
  try {
    Gpu& gpu = Gpu::instance();
    const std::scoped_lock lock(gpu.mutex());
    calledCard = gpu.cardOf(ContextStack::ofThisThread().current()).value_or(0);
    body(gpu);
    return CUDA_SUCCESS;
  } catch (const DriverError& error) {
    return error.result();
  } catch (const std::exception&) {
    return CUDA_ERROR_UNKNOWN;
  }
}

template <class Body>
CUresult serveDevice(CUdevice device, const Body& body) {
  return serve([&](Gpu& gpu) {
    require(device >= 0 && device < gpu.configuration().cards, CUDA_ERROR_INVALID_DEVICE);
    calledCard = device;
    body(gpu);
  });
}

// For the calls that need a current context.
template <class Body>
CUresult serveInContext(const Body& body) noexcept {
  return serve([&](Gpu& gpu) {
    require(gpu.contextIsActive() && ContextStack::ofThisThread().current() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    body(gpu);
  });
}

}  // namespace gpurr::virtual_device
