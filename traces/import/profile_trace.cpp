#include "traces/import/profile_trace.h"

#include "gpu/architectures.h"
#include "gpu/device_file.h"
#include "gpu/kernel_name.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "traces/import/possible_launch.h"
#include "traces/import/profile_order.h"

namespace gpurr::inline traces {
namespace {

std::span<const JsonValue> devicesIn(const JsonValue& root) {
  const JsonValue* list = root.find("deviceProperties");
  if (list == nullptr) list = root.find("computeProperties");  // as early versions of Kineto call it
  return list != nullptr ? list->asArray() : std::span<const JsonValue>();
}

void requireNvidia(const ProfileEvents& events, const JsonValue& root) {
  const auto isAmd = [](const JsonValue& device) {
    const std::string_view name = device.stringAt("name");
    return device.find("gcnArchName") != nullptr || device.integerOr("warpSize", 32) == 64 ||
           name.find("AMD") != std::string_view::npos || name.find("Radeon") != std::string_view::npos;
  };
  if (events.hasHipCalls || root.find("roctracer_version") != nullptr || std::ranges::any_of(devicesIn(root), isAmd)) {
    throw badInput("it was taken on an AMD GPU, and gpurr models only NVIDIA's");
  }
}

int64_t chooseGpu(const ProfileEvents& events, std::optional<int64_t> wanted, Notes& notes) {
  std::map<int64_t, uint64_t> kernelsOn;
  for (const ProfileEvents::Work& work : events.work) {
    if (std::holds_alternative<Launch>(work.action)) ++kernelsOn[work.gpu];
  }
  if (kernelsOn.empty()) {
    throw badInput("it holds no kernels").advising("a profile with ProfilerActivity.CUDA among its activities");
  }
  std::vector<std::string> gpus;
  for (const auto& [gpu, kernels] : kernelsOn) gpus.push_back(format("{} on GPU {}", counted(kernels, "kernel"), gpu));
  if (wanted && !kernelsOn.contains(*wanted)) throw badInput("it has none on GPU {}, but {}", *wanted, joined(gpus));
  if (wanted) return *wanted;
  const int64_t busiest = std::ranges::max_element(kernelsOn, {}, [](const auto& row) { return row.second; })->first;
  if (kernelsOn.size() > 1) {
    notes.push_back(diagnostics::profileHasSeveralGpus(joined(gpus), busiest, Option::gpu));
  }
  return busiest;
}

Device deviceOf(int64_t gpu, const JsonValue& root) {
  const Phrase advice = phrase("{} with one of {}, or a file", Option::device, joined(builtInDeviceNames()));
  const std::span<const JsonValue> devices = devicesIn(root);
  const auto found = std::ranges::find_if(
      devices, [&](const JsonValue& device) { return device.integerOr("id", &device - devices.data()) == gpu; });
  if (found == devices.end()) {
    throw badInput(phrase("it has no deviceProperties for GPU {}, so {} must say what that was", gpu, Option::device))
        .advising(advice);
  }
  try {
    const auto field = [&](const char* key, const char* earlyKey) -> const JsonValue& {
      return found->at(found->find(key) == nullptr && found->find(earlyKey) != nullptr ? earlyKey : key);
    };
    const int64_t sm =
        field("computeMajor", "major").asInteger(0, 99) * 10 + field("computeMinor", "minor").asInteger(0, 9);
    std::optional<Profile> profile = publishedLimitsOf(sm);
    if (!profile) throw badInput("the limits of sm_{} are not known", sm);
    profile->name = found->at("name").asString();
    profile->memoryBytes = found->integerOr("totalGlobalMem", 0);
    profile->attributes[Attribute::smCount] =
        static_cast<int32_t>(field("numSms", "multiProcessorCount").asInteger(1, kMaxSms));
    return builtInDeviceLike(*profile).value_or(Device{*profile, Topology::assumed(*profile)});
  } catch (const Error& error) {
    throw error.within("deviceProperties").advising(advice);
  }
}

void requirePossibleLaunches(const ProfileEvents& events, const Trace& trace) {
  const Partition whole = Partition::whole(trace.device.topology);
  for (const ProfileEvents::Work& work : events.work) {
    const auto* launch = std::get_if<Launch>(&work.action);
    try {
      if (launch == nullptr) continue;
      if (launch->grid.x == 0) throw badInput("its event has no 'grid' and 'block'");
      requirePossibleLaunch(shapeOf(*launch, trace[launch->function]), whole, trace.device.profile);
    } catch (const Error& error) {
      throw error.within("kernel " + shortName(trace[launch->function].name));
    }
  }
}

// Functions of other GPUs are left out, or they would be listed as kernels that were never launched.
std::vector<Function> functionsUsedBy(ProfileEvents& events) {
  const std::vector<Function> all = events.functions.byId();
  std::vector<std::optional<FunctionId>> renumbered(all.size());
  std::vector<Function> used;
  for (ProfileEvents::Work& work : events.work) {
    auto* launch = std::get_if<Launch>(&work.action);
    if (launch == nullptr) continue;
    std::optional<FunctionId>& id = renumbered[number(launch->function)];
    if (!id) {
      id = static_cast<FunctionId>(used.size());
      used.push_back(all[number(launch->function)]);
    }
    launch->function = *id;
  }
  return used;
}

}  // namespace

Imported traceOfProfile(ProfileEvents events, const JsonValue& root, const ImportOptions& options) {
  requireNvidia(events, root);
  Imported imported;
  const int64_t gpu = chooseGpu(events, options.gpu, imported.notes);
  std::erase_if(events.work, [&](const auto& work) { return work.gpu != gpu; });
  std::erase_if(events.streamWaits, [&](const auto& wait) { return wait.gpu != gpu; });

  Trace& trace = imported.trace;
  trace.device = options.device ? *options.device : deviceOf(gpu, root);
  trace.functions = functionsUsedBy(events);
  requirePossibleLaunches(events, trace);
  addInIssueOrder(std::move(events), imported);
  trace.runs.front().info.driverVersion = static_cast<uint32_t>(root.integerOr("cuda_driver_version", 0, 0, INT32_MAX));
  return imported;
}

}  // namespace gpurr::inline traces
