#include "traces/import/formats/scenario.h"

#include <array>
#include <filesystem>

#include "gpu/device_file.h"
#include "gpu/occupancy.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "traces/import/possible_launch.h"

namespace gpurr::inline traces {
namespace {

constexpr auto kFileKeys = std::to_array<std::string_view>({"device", "launches"});
constexpr auto kLaunchKeys = std::to_array<std::string_view>(
    {"name", "stream", "high_priority", "issue_ns", "period_ns", "count", "blocks", "threads", "registers",
     "dynamic_shared", "barriers", "cluster", "cooperative", "grid_barrier", "allowed_sms", "block_ns", "duration_ns"});

constexpr int64_t kLatestIssue = 1'000'000'000'000'000;  // 11 days
constexpr int64_t kLongestKernel = 100'000'000'000;      // 100 s

std::vector<SmId> allowedSmsIn(const JsonValue& json) {
  const JsonValue* list = json.find("allowed_sms");
  if (list == nullptr) return {};
  if (list->asArray().empty()) throw badInput("'allowed_sms' is empty, which leaves no SM to run on");
  std::vector<SmId> sms;
  sms.reserve(list->children.size());
  for (const int64_t sm : list->asIntegers(0, kMaxSms - 1)) sms.push_back(static_cast<SmId>(sm));
  std::ranges::sort(sms);
  sms.erase(std::unique(sms.begin(), sms.end()), sms.end());
  return sms;
}

std::string launchCalled(size_t position, std::string_view name) {
  return name.empty() ? format("launch {}", position) : format("launch {} ({})", position, name.substr(0, 60));
}

// Returns whether the SMs had to be widened to whole TPCs.
bool requirePossible(const Launch& launch, const Function& function, bool wasMeasured, const Device& device,
                     const Partition& whole) {
  const std::vector<SmId>& sms = launch.allowedSms;
  if (!sms.empty() && number(sms.back()) >= device.profile.smCount()) {
    throw badInput("'allowed_sms' names SM {}, but {} has only {}, numbered from 0", number(sms.back()),
                   device.profile.name, device.profile.smCount());
  }
  const LaunchShape shape = shapeOf(launch, function);
  requirePossibleLaunch(shape, whole, device.profile);
  if (sms.empty()) return false;
  // A launch without a measured time may still be given another partition by a replay.
  if (wasMeasured && (shape.cooperative || shape.clusterSize() > 1)) {
    requirePossibleLaunch(shape, Partition("'allowed_sms'", sms, device.topology), device.profile);
  }
  return std::ranges::any_of(sms, [&](SmId sm) {
    return !std::ranges::all_of(device.topology.tpcs()[number(device.topology.tpcOf(sm))].sms,
                                [&](SmId sibling) { return std::ranges::binary_search(sms, sibling); });
  });
}

}  // namespace

void Scenario::add(const JsonValue& launch) {
  try {
    Entry entry = entryFor(launch);
    launches_ += entry.count;
    if (launches_ > mostLaunches_) {
      throw badInput("a scenario is limited to {} launches", mostLaunches_);
    }
    entries_.push_back(std::move(entry));
  } catch (const Error& error) {
    throw error.within(launchCalled(entries_.size(), launch.stringAt("name")));
  }
}

Launch Scenario::launchIn(const JsonValue& json) {
  const auto amount = [&](std::string_view key, int64_t otherwise, int64_t least, int64_t most) {
    return static_cast<int32_t>(json.integerOr(key, otherwise, least, most));
  };
  Function function{.name = json.find("name") != nullptr ? json.at("name").asString() : "kernel",
                    .attributes = {{FunctionAttribute::registers, amount("registers", 32, 0, 255)}}};
  if (json.find("barriers") != nullptr) {
    function.attributes[FunctionAttribute::barriers] = amount("barriers", 1, 0, kMaxBarriersPerBlock);
  }
  if (json.booleanOr("grid_barrier", false)) function.attributes[FunctionAttribute::hasGridBarrier] = 1;

  Launch launch{.function = functions_.idOf(std::move(function)),
                .grid = {static_cast<uint32_t>(json.at("blocks").asInteger(1, INT32_MAX))},
                .block = {static_cast<uint32_t>(json.at("threads").asInteger(1, 1024))},
                .cluster = {static_cast<uint32_t>(amount("cluster", 1, 1, 16))},
                .dynamicSharedBytes = static_cast<uint32_t>(amount("dynamic_shared", 0, 0, INT32_MAX)),
                .cooperative = json.booleanOr("cooperative", false),
                .blockTime = Nanoseconds(json.integerOr("block_ns", 0, 1, kLongestKernel)),
                .allowedSms = allowedSmsIn(json)};
  if (launch.grid.x % launch.cluster.x != 0) {
    throw badInput("its {} blocks do not divide into clusters of {}", launch.grid.x, launch.cluster.x);
  }
  return launch;
}

Scenario::Entry Scenario::entryFor(const JsonValue& json) {
  json.requireOnly(kLaunchKeys);
  Entry entry{.launch = launchIn(json),
              .stream = static_cast<StreamId>(json.integerOr("stream", 0, 0, kMostImportedStreams - 1)),
              .duration = Nanoseconds(json.integerOr("duration_ns", 0, 1, kLongestKernel)),
              .period = Nanoseconds(json.integerOr("period_ns", 0, 1, kLatestIssue)),
              .count = json.integerOr("count", 1, 1, kMostImportedOperations)};
  if ((json.find("block_ns") == nullptr) == (json.find("duration_ns") == nullptr)) {
    throw badInput("it needs exactly one of 'block_ns' and 'duration_ns'");
  }
  if (json.find("period_ns") != nullptr && json.find("count") == nullptr) throw badInput("'period_ns' needs a 'count'");

  streams_.resize(std::max<size_t>(streams_.size(), number(entry.stream) + 1));
  StreamState& stream = streams_[number(entry.stream)];
  entry.issued = Nanoseconds(json.integerOr("issue_ns", stream.lastIssue.count(), 0, kLatestIssue));
  stream.lastIssue = entry.issued;
  if (entry.period.count() > (kLatestIssue - entry.issued.count()) / entry.count) {
    throw badInput("'period_ns' and 'count' reach beyond {} ns", kLatestIssue);
  }
  if (const JsonValue* urgent = json.find("high_priority")) {
    if (stream.isUrgent.value_or(urgent->asBoolean()) != urgent->asBoolean()) {
      throw badInput("'high_priority' differs from that of an earlier launch in stream {}", number(entry.stream))
          .advising("another stream: in CUDA a priority belongs to a stream");
    }
    stream.isUrgent = urgent->asBoolean();
  }
  return entry;
}

void Scenario::addOperations(Trace& trace) {
  std::vector<std::pair<Nanoseconds, size_t>> issues;
  issues.reserve(launches_);
  for (size_t position = 0; position < entries_.size(); ++position) {
    const Entry& entry = entries_[position];
    for (int64_t turn = 0; turn < entry.count; ++turn)
      issues.emplace_back(entry.issued + turn * entry.period, position);
  }
  std::ranges::sort(issues);

  // Each duration was measured alone, so the launches are laid end to end.
  Repetition times;
  trace.operations.reserve(launches_);
  for (const auto& [issued, position] : issues) {
    Entry& entry = entries_[position];
    if (entry.duration > Nanoseconds(0)) {
      times.set(OperationId{trace.operations.size()}, {times.total(), times.total() + entry.duration});
    }
    trace.operations.push_back({entry.launch, entry.stream, 0, issued});
    if (--entry.count == 0) entry.launch = {};
  }
  if (!times.intervals().empty()) trace.runs.push_back({{.origin = RunOrigin::profiler}, {std::move(times)}});
}

Imported Scenario::finish(const JsonValue& root, const std::string& path, const std::optional<Device>& device) && {
  root.requireOnly(kFileKeys);
  root.at("launches").asArray();
  if (entries_.empty()) throw badInput("'launches' is empty");

  Imported imported;
  auto& [trace, notes, deviceFile] = imported;
  const JsonValue* named = root.find("device");
  if (!device && named == nullptr) notes.push_back(diagnostics::scenarioHasNoDevice(kUsualDevice));
  const std::string deviceName = named != nullptr ? named->asString() : kUsualDevice;
  const std::string folder = std::filesystem::path(path).parent_path();
  deviceFile = deviceFileOf(deviceName, folder);
  trace.device = device ? *device : loadDevice(deviceName, folder);
  trace.functions = functions_.byId();
  for (const StreamState& stream : streams_) {
    trace.streams.push_back({Stream::Kind::nonBlocking, stream.isUrgent.value_or(false) ? -1 : 0});
  }

  const Partition whole = Partition::whole(trace.device.topology);
  bool anyIsWidened = false;
  for (size_t position = 0; position < entries_.size(); ++position) {
    Launch& launch = entries_[position].launch;
    const Function& function = trace[launch.function];
    if (launch.allowedSms == whole.sms()) launch.allowedSms = std::vector<SmId>();
    try {
      anyIsWidened |= requirePossible(launch, function, launch.blockTime == Nanoseconds(0), trace.device, whole);
    } catch (const Error& error) {
      throw error.within(launchCalled(position, function.name));
    }
  }
  if (anyIsWidened) notes.push_back(diagnostics::allowedSmsWidened());
  addOperations(trace);
  return imported;
}

}  // namespace gpurr::inline traces
