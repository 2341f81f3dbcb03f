#include "traces/import/formats/pytorch.h"

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/options.h"
#include "traces/import/formats/chrome_event.h"
#include "traces/import/profile/trace.h"

namespace gpurr::inline traces {
namespace {

enum class Category : uint8_t { other, kernel, copy, fill, call, wait, annotation, hostOperator };

// Older releases of PyTorch have the capitalised names.
Category categoryOf(const JsonValue& event) {
  constexpr auto kCategories = std::to_array<std::pair<std::string_view, Category>>({
      {"kernel", Category::kernel},
      {"Kernel", Category::kernel},
      {"gpu_memcpy", Category::copy},
      {"Memcpy", Category::copy},
      {"gpu_memset", Category::fill},
      {"Memset", Category::fill},
      {"cuda_runtime", Category::call},
      {"Runtime", Category::call},
      {"cuda_driver", Category::call},
      {"cuda_sync", Category::wait},
      {"user_annotation", Category::annotation},
      {"cpu_op", Category::hostOperator},
      {"Operator", Category::hostOperator},
  });
  const std::string_view name = event.stringAt("cat");
  const auto* found = std::ranges::find_if(kCategories, [&](const auto& row) { return row.first == name; });
  return found == kCategories.end() || !isSpan(event) ? Category::other : found->second;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
bool isStep(std::string_view name) { return name.starts_with("ProfilerStep#"); }

int64_t argumentOr(const JsonValue& event, std::string_view name, int64_t otherwise) {
  const JsonValue* arguments = event.find("args");
  return arguments == nullptr ? otherwise : arguments->integerOr(name, otherwise, INT64_MIN);
}

// The GPU and the stream are also the event's process and thread.
int64_t gpuOf(const JsonValue& event) { return argumentOr(event, "device", laneNumberOf(event, "pid")); }
int64_t streamOf(const JsonValue& event) { return argumentOr(event, "stream", laneNumberOf(event, "tid")); }

// From a name such as "Memcpy HtoD (Pinned -> Device)".
Copy copyIn(const JsonValue& event) {
  const std::string_view name = event.stringAt("name");
  const Space host = contains(name, "Pinned") ? Space::pinned : Space::pageable;
  return {.to = {contains(name, "toH") ? host : Space::device},
          .from = {contains(name, "Hto") ? host : Space::device},
          .extent = extentOfBytes(argumentOr(event, "bytes", 0))};
}

// "rank1" from "[rank1] 4242".
std::string rankIn(std::string_view pid) {
  constexpr std::string_view kPunctuation = " []():_-";
  pid = pid.substr(0, pid.find_last_not_of("0123456789") + 1);
  pid = pid.substr(0, pid.find_last_not_of(kPunctuation) + 1);
  return std::string(pid.substr(std::min(pid.size(), pid.find_first_not_of(kPunctuation))));
}

std::span<const JsonValue> devicesIn(const JsonValue& root) {
  const JsonValue* list = root.find("deviceProperties");
  if (list == nullptr) list = root.find("computeProperties");  // as early versions of Kineto call it
  return list != nullptr ? list->asArray() : std::span<const JsonValue>();
}

bool isAmd(const JsonValue& device) {
  const std::string_view name = device.stringAt("name");
  return device.find("gcnArchName") != nullptr || device.integerOr("warpSize", 32) == 64 || contains(name, "AMD") ||
         contains(name, "Radeon");
}

Device deviceOf(int64_t gpu, const JsonValue& root) {
  const std::span<const JsonValue> devices = devicesIn(root);
  const auto found = std::ranges::find_if(
      devices, [&](const JsonValue& device) { return device.integerOr("id", &device - devices.data()) == gpu; });
  if (found == devices.end()) {
    throw badInput(phrase("it has no deviceProperties for GPU {}, so {} must say what that was", gpu, Option::device))
        .advising(adviceForDevice());
  }
  try {
    const auto field = [&](const char* key, const char* earlyKey) -> const JsonValue& {
      return found->at(found->find(key) == nullptr && found->find(earlyKey) != nullptr ? earlyKey : key);
    };
    const int64_t sm =
        field("computeMajor", "major").asInteger(0, 99) * 10 + field("computeMinor", "minor").asInteger(0, 9);
    return profiledDevice(found->at("name").asString(), sm, field("numSms", "multiProcessorCount").asInteger(),
                          found->integerOr("totalGlobalMem", 0));
  } catch (const Error& error) {
    throw error.within("deviceProperties").advising(adviceForDevice());
  }
}

template <class T>
void append(std::vector<T>& to, const std::vector<T>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

}  // namespace

void PyTorchProfile::add(const JsonValue& event) {
  const std::string_view name = event.stringAt("name");
  switch (categoryOf(event)) {
    case Category::kernel: return addWork(event, launchIn(event));
    case Category::fill: return addWork(event, Fill{.extent = extentOfBytes(argumentOr(event, "bytes", 0))});
    case Category::copy:
      if (!contains(name, "HtoH")) addWork(event, copyIn(event));
      return;
    case Category::call:
      hasHipCalls_ |= name.starts_with("hip");
      return laneOf(event).events.addCall(name, argumentOr(event, "correlation", kUnknownId), intervalOf(event),
                                          laneNumberOf(event, "tid"));
    case Category::wait: return addWait(event);
    case Category::annotation: return addAnnotation(event);
    case Category::hostOperator:
      if (isStep(name)) addAnnotation(event);
      if (name.starts_with("autograd::engine")) laneOf(event).runsBackwardPass = true;
      return;
    case Category::other: return;
  }
}

PyTorchProfile::Lane& PyTorchProfile::laneOf(const JsonValue& event) {
  profile_.count();
  const std::string_view pid = textAt(event, "pid");
  if (const auto found = lanes_.find(pid); found != lanes_.end()) return found->second;
  if (lanes_.size() == kMostLanes) throw badInput("it has more than {} processes and GPUs", kMostLanes);
  Lane& lane = lanes_[std::string(pid)];
  lane.rank = rankIn(pid);
  lane.events.name = lane.rank.empty() ? pid : lane.rank;
  return lane;
}

// A kernel without a grid is kept for now. It is refused later, once it is known whether the GPU is NVIDIA's.
Launch PyTorchProfile::launchIn(const JsonValue& event) {
  const JsonValue* arguments = event.find("args");
  Function function{.name = event.at("name").asString()};
  if (arguments == nullptr || arguments->find("grid") == nullptr || arguments->find("block") == nullptr) {
    return {.function = profile_.functions.idOf(std::move(function)), .grid = {0}};
  }
  function.attributes[FunctionAttribute::registers] =
      static_cast<int32_t>(arguments->integerOr("registers per thread", 0, 0, INT32_MAX));
  return {.function = profile_.functions.idOf(std::move(function)),
          .grid = gridOfSizes(arguments->at("grid").asIntegers(0, INT64_MAX)),
          .block = blockOfSizes(arguments->at("block").asIntegers(0, INT64_MAX)),
          .dynamicSharedBytes = static_cast<uint32_t>(arguments->integerOr("shared memory", 0, 0, INT32_MAX))};
}

void PyTorchProfile::addWork(const JsonValue& event, Operation::Action action) {
  ProcessEvents& events = laneOf(event).events;
  hasWork_ = true;
  const int64_t graph = argumentOr(event, "graph id", 0) & INT32_MAX;
  events.work.push_back({.action = std::move(action),
                         .gpu = gpuOf(event),
                         .stream = streamOf(event),
                         .correlation = argumentOr(event, "correlation", kUnknownId),
                         .time = intervalOf(event),
                         .graph = graph != 0 ? graph : kUnknownId,
                         .isGraphNode = graph != 0});
  events.streams[events.work.back().stream].priority =
      static_cast<int32_t>(std::clamp<int64_t>(argumentOr(event, "priority", 0), -100, 100));
}

// Profiles have these only if they were taken with enable_cuda_sync_events.
void PyTorchProfile::addWait(const JsonValue& event) {
  const std::string_view name = event.stringAt("name");
  const Interval time = intervalOf(event);
  if (time == kImpossibleTime) return;
  ProcessEvents::Wait wait{.time = time.end, .correlation = argumentOr(event, "correlation", kUnknownId)};
  if (const int64_t recordedIn = argumentOr(event, "wait_on_stream", kUnknownId); recordedIn != kUnknownId) {
    wait.event = {recordedIn, argumentOr(event, "wait_on_cuda_event_record_corr_id", kUnknownId)};
  }
  if (name == "Stream Sync" || name == "Stream Wait Event") {
    wait.gpu = gpuOf(event);
    wait.stream = streamOf(event);
  }
  ProcessEvents& events = laneOf(event).events;
  if (name != "Stream Wait Event") return events.hostWaits.push_back(wait);
  wait.time = time.start;
  events.streamWaits.push_back(wait);
}

void PyTorchProfile::addAnnotation(const JsonValue& event) {
  const std::string_view name = event.stringAt("name");
  laneOf(event).events.annotations.push_back(
      {.name = std::string(name),
       .thread = isStep(name) ? std::nullopt : std::optional(laneNumberOf(event, "tid")),
       .time = intervalOf(event)});
}

// Ranks that were merged use the same correlation ids, so the host is the one whose calls come just before the work.
const PyTorchProfile::Lane* PyTorchProfile::hostOf(const Lane& gpu) const {
  constexpr size_t kSample = 1000;
  const std::span<const ProcessEvents::Work> work(gpu.events.work);
  const Lane* best = nullptr;
  std::tuple<bool, bool, uint64_t, double> bestScore;
  for (const auto& [pid, lane] : lanes_) {
    if (lane.events.calls.empty() && lane.events.annotations.empty() && lane.events.hostWaits.empty()) continue;
    uint64_t matches = 0;
    double delay = 0;
    for (const ProcessEvents::Work& one : work.first(std::min(work.size(), kSample))) {
      const ProcessEvents::Call* call = lane.events.callOf(one.correlation);
      if (call == nullptr) continue;
      ++matches;
      delay += std::abs(static_cast<double>((one.time.start - call->time.start).count()));
    }
    const std::tuple score(lane.rank == gpu.rank, !lane.events.calls.empty(), matches, -delay);
    if (best != nullptr && score <= bestScore) continue;
    best = &lane;
    bestScore = score;
  }
  return best;
}

ProfileEvents PyTorchProfile::finish(const JsonValue& root) && {
  if (hasHipCalls_ || root.find("roctracer_version") != nullptr || std::ranges::any_of(devicesIn(root), isAmd)) {
    throw badInput("it was taken on an AMD GPU, and gpurr models only NVIDIA's");
  }
  for (auto& [pid, lane] : lanes_) {
    if (lane.events.work.empty()) continue;
    const Lane* host = hostOf(lane);
    ProcessEvents& events = profile_.processes.emplace_back(std::move(lane.events));
    lane.events = {};
    if (host == nullptr) continue;
    if (host != &lane) {
      events.calls.insert(host->events.calls.begin(), host->events.calls.end());
      append(events.streamWaits, host->events.streamWaits);
      append(events.hostWaits, host->events.hostWaits);
      append(events.annotations, host->events.annotations);
      profile_.count(host->events.calls.size() + host->events.annotations.size() + host->events.hostWaits.size());
    }
    // The backward pass runs on threads of its own, while the thread that is inside the annotation waits.
    if (!host->runsBackwardPass) continue;
    for (ProcessEvents::Annotation& annotation : events.annotations) annotation.thread.reset();
  }
  profile_.driverVersion = static_cast<uint32_t>(root.integerOr("cuda_driver_version", 0, 0, INT32_MAX));
  profile_.adviceForKernels = "a profile with ProfilerActivity.CUDA among its activities";
  profile_.adviceForWaits = "a profile with enable_cuda_sync_events names them";
  profile_.describeGpu = [&root](const ProcessEvents&, int64_t gpu) { return deviceOf(gpu, root); };
  return std::move(profile_);
}

}  // namespace gpurr::inline traces
