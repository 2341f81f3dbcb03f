// A libcuda.so.1 for tests: the virtual device as an H100, running the test kernels and gpurr's own on the host.
//
//   STAND_IN_LOG=FILE      appends "kernel SMs" for every test kernel that runs
//   STAND_IN_ROUTES=FILE   appends "kernel in a graph" or "kernel in a stream" for gpurr's own kernels too
//   STAND_IN_LIBRARIES=FILE  appends the name of every kernel that runs from a library, not from a module
//   STAND_IN_ATTRIBUTES=FILE  appends "id=value" for every attribute that a launch comes with
//   STAND_IN_HANG=KERNEL   that kernel never ends
//   STAND_IN_FAULT=KERNEL  that kernel touches an illegal address
//   STAND_IN_FAULT_SALT=N  so does `mix` with that salt
//   STAND_IN_CONFINE=P     the driver itself masks every test kernel to this partition
//   STAND_IN_VERSION=N     the driver's version
//   STAND_IN_SLOT_TAKEN=1  a profiler holds the QMD callback
//   STAND_IN_UNKNOWN_QMD=1 QMDs are of a layout that nobody knows
//   STAND_IN_DEVICE=NAME   it is that built-in GPU
//   STAND_IN_QMD=LAYOUT    its QMDs have that layout
//   STAND_IN_NO_TIMESTAMPS=1  it ignores the release that asks for a timestamp
//   STAND_IN_ESCAPE=KERNEL that kernel ignores its mask
//   STAND_IN_MPS=1         the GPU is shared by MPS
//   STAND_IN_SHARED=FILE   gpurr's empty kernel waits 2 ms for another process's time slice, and appends a byte
//   STAND_IN_LOW_ADDRESSES=1  memory starts where a card's pools do
//   STAND_IN_OCCUPY=FILE   if the file exists, removes it and takes the first device addresses for the process;
//                          "always" takes them in every process
//   STAND_IN_PRINT=KERNEL  that kernel calls printf
//   STAND_IN_CRASH=KERNEL  that kernel crashes the process
//   STAND_IN_GPUS=N        there are that many
//   STAND_IN_NETWORK=DIR   kernels that talk to other GPUs do so through this folder, and hang without one
//   STAND_IN_STARTS=FILE   appends the id of every process that starts the driver

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <random>
#include <thread>

#include "driver/block_stubs.h"
#include "driver/builtin_kernels.h"
#include "driver/checksum.h"
#include "driver/first_pool.h"
#include "driver/stand_in_kernels.h"
#include "gpu/device_file.h"
#include "gpu/occupancy.h"
#include "gpu/qmd_layouts.h"
#include "tests/programs/resource_kernels.h"
#include "tests/stand_in/arguments.h"
#include "tests/stand_in/peers.h"
#include "tests/stand_in/timing.h"
#include "tests/support/h100.h"
#include "virtual_device/arrays.h"
#include "virtual_device/gpu.h"

namespace gpurr::virtual_device {
namespace {

using namespace gpurr::test;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void mix(const KernelRun& run) {
  require(std::to_string(argument<uint32_t>(run, 2)) != setting("STAND_IN_FAULT_SALT"), CUDA_ERROR_ILLEGAL_ADDRESS);
  const auto count = argument<uint32_t>(run, 3);
  uint32_t* out = checked(run, argument<uint32_t*>(run, 0), count);
  const uint32_t* in = checked(run, argument<uint32_t*>(run, 1), count);
  for (uint32_t index = 0; index < count; ++index) mixOne(index, out, in, argument<uint32_t>(run, 2));
}

void gather(const KernelRun& run) {
  const auto count = argument<uint32_t>(run, 0);
  const auto job = argument<Gather>(run, 1);
  checked(run, job.sources, job.sourceCount);
  for (uint32_t index = 0; index < count; ++index) {
    mixOne(index, checked(run, job.out, count), checked(run, sourceOf(index, job), count), 0);
  }
}

uint32_t* tableOf(const KernelRun& run) {
  return reinterpret_cast<uint32_t*>(run.memory.view(run.function->module->globals.at("table")).data());
}

void stirTable(const KernelRun& run) {
  uint32_t* out = checked(run, argument<uint32_t*>(run, 0), kTableSize);
  for (uint32_t index = 0; index < kTableSize; ++index) {
    mixOne(index, tableOf(run), out, 1);
    mixOne(index, out, tableOf(run), 2);
  }
}

void mixTable(const KernelRun& run) {
  uint32_t* out = checked(run, argument<uint32_t*>(run, 0), kTableSize);
  for (uint32_t index = 0; index < kTableSize; ++index) mixOne(index, out, tableOf(run), 0);
}

bool isRebuilt(const KernelRun& run) { return run.function->module->globals.contains(kMarkOfRebuild); }

void third(const KernelRun& run) {
  const auto count = argument<uint32_t>(run, 2);
  float* out = checked(run, argument<float*>(run, 0), count);
  const uint32_t* in = checked(run, argument<uint32_t*>(run, 1), count);
  for (uint32_t index = 0; index < count; ++index) out[index] = thirdOf(in[index], isRebuilt(run));
}

// Atomics land in another order each time.
std::vector<uint32_t> shuffledIndices(uint32_t count) {
  std::vector<uint32_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::shuffle(indices, std::mt19937(std::random_device()()));
  return indices;
}

void accumulate(const KernelRun& run) {
  const auto count = argument<uint32_t>(run, 2);
  const auto salt = argument<uint32_t>(run, 1);
  float* sums = checked(run, argument<float*>(run, 0), count);
  for (const uint32_t index : shuffledIndices(count * kTermsPerSum)) sums[index % count] += termOf(index, salt);
}

void takeSlots(const KernelRun& run) {
  const auto count = argument<uint32_t>(run, 2);
  uint32_t* slots = checked(run, argument<uint32_t*>(run, 0), count);
  uint32_t& taken = *checked(run, argument<uint32_t*>(run, 1));
  for (const uint32_t index : shuffledIndices(count)) slots[taken++ % count] = (index + 1) * 0x9e3779b1U;
}

void lastSm(const KernelRun& run) {
  uint32_t& out = *checked(run, argument<uint32_t*>(run, 0));
  out = std::max<uint32_t>(out, number(run.partition.sms().back()));
}

void readClock(const KernelRun& run) { *checked(run, argument<uint64_t*>(run, 0)) = gpuNow().count(); }

// As on a card, it faults outside a graph that has the condition.
void steer(const KernelRun& run) {
  const uint64_t index = argument<uint64_t>(run, 0) - 1;
  require(run.conditions != nullptr && index < run.conditions->size(), CUDA_ERROR_ILLEGAL_ADDRESS);
  run.conditions->at(index) = countDown(*checked(run, argument<uint32_t*>(run, 1)));
}

std::span<uint32_t> texelsOf(const KernelRun& run, uint64_t object, size_t level = 0) {
  const MutableBytes bytes = run.memory.view(levelShownBy(object, level).range());
  require(bytes.size() == run.shape.block.volume() * sizeof(uint32_t), CUDA_ERROR_ILLEGAL_ADDRESS);
  return {reinterpret_cast<uint32_t*>(bytes.data()), run.shape.block.volume()};
}

void stirSurface(const KernelRun& run) {
  for (uint32_t& texel : texelsOf(run, argument<uint64_t>(run, 0))) texel = stirred(texel, argument<uint32_t>(run, 1));
}

void fetch(const KernelRun& run) {
  const std::span<uint32_t> texels = texelsOf(run, argument<uint64_t>(run, 1), argument<uint32_t>(run, 2));
  uint32_t* out = checked(run, argument<uint32_t*>(run, 0), texels.size());
  for (size_t index = 0; index < texels.size(); ++index) out[index] = stirred(out[index], texels[index]);
}

void borrowFromHeap(const KernelRun& run) {
  Gpu::instance().settings().heapIsUsed = true;
  uint32_t* out = checked(run, argument<uint32_t*>(run, 0));
  *out = stirred(*out, 1);
}

// The recorder's marker at the end of a conditional node's body.
void mark(const KernelRun& run) {
  const uint64_t index = (*checked(run, argument<uint64_t*>(run, 0)))++;
  if (index < argument<uint64_t>(run, 2))
    *checked(run, argument<uint32_t*>(run, 1) + index) = argument<uint32_t>(run, 3);
}

// GPCs take turns at clusters, and within each the clusters walk over its SMs.
std::vector<SmId> place(const KernelRun& run) {
  const size_t clusterSize = run.shape.clusterSize();
  const Partition partition = run.function->name == setting("STAND_IN_ESCAPE") ? onH100("all") : run.partition;
  std::vector<Topology::Gpc> hosts = clusterSize > 1 ? partition.gpcShares() : std::vector(1, partition.sms());
  std::erase_if(hosts, [&](const Topology::Gpc& host) { return host.size() < clusterSize; });
  std::vector<SmId> sms;
  for (size_t block = 0; block < run.shape.blocks(); ++block) {
    const size_t cluster = block / clusterSize;
    const Topology::Gpc& host = hosts[cluster % hosts.size()];
    sms.push_back(host[(cluster / hosts.size() + block % clusterSize) % host.size()]);
  }
  return sms;
}

void locate(const KernelRun& run) {
  std::ranges::transform(place(run), checked(run, argument<uint32_t*>(run, 0), run.shape.blocks()), number<SmId>);
}

void checksum(const KernelRun& run) {
  const AddressRange* pieces = checked(run, argument<AddressRange*>(run, 0), run.shape.blocks());
  uint64_t* sums = checked(run, argument<uint64_t*>(run, 1), run.shape.blocks());
  for (size_t piece = 0; piece < run.shape.blocks(); ++piece)
    sums[piece] += checksumOf(run.memory.view(pieces[piece]), number(pieces[piece].start) % 8 == 0);
}

void zero(const KernelRun& run) {
  require(argument<uint64_t>(run, 0) % 8 == 0, CUDA_ERROR_MISALIGNED_ADDRESS);
  std::ranges::fill(run.memory.view({argument<DeviceAddress>(run, 0), argument<uint64_t>(run, 1)}), std::byte{0});
}

// A stub's name ends in the address of its slot. One that jumps to anything but the kernel faults.
void runStub(const KernelRun& run) {
  const std::string& name = run.entry->name;
  const DeviceAddress slotAt{std::stoull(name.substr(name.rfind('_') + 1), nullptr, 16)};
  const auto slot = loadUnaligned<BlockStubs::Slot>(run.memory.view({slotAt, sizeof(BlockStubs::Slot)}).data());
  require(addressOf(run.entry) + slot.jump == addressOf(run.function), CUDA_ERROR_INVALID_PC);
  using Note = BlockStubs::Note;
  Note* note = checked(run, reinterpret_cast<Note*>(hostPointer(slot.notes)), run.shape.blocks());
  for (const SmId sm : place(run)) {
    (note++)->bits = (uint64_t{number(sm)} + 1) << Note::kClockBits | (run.turn.start.count() & Note::kClockMask);
  }
}

std::optional<Nanoseconds> gate(const KernelRun& run) {
  GateFlags* flags = checked(run, argument<GateFlags*>(run, 0));
  const auto ticket = argument<uint32_t>(run, 1);
  if (std::atomic_ref(flags->opened).load() == ticket) return std::max(run.turn.start, gpuNow());
  if (!run.turn.hostIsBlocked) return std::nullopt;
  flags->expired = ticket;
  return run.turn.start + argument<Nanoseconds>(run, 2);
}

std::optional<Nanoseconds> runKernel(const KernelRun& run) {
  static const auto& bodies = *new std::map<std::string, void (*)(const KernelRun&)>{{"mix", mix},
                                                                                     {"stirTable", stirTable},
                                                                                     {"gather", gather},
                                                                                     {"mixTable", mixTable},
                                                                                     {"readClock", readClock},
                                                                                     {"third", third},
                                                                                     {"lastSm", lastSm},
                                                                                     {"accumulate", accumulate},
                                                                                     {"takeSlots", takeSlots},
                                                                                     {"steer", steer},
                                                                                     {"stirSurface", stirSurface},
                                                                                     {"fetch", fetch},
                                                                                     {"borrowFromHeap", borrowFromHeap},
                                                                                     {"gpurr_mark", mark},
                                                                                     {"gpurr_locate", locate},
                                                                                     {"gpurr_zero", zero},
                                                                                     {"gpurr_checksum", checksum}};
  const std::string name = run.function != nullptr ? run.function->name : "(driver)";
  if (name == "gpurr_gate") return gate(run);
  if (const std::string log = setting("STAND_IN_ROUTES"); !log.empty())
    std::ofstream(log, std::ios::app) << name << (run.conditions != nullptr ? " in a graph\n" : " in a stream\n");
  if (const std::string log = setting("STAND_IN_LIBRARIES");
      !log.empty() && run.function != nullptr && run.function->module->isLibrary) {
    std::ofstream(log, std::ios::app) << name << '\n';
  }
  if (name == kKeepKernel) return keep(run);
  if (name == setting("STAND_IN_HANG")) return std::nullopt;
  if (name == setting("STAND_IN_PRINT")) std::printf("hello from %s\n", name.c_str());
  if (name == setting("STAND_IN_CRASH")) std::abort();
  if (name == "gpurr_empty" && !setting("STAND_IN_SHARED").empty()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    std::ofstream(setting("STAND_IN_SHARED"), std::ios::app) << '.';
  }
  require(name != setting("STAND_IN_FAULT"), CUDA_ERROR_ILLEGAL_ADDRESS);
  if (run.entry != run.function) runStub(run);
  if (talksToPeers(name)) return talkToPeers(run, setting("STAND_IN_NETWORK"));
  if (const auto body = bodies.find(name); body != bodies.end()) body->second(run);

  if (const std::string log = setting("STAND_IN_LOG");
      !log.empty() && run.function != nullptr && !name.starts_with("gpurr_")) {
    std::ofstream(log, std::ios::app) << name << ' ' << formatSms(run.partition.sms()) << '\n';
  }
  const uint64_t resident =
      uint64_t{occupancyOf(run.shape, Gpu::instance().profile()).blocksPerSm} * run.partition.smCount();
  if (name == kStandInKernel)
    return run.turn.start + kStandInLatency + playScript(run) * divideUp(run.shape.blocks(), resident);
  const Nanoseconds wave = name == "linger" || name == kTimedKernel
                               ? Nanoseconds(lingeringFor(argument<uint64_t>(run, 0), isRebuilt(run)))
                               : kStandInWave;
  return run.turn.start + kStandInLatency + wave * divideUp(run.shape.blocks(), resident);
}

}  // namespace

Configuration configure() {
  Configuration configuration{.device = h100(), .runsKernels = true, .runKernel = runKernel};
  if (const std::string cards = setting("STAND_IN_GPUS"); !cards.empty()) configuration.cards = std::stoi(cards);
  if (const std::string version = setting("STAND_IN_VERSION"); !version.empty())
    configuration.driverVersion = std::stoi(version);
  if (const std::string partition = setting("STAND_IN_CONFINE"); !partition.empty()) {
    configuration.driversMask = [mask = onH100(partition).mask()](const Function& function) {
      return function.name.starts_with("gpurr_") ? TpcMask() : mask;
    };
  }
  if (const std::string log = setting("STAND_IN_ATTRIBUTES"); !log.empty()) {
    configuration.sawLaunch = [log](const KernelNode& kernel) {
      for (const auto& [id, value] : kernel.attributes)
        std::ofstream(log, std::ios::app) << ' ' << id << '=' << loadUnaligned<int>(&value);
    };
  }
  if (const std::string device = setting("STAND_IN_DEVICE"); !device.empty()) configuration.device = loadDevice(device);
  if (const std::string layout = setting("STAND_IN_QMD"); !layout.empty())
    configuration.qmdLayout = &*std::ranges::find(qmd_layouts::kAll, layout, &QmdLayout::name);
  configuration.writesTimestamps = setting("STAND_IN_NO_TIMESTAMPS").empty();
  configuration.callbackSlotIsTaken = !setting("STAND_IN_SLOT_TAKEN").empty();
  configuration.hidesQmdVersion = !setting("STAND_IN_UNKNOWN_QMD").empty();
  if (!setting("STAND_IN_MPS").empty()) configuration.device.profile.attributes[Attribute::mpsEnabled] = 1;
  if (!setting("STAND_IN_LOW_ADDRESSES").empty()) configuration.firstAddress = kFirstPool;
  if (const std::string log = setting("STAND_IN_STARTS"); !log.empty())
    std::ofstream(log, std::ios::app) << getpid() << '\n';
  if (setting("STAND_IN_OCCUPY") == "always" || unlink(setting("STAND_IN_OCCUPY").c_str()) == 0)
    Memory(kGiB, configuration.firstAddress, /*litters=*/true).allocate(Space::device, 64 * kMiB);
  return configuration;
}

}  // namespace gpurr::virtual_device

// An entry point of a driver that is newer than gpurr.
extern "C" [[gnu::visibility("default")]] CUresult cuFutureCall(double* sum, float factor, int a, int b, int c, int d,
                                                                int e, int f, int g) {
  *sum = static_cast<double>(factor) * (a + b + c + d + e + f + g);
  return CUDA_SUCCESS;
}
