#include "virtual_device/gpu.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "driver/call_arguments.h"
#include "gpu/fit.h"
#include "gpu/kernel_name.h"
#include "gpu/occupancy.h"

namespace gpurr::virtual_device {
namespace {

constexpr Nanoseconds kCopyEngineTime{3000};

// The driver's own kernels move 16 bytes a thread.
LaunchShape shapeToMove(uint64_t bytes) {
  constexpr uint32_t kThreads = 512;
  return {
      .grid = {static_cast<uint32_t>(divideUp(bytes, uint64_t{16} * kThreads))}, .block = {kThreads}, .registers = 16};
}

// Clusters of more than two do not go to lone TPCs. The card's driver disables every bit after the last GPC's.
TpcMask maskForLargeClusters(const Topology& topology) {
  size_t lastBit = 0;
  for (const Topology::Gpc& gpc : topology.gpcs()) {
    if (topology.isLoneTpc(gpc)) continue;
    for (const SmId sm : gpc) lastBit = std::max<size_t>(lastBit, number(topology.maskBitOf(sm)));
  }
  return TpcMask().set() << (lastBit + 1);
}

}  // namespace

Gpu::Gpu(Configuration configuration)
    : configuration_(std::move(configuration)),
      memory_(configuration_.device.profile.memoryBytes, configuration_.firstAddress, configuration_.runsKernels) {}

Gpu& Gpu::instance() {
  static Gpu& gpu = *new Gpu(configure());
  return gpu;
}

ContextStack& ContextStack::ofThisThread() {
  thread_local ContextStack stack;
  return stack;
}

Queue& Gpu::queueOf(CUstream stream) {
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return queues_.legacy();
  if (stream != CU_STREAM_PER_THREAD) return *reinterpret_cast<Queue*>(stream);
  static std::atomic<uint64_t> threads = 0;
  thread_local const uint64_t thread = threads++;
  Queue*& queue = queuesOfThreads_[{thread, calledCard}];
  return *(queue = queue != nullptr ? queue : &queues_.create(true, 0));
}

std::optional<int> Gpu::cardOf(CUcontext context) {
  for (int card = 0; card < configuration_.cards; ++card) {
    if (contextOf(card) == context) return card;
  }
  return std::nullopt;
}

void Gpu::releaseContext() {
  require(contextIsActive(), CUDA_ERROR_INVALID_CONTEXT);
  if (--cards_[calledCard].retains == 0) resetContext();
}

void Gpu::resetContext() {
  queues_.waitForAll();
  memory_.clear();
  settings() = {};
}

void Gpu::requireLaunchable(const Function& function, const LaunchShape& shape) const {
  const Dim3 grid = shape.grid;
  const Dim3 cluster = shape.cluster;
  require(shape.blocks() > 0 && grid.x <= INT32_MAX && grid.y <= UINT16_MAX && grid.z <= UINT16_MAX);
  require(shape.block.volume() > 0 && shape.block.volume() <= profile()[Attribute::maxThreadsPerBlock] &&
          shape.block.z <= 64);
  require(std::cmp_less_equal(shape.block.volume(), function[FunctionAttribute::maxThreadsPerBlock]),
          function.hasLaunchBounds ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  require(cluster.volume() > 0 && grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0,
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
  const uint64_t largestCluster = function[FunctionAttribute::nonPortableClusterSize] != 0 ? 16 : 8;
  require(cluster.volume() <= (hasClusters(profile()) ? largestCluster : 1), CUDA_ERROR_INVALID_CLUSTER_SIZE);
  require(std::cmp_less_equal(shape.sharedBytes, function[FunctionAttribute::staticSharedBytes] +
                                                     function[FunctionAttribute::maxDynamicSharedBytes]));
  if (const auto obstacle = findObstacle(shape, Partition::whole(configuration_.device.topology), profile())) {
    const bool tooMany = std::holds_alternative<GridNotResident>(*obstacle);
    require(false, tooMany ? CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE : CUDA_ERROR_INVALID_VALUE);
  }
}

void Gpu::move(const Copy& copy) {
  forEachRow(copy.extent, [&](uint64_t row, uint64_t slice) {
    std::memmove(hostPointer(copy.to.row(row, slice)), hostPointer(copy.from.row(row, slice)), copy.extent.rowBytes);
  });
  const std::string* writer = memory_.skippedWriterOf(copy.from.address);
  if (writer == nullptr) return memory_.noteOverwritten({copy.to.address, copy.extent.bytes()});
  if (!copy.to.onHost()) return memory_.noteSkippedWrite(copy.to.address, *writer);
  configuration_.warn(
      format("the program reads back memory that {} would have written, so it may now go another way than on a GPU",
             shortName(*writer)));
}

void Gpu::launch(KernelNode kernel, Queue& queue, std::shared_ptr<Conditions> conditions) {
  Function& function = *kernel.function;
  requireLaunchable(function, kernel.shape);
  if (!function.isCompiled && !function.hasBeenLaunched) {
    configuration_.reportLoss(format("{} has only PTX for {}, so its registers and shared memory are unknown",
                                     shortName(function.name), profile().architecture()));
  }
  if (const auto capture = captures_.find(&queue); capture != captures_.end()) {
    return capture->second->append(std::move(kernel));
  }
  configuration_.sawLaunch(kernel);
  // Lazy loading may wait for the whole GPU.
  if (!std::exchange(function.hasBeenLaunched, true)) queues_.waitForAll();
  if (kernel.qmd.empty()) kernel.qmd = uploadQmd(&function, kernel.shape, queue, queue.qmd);
  submitKernel(&function, kernel.qmd, std::move(kernel.arguments), queue, {}, std::move(conditions));
}

void Gpu::copy(Copy copy, Queue& queue, bool isBlocking) {
  if (copy.extent.bytes() == 0) return;
  if (const auto capture = captures_.find(&queue); capture != captures_.end())
    return capture->second->append(descriptionOf(copy));
  for (Region* side : {&copy.to, &copy.from}) {
    side->space = memory_.spaceOf(side->address);
    require(side->space == Space::pageable || memory_.isReachable(side->span(copy.extent)));
  }
  if (!copy.to.onHost() && !copy.from.onHost()) {
    return submitKernel(nullptr, uploadQmd(nullptr, shapeToMove(copy.extent.bytes()), queue, queue.qmd), {}, queue,
                        [this, copy] { move(copy); });
  }

  // Pageable memory is read before the call returns, and written too.
  const auto staged = std::make_shared<Bytes>();
  if (copy.from.space == Space::pageable) {
    staged->resize(copy.extent.bytes());
    const Region packed = Region::packed(Space::pinned, addressOf(staged->data()), copy.extent);
    move({packed, std::exchange(copy.from, packed), copy.extent});
  }
  const Completion done = queues_.submit(queue, [this, copy, staged](const Turn& turn) {
    move(copy);
    return turn.start + kCopyEngineTime;
  });
  if (isBlocking || copy.to.space == Space::pageable) queues_.wait(done);
}

void Gpu::fill(const Fill& fill, Queue& queue) {
  if (fill.extent.bytes() == 0) return;
  if (const auto capture = captures_.find(&queue); capture != captures_.end()) {
    return capture->second->append(CUDA_MEMSET_NODE_PARAMS{number(fill.to.address), fill.to.rowPitch, fill.value,
                                                           fill.elementBytes, fill.extent.rowBytes / fill.elementBytes,
                                                           fill.extent.rows});
  }
  require(number(fill.to.address) % fill.elementBytes == 0 && memory_.isReachable(fill.to.span(fill.extent)));
  submitKernel(nullptr, uploadQmd(nullptr, shapeToMove(fill.extent.bytes()), queue, queue.qmd), {}, queue,
               [this, fill] {
                 memory_.noteOverwritten({fill.to.address, fill.extent.bytes()});
                 forEachRow(fill.extent, [&](uint64_t row, uint64_t slice) {
                   std::byte* start = hostPointer(fill.to.row(row, slice));
                   for (uint64_t at = 0; at < fill.extent.rowBytes; at += fill.elementBytes) {
                     std::memcpy(start + at, &fill.value, fill.elementBytes);
                   }
                 });
               });
}

Bytes Gpu::uploadQmd(Function* function, const LaunchShape& shape, const Queue& queue, MutableBytes buffer) const {
  const QmdLayout& layout = *configuration_.qmdLayout;
  Bytes qmd = layout.encode(shape, number(addressOf(function)));
  if (shape.clusterSize() > 2) layout.disableTpcs(qmd, maskForLargeClusters(configuration_.device.topology));
  if (queue.mask.any()) layout.disableTpcs(qmd, queue.mask);
  if (function != nullptr && configuration_.driversMask) {
    if (const TpcMask mask = configuration_.driversMask(*function); mask.any()) layout.disableTpcs(qmd, mask);
  }
  if (subscriber_ && subscriber_->isEnabled) {
    std::ranges::copy(configuration_.hidesQmdVersion ? Bytes(qmd.size()) : qmd, buffer.begin());
    auto* const handle = function != nullptr ? reinterpret_cast<CUfunction>(&function->asFunction) : nullptr;
    const qmd_callback::Arguments arguments{sizeof arguments, ContextStack::ofThisThread().current(), nullptr, handle,
                                            buffer.data()};
    subscriber_->function(subscriber_->user, qmd_callback::kDomain, qmd_callback::kBeforeUpload, &arguments);
    if (!configuration_.hidesQmdVersion) std::ranges::copy(buffer.first(qmd.size()), qmd.begin());
  }
  return qmd;
}

void Gpu::submitKernel(Function* function, ByteView uploaded, Bytes arguments, Queue& queue,
                       std::function<void()> effect, std::shared_ptr<Conditions> conditions) {
  const QmdFields qmd = configuration_.qmdLayout->decode(uploaded);
  const auto run = [this, function, qmd, arguments = std::move(arguments), effect = std::move(effect),
                    conditions = std::move(conditions)](const Turn& turn) -> std::optional<Nanoseconds> {
    const Topology& topology = configuration_.device.topology;
    const Partition partition = qmd.mask ? Partition::leftBy(*qmd.mask, topology) : Partition::whole(topology);
    if (findObstacle(qmd.shape, partition, profile())) return std::nullopt;  // the card hangs
    const auto* entry = reinterpret_cast<const Function*>(hostPointer(DeviceAddress{qmd.programAddress}));
    const auto end = configuration_.runKernel({function, configuration_.qmdLayout->canRedirect() ? entry : function,
                                               qmd.shape, arguments, partition, memory_, turn, conditions.get()});
    if (end && effect) effect();
    if (end && qmd.timestampAddress && configuration_.writesTimestamps) {
      auto* timestamp = reinterpret_cast<Timestamp*>(memory_.view({*qmd.timestampAddress, sizeof(Timestamp)}).data());
      std::atomic_ref(timestamp->gpuNanoseconds).store(end->count());
    }
    return end;
  };
  queues_.submit(queue, run);
}

}  // namespace gpurr::virtual_device
