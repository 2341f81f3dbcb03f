#include "driver/mask/masks.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "driver/discovery.h"
#include "driver/mask/range_fences.h"
#include "driver/resources.h"
#include "gpu/fit.h"

namespace gpurr {
namespace {

struct NextMask {
  CUdevice gpu = 0;
  TpcMask mask;
};

thread_local std::optional<NextMask> nextMask;

void warn(const std::string& message) { std::fprintf(stderr, "gpurr: %s\n", message.c_str()); }

// The null stream needs one, and the program may not have made any call yet.
void ensureContext(const Driver& driver) {
  CUcontext context = nullptr;
  if (driver.ctxGetCurrent.succeeds(&context) && context != nullptr) return;
  driver.primaryCtxRetain(&context, firstDevice(driver));
  driver.ctxPushCurrent(context);
}

}  // namespace

Masks::Masks() : subscription_(driver_, [this](std::byte* qmd) { onQmd(qmd, qmd); }) {}

Masks& Masks::ofThisProcess() {
  static Masks& masks = *new Masks;
  return masks;
}

CUdevice Masks::currentGpu() const {
  CUdevice gpu = 0;
  return driver_.ctxGetDevice.succeeds(&gpu) ? gpu : firstDevice(driver_);
}

CUcontext Masks::contextOf(CUstream stream) const {
  ensureContext(driver_);
  CUcontext context = nullptr;
  driver_.streamGetCtx(stream, &context);
  return context;
}

CUdevice Masks::gpuOf(CUstream stream) const {
  const CurrentContext current(driver_, contextOf(stream));
  return currentGpu();
}

Masks::Gpu& Masks::stateOf(CUdevice gpu, std::unique_lock<std::mutex>& lock) {
  if (const auto known = gpus_.find(gpu); known != gpus_.end()) return known->second;
  lock.unlock();
  const auto uuid = uuidOf(driver_, gpu);
  lock.lock();
  const auto [entry, isNew] = gpus_.try_emplace(gpu, Gpu{.uuid = uuid});
  if (isNew && rules_ && rules_->fence().gpu == uuid) {
    entry->second.device = rules_->fence().device;
  } else if (isNew && rules_) {
    warn(format("the partition is of another GPU, so work on device {} is not confined", gpu));
  }
  return entry->second;
}

const Device& Masks::deviceOf(CUdevice gpu) {
  const std::scoped_lock probing(probingMutex_);
  std::unique_lock lock(mutex_);
  std::optional<Device>& device = stateOf(gpu, lock).device;
  if (device) return *device;
  lock.unlock();
  Discovery found = discover(Context(driver_, gpu), subscription_);
  found.requirePartitions();
  lock.lock();
  return device.emplace(std::move(found.device));
}

void Masks::setFence(Fence fence) {
  if (fence.has(Fence::Rule::Kind::stream)) subscription_.followStreams();
  const std::scoped_lock lock(mutex_);
  rules_.emplace(std::move(fence));
}

void Masks::warnOfUnusedRules() {
  const std::scoped_lock lock(mutex_);
  for (const std::string& rule : rules_.value().unusedRules())
    warn(format("the rule for {} confined no launch of process {}", rule, getpid()));
}

void Masks::setGlobal(CUdevice gpu, const std::optional<TpcMask>& mask) {
  std::unique_lock lock(mutex_);
  stateOf(gpu, lock).global = mask;
}

void Masks::setStream(CUstream stream, const std::optional<TpcMask>& mask) {
  const std::byte* buffer = qmdBufferOf(stream);
  const std::scoped_lock lock(mutex_);
  byQmdBuffer_.erase(buffer);
  if (mask) byQmdBuffer_[buffer] = *mask;
}

void Masks::setNext(CUdevice gpu, const std::optional<TpcMask>& mask) {
  nextMask = mask ? std::optional(NextMask{gpu, *mask}) : std::nullopt;
}

void Masks::uploadGraph(CUgraphExec graph, CUstream stream) {
  const std::byte* buffer = qmdBufferOf(stream);
  bool hasSeenKernel = false;
  const QmdInterception masking([&](std::byte* qmd) {
    hasSeenKernel = true;
    onQmd(qmd, buffer);
  });
  driver_.graphUpload(graph, stream);
  if (!hasSeenKernel) throw badInput("the graph has no kernel, or keeps the masks of an earlier launch or upload");
}

// The callback is not told the stream. But each stream builds its QMDs in a buffer of its own, so where a QMD lies
// says whose it is. That is checked for every stream, since the driver does not promise it.
const std::byte* Masks::qmdBufferOf(CUstream stream) {
  const CurrentContext current(driver_, contextOf(stream));
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  driver_.streamIsCapturing(stream, &status);
  if (status != CU_STREAM_CAPTURE_STATUS_NONE) throw badInput("a stream cannot be given a mask while it is captured");

  unsigned long long id = 0;
  driver_.streamGetId(stream, &id);
  const std::scoped_lock probing(probingMutex_);
  if (const auto known = bufferOfStreamId_.find(id); known != bufferOfStreamId_.end()) return known->second;
  const std::byte* buffer = probe(stream);
  if (buffer == nullptr || buffer == probe(createStream(driver_).get()) || buffer != probe(stream)) {
    throw unavailable("this driver's QMDs do not tell which stream they are for");
  }
  return bufferOfStreamId_[id] = buffer;
}

const std::byte* Masks::probe(CUstream stream) {
  const std::byte* buffer = nullptr;
  const QmdInterception seeing([&](const std::byte* qmd) { buffer = qmd; });
  if (emptyKernel_ == nullptr) {
    constexpr const char* kSource =
        ".version 6.0\n.target sm_60\n.address_size 64\n.visible .entry gpurr_empty() { ret; }";
    driver_.libraryGetKernel(&emptyKernel_, loadLibrary(driver_, kSource), "gpurr_empty");
  }
  const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, stream};
  driver_.launchKernelEx(&config, reinterpret_cast<CUfunction>(emptyKernel_), nullptr, nullptr);
  return buffer;
}

void Masks::onQmd(std::byte* qmd, const std::byte* ofStream) noexcept {
  try {
    const QmdLayout* layout = QmdLayout::ofLive(qmd);
    CUdevice gpu = 0;
    if (layout == nullptr || !driver_.ctxGetDevice.succeeds(&gpu)) return;
    const MutableBytes bytes{qmd, layout->bytes()};
    const QmdFields fields = layout->decode(bytes);
    if (fields.shape.blocks() == 0) return;  // it only starts a graph

    std::unique_lock lock(mutex_);
    if (std::optional<Fence> sent = mailbox_.take()) rules_.emplace(std::move(*sent));
    Gpu& state = stateOf(gpu, lock);
    const TpcMask fence = fenceFor(state, lock);
    const TpcMask wanted = wantedFor(ofStream, gpu, state) | fence;
    if (wanted.any() && state.device) layout->disableTpcs(bytes, fitted(fields, wanted, fence, state));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpurr: a launch is not confined: %s\n", error.what());
  }
}

TpcMask Masks::fenceFor(Gpu& state, std::unique_lock<std::mutex>& lock) {
  if (!rules_ || rules_->fence().gpu != state.uuid) return {};
  if (!state.device) state.device = rules_->fence().device;
  FenceRules::Launch launch{.range = globOfOpenRange()};
  if (const std::optional<CUstream> stream = streamOfQmd())
    launch.stream = numberOfStream_.try_emplace(*stream, numberOfStream_.size()).first->second;
  if (CUfunction function = originOfQmd().function;
      function != nullptr && rules_->fence().has(Fence::Rule::Kind::kernel)) {
    lock.unlock();
    driver_.funcGetName.attempt(&launch.kernel, function);
    lock.lock();
  }
  return rules_.value().maskFor(launch);
}

TpcMask Masks::wantedFor(const std::byte* buffer, CUdevice gpu, const Gpu& state) const {
  if (nextMask && nextMask->gpu == gpu) return std::exchange(nextMask, std::nullopt).value_or(NextMask()).mask;
  const auto ofStream = byQmdBuffer_.find(buffer);
  return ofStream != byQmdBuffer_.end() ? ofStream->second : state.global.value_or(TpcMask());
}

TpcMask Masks::fitted(const QmdFields& fields, const TpcMask& wanted, const TpcMask& fence, Gpu& state) {
  const Device& device = state.device.value();
  const auto isLeft = [&](const Topology::Tpc& tpc) { return !wanted[number(tpc.maskBit)]; };
  if (!fields.mayNotFit() && std::ranges::any_of(device.topology.tpcs(), isLeft)) return wanted;

  // The size of a grid matters only if it is cooperative, and would make this table grow without end.
  LaunchShape shape = shapeToFit(fields, device.profile);
  if (!shape.cooperative) shape.grid = shape.cluster;
  const TpcMask drivers = fields.mask.value_or(TpcMask());
  const auto [entry, isNew] =
      state.widened.try_emplace({shape, wanted.to_string(), fence.to_string(), drivers.to_string()});
  if (!isNew) return entry->second;

  // The fence gives way only to a launch that does not fit it.
  const TpcMask fitting = widenedToFit(shape, fence, drivers, device);
  entry->second = widenedToFit(shape, wanted & ~(fence & ~fitting), drivers | fitting, device) | fitting;
  const Partition asked = Partition::leftBy(wanted | drivers, device.topology);
  if (const auto obstacle = findObstacle(shape, asked, device.profile)) {
    warn(format("a launch {}; it runs on {} instead", explain(*obstacle, asked),
                Partition::leftBy(entry->second | drivers, device.topology).name()));
  }
  return entry->second;
}

}  // namespace gpurr
