#include "recorder/preload/window/window.h"

#include <algorithm>

#include "driver/fault.h"
#include "recorder/preload/window/arrays.h"
#include "recorder/preload/window/device_heap.h"
#include "recorder/preload/window/host_side.h"
#include "support/job_rank.h"
#include "support/process.h"

namespace gpurr::inline recorder {
namespace {

using message::MemoryKind;
using Use = message::Piece::Use;

constexpr size_t kBounceBytes = 8 * message::Piece::kBytes;

// Any other variable may hold a secret.
std::vector<std::string> cudaEnvironment() {
  constexpr std::array kPrefixes = {"CUDA_", "CUBLAS_", "CUBLASLT_", "CUDNN_"};
  std::vector<std::string> variables = ownEnvironment();
  std::erase_if(variables, [&](const std::string& variable) {
    return std::ranges::none_of(kPrefixes, [&](const char* prefix) { return variable.starts_with(prefix); });
  });
  return variables;
}

}  // namespace

Window::Window(Process& process, Savers& savers, const Outbox& outbox, CUcontext context)
    : process_(process),
      savers_(savers),
      driver_(process.driver),
      outbox_(outbox),
      context_(context),
      stream_(createStream(driver_)) {
  driver_.ctxGetDevice(&device_);
  profile_ = queryProfile(driver_, device_);
  if (withData()) bounce_ = allocatePinned(driver_, kBounceBytes);
  if (withData() && isFlightRecorder()) kernels_.emplace(driver_, BuiltinKernels::Route::graphs);
  outbox_.channel().prefault();
  takeSnapshot(Reading::first);
  startTimestamping();
}

void Window::takeSnapshot(Reading reading) {
  const Nanoseconds began = hostNow();
  const std::vector<LiveAllocation> snapshot = allocations();
  saver_ = savers_.of(context_, device_);
  {
    const MemorySaver::Contents staged = stage(snapshot, Reuse::later);
    announce(snapshot, began);
    for (const LiveAllocation& allocation : snapshot)
      announce(allocation, true, sendContents(allocation, reading, staged));
  }
  saveArraysAndTextures(process_, *this);
  markUsedHeap(driver_, *this);
}

void Window::renewSnapshot() {
  const Pause pause(outbox_);
  sentGraphs_.noteSnapshot();
  {
    message::SnapshotEnded ended;
    outbox_.send(message::SnapshotBegan{});
    const Owned<message::SnapshotEnded*> sending(&ended, [this](auto* message) { outbox_.send(*message); });
    takeSnapshot(Reading::again);
    if (timestamper_) timestamper_->sampleClock();
    ended.isWhole = true;
  }
  pause.end();
}

void Window::sendResults() {
  exchanges_.sendAll();
  if (timestamper_) timestamper_->sampleClock();
  saver_ = savers_.of(context_, device_);
  check(allocations(), Reuse::later);
  checkArrays(process_, *this);
}

void Window::reportCopyingAhead() const {
  if (const auto report = saver_ ? saver_->takeReport() : std::nullopt) outbox_.send(*report);
}

void Window::startTimestamping() {
  if (!outbox_.settings().withQmds) return;
  try {
    timestamper_.emplace(driver_, outbox_, process_.tap).sampleClock();
  } catch (const Error& error) {
    timestamper_.reset();
    outbox_.send(message::Notice{format("recording without QMDs or times: {}", error.what())});
  }
}

void Window::close() {
  awaitGpu();
  if (timestamper_) timestamper_->sampleClock();
  timestamper_.reset();
  exchanges_.finish();
  atClose_ = allocations();
  if (isFlightRecorder()) saver_ = savers_.of(context_, device_);
  check(atClose_, Reuse::later);
  checkArrays(process_, *this);
  if (saver_ && !outbox_.settings().window.takesTriggers()) saver_->forget();
}

void Window::resume() {
  std::map<Serial, LiveAllocation> added;
  for (const LiveAllocation& allocation : allocations()) added[allocation.serial] = allocation;
  for (const LiveAllocation& allocation : atClose_) {
    if (added.erase(allocation.serial) == 0) outbox_.send(message::Freed{issuedNow(), allocation.serial});
  }
  for (const auto& [serial, allocation] : added) addAllocation(allocation, Contents::meaningful);
  saveArraysAndTextures(process_, *this);
  startTimestamping();
}

void Window::giveUp(std::string_view why) { end(Harm::work, format("the window was given up: {}", why)); }

void Window::endWithoutResults(std::string_view why) {
  end(Harm::measurement, format("the window's results were given up: {}", why));
}

void Window::endAtFault(CUresult fault) {
  callWhatIsOverdue(outbox_);
  end(Harm::measurement, format("the GPU faulted with {}, so the window has no results", driver_.nameOf(fault)));
}

void Window::end(Harm harm, const std::string& loss) {
  if (isGivenUp_.exchange(true)) return;
  if (timestamper_) timestamper_->releaseTap();
  exchanges_.stop();
  outbox_.lose(harm, loss);
  outbox_.send(message::WindowClosed{.lacksWork = harm == Harm::work});
}

std::optional<CUresult> Window::fault() const {
  const OutsideCapture outside(driver_);
  const CUresult pushed = driver_.ctxPushCurrent.attempt(context_);
  const CUresult result = pushed == CUDA_SUCCESS ? driver_.streamQuery.attempt(stream_.get()) : pushed;
  if (CUcontext popped = nullptr; pushed == CUDA_SUCCESS) driver_.ctxPopCurrent.attempt(&popped);
  return isKernelFault(result) ? std::optional(result) : std::nullopt;
}

void Window::awaitGpu() {
  try {
    const std::shared_lock noNewCapture(process_.captureStart);
    if (process_.streams.anyIsCapturing())
      throw unavailable("waiting for the GPU would ruin the graph that is being captured");
    process_.waiter.await(context_);
  } catch (const Stalled& stall) {
    giveUp(stall.what());
    throw;
  }
}

void Window::await(CUstream stream) {
  try {
    const OutsideCapture outside(driver_);
    process_.waiter.await(stream);
  } catch (const Stalled& stall) {
    giveUp(stall.what());
    throw;
  }
}

bool Window::sees(const LiveAllocation& allocation) const {
  return !isGivenUp_ && allocation.isVisibleIn(context_, device_);
}

void Window::addAllocation(const LiveAllocation& allocation, Contents contents) {
  const CurrentContext current(driver_, context_);
  const OutsideCapture outside(driver_);
  const Pause pause(outbox_);
  Serial saved = Serial::none;
  if (withData() && contents == Contents::meaningful) {
    saved = sendContents(allocation, Reading::first, stage({&allocation, 1}, Reuse::never));
  } else if (withData() && !allocation.isHostWritable()) {
    zero(allocation.range);
  } else if (withData() && !UnseenStores::isCompared(allocation)) {
    // A large pool is left untouched. What it holds is read at its first use.
    std::memset(hostPointer(allocation.range.start), 0, allocation.range.size);
  }
  pause.end();
  announce(allocation, false, saved);
}

void Window::zero(AddressRange range) {
  if (kernels_) {
    kernels_->launchZeroing(stream_.get(), range);
  } else {
    driver_.memsetD8Async(number(range.start), 0, range.size, stream_.get());
  }
  await(stream_.get());
}

void Window::removeAllocation(const LiveAllocation& allocation) {
  const CurrentContext current(driver_, context_);
  const OutsideCapture outside(driver_);
  check({&allocation, 1}, Reuse::never);
  outbox_.send(message::Freed{issuedNow(), allocation.serial});
}

void Window::saveGlobalsOf(const KnownFunction& function) {
  if (function.globalsAreSaved || function.module == Serial::none || !withData()) [[likely]]
    return;
  const std::scoped_lock lock(globalsMutex_);
  if (modulesWithGlobalsSaved_.insert(function.module).second) findAndSaveGlobals(function);
  function.globalsAreSaved = true;
}

[[gnu::noinline]] void Window::findAndSaveGlobals(const KnownFunction& function) {
  const Pause pause(outbox_);
  const std::vector<std::string> names = process_.code.globalsOf(function.module, profile_);
  const CurrentContext current(driver_, context_);
  const OutsideCapture outside(driver_);
  for (const std::string& name : names) {
    CUdeviceptr address = 0;
    size_t size = 0;
    if (!driver_.moduleGetGlobal.succeeds(&address, &size, function.loadedAs, name.c_str()) || size == 0 ||
        process_.memory.containing(DeviceAddress{address})) {
      continue;
    }
    const LiveAllocation global{nextSerial(), MemoryKind::global, {DeviceAddress{address}, size},
                                context_,     function.module,    name};
    process_.memory.add(global);
    announce(global, true, sendContents(global, Reading::first));
  }
  pause.end();
}

void Window::announce(const std::vector<LiveAllocation>& snapshot, Nanoseconds time) {
  std::vector<message::WindowOpened::DeviceAttribute> attributes;
  attributes.reserve(profile_.attributes.size());
  for (const auto& [id, value] : profile_.attributes) attributes.push_back({id, value});
  uint64_t snapshotBytes = 0;
  for (const LiveAllocation& allocation : snapshot) snapshotBytes += withData() ? allocation.range.size : 0;
  const JobRank place = rankInEnvironment().value_or(JobRank());
  outbox_.send(message::WindowOpened{time, joinZeroTerminated(ownCommandLine()), joinZeroTerminated(cudaEnvironment()),
                                     profile_.name, uuidOf(driver_, device_), profile_.memoryBytes, attributes,
                                     driver_.version(), snapshotBytes, saver_ != nullptr, place.job, place.rank,
                                     place.size});
}

void Window::announce(const LiveAllocation& allocation, bool atWindowStart, Serial contents) {
  outbox_.send(message::Allocated{issuedNow(), allocation.serial, allocation.kind, allocation.range, atWindowStart,
                                  contents, allocation.module, allocation.symbol, allocation.isShared});
}

void Window::check(std::span<const LiveAllocation> allocations, Reuse reuse) {
  if (!withData()) return;
  const Stall stall(When::within, outbox_.settings().longestPause());
  const Pause staging(outbox_);
  const MemorySaver::Contents staged = stage(allocations, reuse);
  if (staged.lock) staging.end();
  for (const LiveAllocation& allocation : allocations) {
    if (!allocation.isStillMapped()) continue;
    const Pause pause(outbox_);
    const Serial contents = sendContents(allocation, Reading::result, staged);
    pause.end();
    outbox_.send(message::Checked{issuedNow(), allocation.serial, contents});
  }
  stall.report(outbox_);
}

MemorySaver::Contents Window::stage(std::span<const LiveAllocation> allocations, Reuse reuse) {
  const bool isSmall = reuse == Reuse::never && allocations.front().range.size < Savers::kLeastWorthStaging;
  return saver_ && !isSmall ? saver_->save(allocations, reuse) : MemorySaver::Contents();
}

Serial Window::sendContents(const LiveAllocation& allocation, Reading reading, const MemorySaver::Contents& staged) {
  if (!withData() || !allocation.isStillMapped()) return Serial::none;
  const Serial transfer = nextSerial();
  const Use use = reading == Reading::result ? Use::digest : Use::store;
  const auto send = [&](uint64_t /*offset*/, ByteView piece) { outbox_.sendPieces(transfer, use, piece); };
  if (const auto found = staged.piecesByAllocation.find(allocation.serial); found != staged.piecesByAllocation.end()) {
    outbox_.send(message::StagedPieces{transfer, use, found->second});
  } else if (!UnseenStores::isCompared(allocation)) {
    read(allocation, send);
  } else if (reading == Reading::first) {
    unseenStores_.readAtStart(allocation, send);
  } else if (reading == Reading::again) {
    unseenStores_.readAgain(allocation, send);
  } else {
    unseenStores_.readAtEnd(allocation, send);
  }
  return transfer;
}

void Window::read(const LiveAllocation& allocation, const PieceVisitor& visit) {
  const auto [start, size] = allocation.range;
  const CurrentContext current(driver_, context_);
  const std::scoped_lock lock(bounceMutex_);
  for (uint64_t offset = 0; offset < size && outbox_.channel().isOpen(); offset += kBounceBytes) {
    ByteView part{hostPointer(start + offset), std::min(kBounceBytes, size - offset)};
    Stall::requireTimeLeft();
    Stall::noteCopied(part.size());
    if (allocation.kind != MemoryKind::pinned) {
      driver_.memcpyAsync(number(addressOf(bounce_.get().data())), number(start + offset), part.size(), stream_.get());
      await(stream_.get());
      part = bounce_.get().first(part.size());
    }
    for (uint64_t at = 0; at < part.size(); at += message::Piece::kBytes)
      visit(offset + at, part.subspan(at, std::min(message::Piece::kBytes, part.size() - at)));
  }
}

std::vector<LiveAllocation> Window::allocations() const {
  return process_.memory.select([&](const LiveAllocation& allocation) { return sees(allocation); });
}

}  // namespace gpurr::inline recorder
