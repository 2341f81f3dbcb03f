#include "traces/import/formats/xla.h"

#include <algorithm>

#include "support/diagnostics.h"
#include "support/error.h"
#include "traces/import/formats/chrome_event.h"

namespace gpurr::inline traces {
namespace {

constexpr std::string_view kGpuLane = "/device:GPU:";
// XLA stops writing JSON after this many events.
constexpr uint64_t kUsualEventLimit = 1'000'000;

// `details` is such as "regs:16 grid:264,1,1". Older releases put each item on a line of its own.
std::string_view detail(std::string_view details, std::string_view key) {
  for (const std::string_view line : split(details, '\n')) {
    for (const std::string_view item : split(line, ' ')) {
      if (item.starts_with(key) && item.substr(key.size()).starts_with(':')) return item.substr(key.size() + 1);
    }
  }
  return {};
}

int64_t amountIn(std::string_view text, std::string_view what, int64_t most) {
  const std::optional<uint64_t> amount = text.empty() ? 0 : parseUnsigned(text);
  if (!amount || *amount > static_cast<uint64_t>(most))
    throw badInput("its '{}' cannot be {}", what, printable(text.substr(0, 40)));
  return static_cast<int64_t>(*amount);
}

int64_t amount(std::string_view details, std::string_view key, int64_t most = INT32_MAX) {
  return amountIn(detail(details, key), key, most);
}

std::vector<int64_t> sizes(std::string_view details, std::string_view key) {
  if (detail(details, key).empty()) throw badInput("its 'kernel_details' have no '{}'", key);
  std::vector<int64_t> result;
  for (const std::string_view size : split(detail(details, key), ',')) result.push_back(amountIn(size, key, INT64_MAX));
  return result;
}

// XLA writes every argument as a string.
int64_t idAt(const JsonValue& arguments, std::string_view key) {
  const std::optional<uint64_t> id = parseUnsigned(textAt(arguments, key));
  return id ? static_cast<int64_t>(*id & (INT64_MAX / 2)) : kUnknownId;
}

Copy copyIn(std::string_view name, std::string_view details) {
  const auto host = [&](std::string_view side) {
    return detail(details, side) == "pinned" ? Space::pinned : Space::pageable;
  };
  return {.to = {name.ends_with("D2H") ? host("kind_dst") : Space::device},
          .from = {name.ends_with("H2D") ? host("kind_src") : Space::device},
          .extent = extentOfBytes(amount(details, "size", INT64_MAX))};
}

std::optional<int64_t> gpuNamed(std::string_view lane) {
  const size_t at = lane.find(kGpuLane);
  if (at == std::string_view::npos) return std::nullopt;
  lane.remove_prefix(at + kGpuLane.size());
  return parseUnsigned(lane.substr(0, lane.find_first_not_of("0123456789"))).value_or(0) & INT32_MAX;
}

// What stands before the device's name where the profiles of several hosts were put together.
std::string hostNamed(std::string_view lane) {
  return std::string(trimmed(lane.substr(0, std::min(lane.find("/device:"), lane.find("/host:")))));
}

}  // namespace

XlaProfile::Lane& XlaProfile::laneOf(const JsonValue& event) {
  profile_.count();
  Lane& lane = lanes_[laneNumberOf(event, "pid")];
  if (lanes_.size() > kMostLanes) throw badInput("it has more than {} processes and GPUs", kMostLanes);
  return lane;
}

void XlaProfile::add(const JsonValue& event) {
  const JsonValue* arguments = event.find("args");
  const std::string_view name = event.stringAt("name");
  if (event.stringAt("ph") == "M" && name == "process_name" && arguments != nullptr) {
    const std::string_view lane = arguments->stringAt("name");
    if (lane.find("/device:") == std::string_view::npos && lane.find("/host:") == std::string_view::npos) return;
    laneOf(event).name = lane;
    isRecognised_ = true;
  }
  // PyTorch's events have a category, and XLA's have none.
  if (event.stringAt("ph") != "X" || event.find("cat") != nullptr) return;
  ++spans_;
  if (arguments == nullptr) return;
  const int64_t thread = laneNumberOf(event, "tid");
  if (arguments->find("step_num") != nullptr) {
    laneOf(event).events.annotations.push_back({.name = std::string(name), .time = intervalOf(event)});
  }
  const int64_t correlation = idAt(*arguments, "correlation_id");
  std::optional<Operation::Action> action = actionIn(event, *arguments);
  if (!action && correlation == kUnknownId) return;

  // A call on the host has the name of its kernel or copy, so any event may turn out to be either.
  ProcessEvents& events = laneOf(event).events;
  const Interval time = intervalOf(event);
  const bool isCall = name.starts_with("cu") && !action;
  events.addCall(isCall ? name : "", correlation, time, thread);
  if (correlation != kUnknownId && time != kImpossibleTime) events.calls.try_emplace(correlation, time, thread);
  if (!action) return;
  const int64_t graph = idAt(*arguments, "cuda_graph_id");
  events.work.push_back({.action = std::move(*action),
                         .stream = thread,
                         .correlation = correlation,
                         .time = time,
                         .graph = graph,
                         .isGraphNode = graph != kUnknownId});
}

std::optional<Operation::Action> XlaProfile::actionIn(const JsonValue& event, const JsonValue& arguments) {
  if (const JsonValue* details = arguments.find("kernel_details")) {
    isRecognised_ = true;
    return launchIn(event, details->asString());
  }
  if (const JsonValue* details = arguments.find("memcpy_details"))
    return copyIn(event.stringAt("name"), details->asString());
  if (const JsonValue* details = arguments.find("memset_details")) {
    return Fill{.extent = extentOfBytes(amount(details->asString(), "num_bytes", INT64_MAX))};
  }
  return std::nullopt;
}

Launch XlaProfile::launchIn(const JsonValue& event, std::string_view details) {
  const auto staticShared = static_cast<int32_t>(std::max(amount(details, "static_shared"), amount(details, "shm")));
  Function function{.name = event.at("name").asString(),
                    .attributes = {{FunctionAttribute::staticSharedBytes, staticShared},
                                   {FunctionAttribute::registers, static_cast<int32_t>(amount(details, "regs"))}}};
  return {.function = profile_.functions.idOf(std::move(function)),
          .grid = gridOfSizes(sizes(details, "grid")),
          .block = blockOfSizes(sizes(details, "block")),
          .dynamicSharedBytes = static_cast<uint32_t>(amount(details, "dynamic_shared"))};
}

ProfileEvents XlaProfile::finish() && {
  std::map<std::string, ProcessEvents> hosts;
  for (auto& [pid, lane] : lanes_) {
    if (lane.name.find("/device:TPU") != std::string::npos)
      throw badInput("it was taken on a TPU, and gpurr models only NVIDIA's GPUs");
    if (lane.name.find("/stream:all") != std::string::npos) {
      throw badInput("it is a timeline of TensorFlow 1, which has no grids or blocks")
          .advising("the profiler of TensorFlow 2");
    }
    ProcessEvents& from = lane.events;
    ProcessEvents& host = hosts[hostNamed(lane.name)];
    if (const std::optional<int64_t> gpu = gpuNamed(lane.name)) {
      for (ProcessEvents::Work& work : from.work) work.gpu = *gpu;
      std::ranges::move(from.work, std::back_inserter(host.work));
    } else {
      host.calls.merge(from.calls);
      std::ranges::move(from.hostWaits, std::back_inserter(host.hostWaits));
      std::ranges::move(from.annotations, std::back_inserter(host.annotations));
    }
    from = {};
  }
  for (auto& [name, host] : hosts) profile_.processes.emplace_back(std::move(host)).name = name;
  profile_.hidesStreamWaits = true;
  profile_.adviceForKernels = "a profile of JAX or TensorFlow on an NVIDIA GPU, with CUPTI installed";
  profile_.adviceForWaits = "XLA's profiler does not list them";
  if (spans_ >= kUsualEventLimit) {
    profile_.remarksOn = [](const ProcessEvents&, const Device&) { return Notes{diagnostics::xlaProfileMayBeCut()}; };
  }
  return std::move(profile_);
}

}  // namespace gpurr::inline traces
