#include "traces/import/formats/nsight_export.h"

#include <algorithm>
#include <array>
#include <set>

#include "gpu/occupancy.h"
#include "support/diagnostics.h"
#include "support/text.h"
#include "traces/import/formats/nsight_devices.h"
#include "traces/import/profile/trace.h"

namespace gpurr::inline traces {
namespace {

using Row = Database::Row;
using Work = ProcessEvents::Work;

constexpr size_t kMostProcesses = 4096;

// A global id has the thread in its lowest 24 bits, and the process in the next 24.
constexpr int64_t kIdMask = 0xFF'FFFF;
int64_t pidIn(const Row& row, std::string_view column) { return (row.integer(column).value_or(0) >> 24) & kIdMask; }
int64_t threadOf(const Row& row) { return row.integer("globalTid").value_or(0) & kIdMask; }

// CUPTI writes "none" as the largest number of 32 bits.
int64_t idIn(const Row& row, std::string_view column) {
  const int64_t id = row.integer(column).value_or(kUnknownId);
  return id < 0 || id >= UINT32_MAX ? kUnknownId : id;
}

Interval between(int64_t start, int64_t end) {
  int64_t duration = 0;
  return __builtin_sub_overflow(end, start, &duration) ? kImpossibleTime : profiledTime(start, duration);
}

Interval timeOf(const Row& row) { return between(row.at("start"), row.at("end")); }

int32_t amountIn(const Row& row, std::string_view column) {
  const int64_t amount = row.integer(column).value_or(0);
  if (amount < 0 || amount > INT32_MAX) throw badInput("its '{}' cannot be {}", column, amount);
  return static_cast<int32_t>(amount);
}

// A node's id has the id of its graph in its upper half.
int64_t graphOf(const Row& row) {
  if (const int64_t graph = idIn(row, "graphId"); graph > 0) return graph;
  const int64_t node = row.integer("graphNodeId").value_or(0);
  return node >> 32 > 0 ? node >> 32 : kUnknownId;
}

Dim3 clusterOf(const Row& row, const Dim3& grid) {
  const auto size = [&](std::string_view column, uint32_t blocks) {
    const auto clustered = static_cast<uint32_t>(std::max(1, amountIn(row, column)));
    if (clustered > 64 || blocks % clustered != 0) throw badInput("its grid does not divide by its '{}'", column);
    return clustered;
  };
  return {size("clusterX", grid.x), size("clusterY", grid.y), size("clusterZ", grid.z)};
}

// CUPTI's kinds of copy. Those that are not named stay on the GPU, or go to a peer.
enum CopyKind : uint8_t {
  hostToDevice = 1,
  deviceToHost,
  hostToArray,
  arrayToHost,
  hostToHost = 9,
  firstMigration = 11
};

Copy copyIn(const Row& row, int64_t kind) {
  const auto host = [&](std::string_view column) { return row.integer(column) == 1 ? Space::pinned : Space::pageable; };
  return {.to = {kind == deviceToHost || kind == arrayToHost ? host("dstKind") : Space::device},
          .from = {kind == hostToDevice || kind == hostToArray ? host("srcKind") : Space::device},
          .extent = extentOfBytes(row.at("bytes"))};
}

void requireNsightExport(const Database& database) {
  if (database.hasTable("CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL") || database.hasTable("StringTable"))
    throw badInput("it is a profile of nvprof, which gpurr does not import").advising("a capture of Nsight Systems");
  if (database.hasTable("rocpd_string") || database.hasTable("rocpd_metadata"))
    throw badInput("it was taken on an AMD GPU, and gpurr models only NVIDIA's");
  if (!database.hasTable("StringIds"))
    throw badInput("it is an SQLite file, but not an export of Nsight Systems: it has no table StringIds");
}

class Reader {
 public:
  explicit Reader(const Database& database) : database_(database) {}

  // The reader must outlive the result.
  ProfileEvents read() {
    database_.forEachRow("StringIds", [&](const Row& row) { strings_[row.at("id")] = row.text("value"); });
    readActivity("KERNEL", &Reader::addKernel);
    readActivity("MEMCPY", &Reader::addCopy);
    readActivity("MEMSET", &Reader::addFill);
    readActivity("GRAPH_TRACE", &Reader::addWholeGraph);
    readActivity("RUNTIME", &Reader::addCall);
    readActivity("CUDA_EVENT", &Reader::addEventRecord);
    readActivity("SYNCHRONIZATION", &Reader::addWait);
    readRanges();
    describeNsightStreams(database_, processes_);
    for (auto& [pid, events] : processes_)
      profile_.processes.emplace_back(std::move(events)).name = std::to_string(pid);

    profile_.driverVersion = nsightDriverVersion(database_);
    profile_.adviceForKernels = hasWholeGraphs_
                                    ? "nsys profile --cuda-graph-trace=node, which keeps those inside graphs"
                                    : "nsys profile --trace=cuda,nvtx, on a program that launches some";
    profile_.adviceForWaits = "nsys profile --cuda-event-trace=true names them";
    profile_.describeGpu = [this](const ProcessEvents& process, int64_t gpu) {
      return nsightDevice(database_, std::stoll(process.name), gpu);
    };
    profile_.remarksOn = [this](const ProcessEvents& process, const Device& device) {
      return lacksOf(process, device);
    };
    return std::move(profile_);
  }

 private:
  void readActivity(std::string_view kind, void (Reader::*add)(const Row&)) {
    database_.forEachRow(format("CUPTI_ACTIVITY_KIND_{}", kind), [&](const Row& row) {
      profile_.count();
      (this->*add)(row);
    });
  }

  const std::string& stringOf(int64_t id) const {
    const auto found = strings_.find(id);
    if (found == strings_.end()) throw badInput("it names string {}, which StringIds does not have", id);
    return found->second;
  }

  // Many rows can share one string, and each copy of it takes memory.
  std::string copyOfName(std::string_view name) {
    constexpr size_t kBytesPerEvent = 64;
    if (name.size() > kMaxKernelNameBytes)
      throw badInput("a name is longer than the limit of {} bytes", kMaxKernelNameBytes);
    profile_.count(name.size() / kBytesPerEvent);
    return std::string(name);
  }

  // Null for a process that gave no GPU any work.
  ProcessEvents* processIn(const Row& row, std::string_view column) {
    const auto found = processes_.find(pidIn(row, column));
    return found != processes_.end() ? &found->second : nullptr;
  }

  void addWork(const Row& row, Operation::Action action) {
    ProcessEvents& events = processes_[pidIn(row, "globalPid")];
    if (processes_.size() > kMostProcesses) throw badInput("it has more than {} processes", kMostProcesses);
    const bool isWholeGraph = std::holds_alternative<GraphLaunch>(action);
    const int64_t graph = graphOf(row);
    events.work.push_back({.action = std::move(action),
                           .gpu = amountIn(row, "deviceId"),
                           .stream = row.at("streamId"),
                           .correlation = idIn(row, "correlationId"),
                           .time = timeOf(row),
                           .graph = graph,
                           .isGraphNode = !isWholeGraph && (graph != kUnknownId || row.integer("graphNodeId") > 0)});
    ProcessEvents::StreamFacts& stream = events.streams[events.work.back().stream];
    if (const int64_t context = idIn(row, "greenContextId"); context > 0) stream.greenContext = context;
  }

  FunctionId functionOf(const Row& row) {
    const int64_t name = row.at(row.integer("mangledName") ? "mangledName" : "demangledName");
    const int32_t registers = amountIn(row, "registersPerThread");
    const int32_t sharedBytes = amountIn(row, "staticSharedMemory");
    const auto [entry, isNew] = functions_.try_emplace({name, registers, sharedBytes});
    if (isNew) {
      entry->second = profile_.functions.idOf({.name = copyOfName(stringOf(name)),
                                               .attributes = {{FunctionAttribute::staticSharedBytes, sharedBytes},
                                                              {FunctionAttribute::registers, registers}}});
    }
    return entry->second;
  }

  void addKernel(const Row& row) {
    namesClusters_ = row.hasColumn("clusterX");
    const Dim3 grid = gridOfSizes(std::array{row.at("gridX"), row.at("gridY"), row.at("gridZ")});
    const int64_t type = row.integer("launchType").value_or(0);
    addWork(row, Launch{.function = functionOf(row),
                        .grid = grid,
                        .block = blockOfSizes(std::array{row.at("blockX"), row.at("blockY"), row.at("blockZ")}),
                        .cluster = clusterOf(row, grid),
                        .dynamicSharedBytes = static_cast<uint32_t>(amountIn(row, "dynamicSharedMemory")),
                        .cooperative = type == 2 || type == 3});
  }

  void addCopy(const Row& row) {
    const int64_t kind = row.at("copyKind");
    if (kind >= firstMigration) {
      ++migrations_[pidIn(row, "globalPid")];
    } else if (kind != hostToHost) {
      addWork(row, copyIn(row, kind));
    }
  }

  void addFill(const Row& row) { addWork(row, Fill{.extent = extentOfBytes(row.at("bytes"))}); }

  void addWholeGraph(const Row& row) {
    hasWholeGraphs_ = true;
    addWork(row, GraphLaunch{});
  }

  void addCall(const Row& row) {
    if (ProcessEvents* events = processIn(row, "globalTid"))
      events->addCall(stringOf(row.at("nameId")), idIn(row, "correlationId"), timeOf(row), threadOf(row));
  }

  void addEventRecord(const Row& row) {
    const RecordKey key{pidIn(row, "globalPid"), idIn(row, "eventId"), idIn(row, "correlationId")};
    streamOfRecord_[key] = idIn(row, "streamId");
  }

  // A wait is for the last record of its event before it.
  std::optional<ProcessEvents::EventRecord> recordAwaitedBy(const Row& row) const {
    const RecordKey wait{pidIn(row, "globalPid"), idIn(row, "eventId"), idIn(row, "correlationId")};
    const auto after = streamOfRecord_.lower_bound(wait);
    if (wait.event == kUnknownId || after == streamOfRecord_.begin()) return std::nullopt;
    const auto& [record, stream] = *std::prev(after);
    if (record.pid != wait.pid || record.event != wait.event) return std::nullopt;
    return ProcessEvents::EventRecord{stream, record.correlation};
  }

  // Its deviceId may be 0 whatever the GPU. The stream tells that, since no two of a process have one id.
  void addWait(const Row& row) {
    constexpr int64_t kStreamWaitsForEvent = 2;
    ProcessEvents* events = processIn(row, "globalPid");
    const Interval time = timeOf(row);
    if (events == nullptr || time == kImpossibleTime) return;
    const bool isOfStream = row.at("syncType") == kStreamWaitsForEvent;
    (isOfStream ? events->streamWaits : events->hostWaits)
        .push_back({.time = isOfStream ? time.start : time.end,
                    .correlation = idIn(row, "correlationId"),
                    .stream = idIn(row, "streamId"),
                    .event = recordAwaitedBy(row)});
  }

  // A range that was pushed belongs to its thread, and one that was started covers them all.
  void readRanges() {
    constexpr int64_t kPushed = 59;
    constexpr int64_t kStarted = 60;
    constexpr int64_t kDomain = 75;
    const auto textOf = [&](const Row& row) {
      return copyOfName(row.integer("textId") ? stringOf(row.at("textId")) : row.text("text"));
    };
    const auto domainOf = [](const Row& row) { return std::pair(pidIn(row, "globalTid"), idIn(row, "domainId")); };
    std::map<std::pair<int64_t, int64_t>, std::string> domains;
    database_.forEachRow("NVTX_EVENTS", [&](const Row& row) {
      if (row.at("eventType") == kDomain) domains[domainOf(row)] = textOf(row);
    });
    Nanoseconds lastEnd{};
    for (const auto& [pid, events] : processes_) {
      for (const Work& work : events.work) lastEnd = std::max(lastEnd, work.time.end);
    }
    database_.forEachRow("NVTX_EVENTS", [&](const Row& row) {
      const int64_t type = row.at("eventType");
      ProcessEvents* events = processIn(row, "globalTid");
      if (events == nullptr || (type != kPushed && type != kStarted)) return;
      profile_.count();
      events->annotations.push_back({.name = textOf(row),
                                     .domain = copyOfName(domains[domainOf(row)]),
                                     .thread = type == kPushed ? std::optional(threadOf(row)) : std::nullopt,
                                     .time = between(row.at("start"), row.integer("end").value_or(lastEnd.count()))});
    });
  }

  bool wasCapturedWithoutNvtx() const {
    bool isOff = false;
    database_.forEachRow("META_DATA_CAPTURE", [&](const Row& row) {
      isOff |= row.text("name").ends_with("COLLECT_NVTX_TRACE") && row.text("value") == "false";
    });
    return isOff;
  }

  Notes lacksOf(const ProcessEvents& process, const Device& device) {
    uint64_t wholeGraphs = 0;
    uint64_t withoutCall = 0;
    std::set<int64_t> unsizedContexts;
    for (const Work& work : process.work) {
      if (std::holds_alternative<GraphLaunch>(work.action)) ++wholeGraphs;
      if (std::holds_alternative<Launch>(work.action) && process.callOf(work.correlation) == nullptr) ++withoutCall;
      const ProcessEvents::StreamFacts& stream = process.streams.at(work.stream);
      if (stream.greenContext != kUnknownId && stream.smCount == 0) unsizedContexts.insert(stream.greenContext);
    }
    const uint64_t migrations = migrations_[std::stoll(process.name)];
    Notes notes;
    if (wholeGraphs > 0) notes.push_back(diagnostics::captureLacksGraphNodes(wholeGraphs));
    if (withoutCall > 0) notes.push_back(diagnostics::captureLacksCalls(withoutCall));
    if (process.annotations.empty() && wasCapturedWithoutNvtx()) notes.push_back(diagnostics::captureLacksRanges());
    if (!namesClusters_ && hasClusters(device.profile)) notes.push_back(diagnostics::captureLacksClusters());
    if (!unsizedContexts.empty()) notes.push_back(diagnostics::captureLacksGreenSizes(unsizedContexts.size()));
    if (migrations > 0) notes.push_back(diagnostics::migrationsLeftOut(migrations));
    return notes;
  }

  struct RecordKey {
    int64_t pid = 0;
    int64_t event = 0;
    int64_t correlation = 0;
    auto operator<=>(const RecordKey&) const = default;
  };

  const Database& database_;
  ProfileEvents profile_;
  std::unordered_map<int64_t, std::string> strings_;
  std::map<int64_t, ProcessEvents> processes_;  // by pid
  std::map<int64_t, uint64_t> migrations_;      // too
  std::map<std::tuple<int64_t, int32_t, int32_t>, FunctionId> functions_;
  std::map<RecordKey, int64_t> streamOfRecord_;
  bool hasWholeGraphs_ = false;
  bool namesClusters_ = false;
};

}  // namespace

Imported importNsightExport(const File& file, const ImportOptions& options) {
  const Database database(file);
  requireNsightExport(database);
  Reader reader(database);
  return traceOfProfile(reader.read(), options);
}

}  // namespace gpurr::inline traces
