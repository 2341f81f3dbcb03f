#include "traces/import/profile/trace.h"

#include "gpu/architectures.h"
#include "gpu/device_file.h"
#include "gpu/kernel_name.h"
#include "gpu/partition_spec.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "traces/import/possible_launch.h"
#include "traces/import/profile/choice.h"
#include "traces/import/profile/order.h"
#include "traces/import/profile/times.h"

namespace gpurr::inline traces {
namespace {

using Work = ProcessEvents::Work;

// Functions of other GPUs are left out, or they would be listed as kernels that were never launched.
std::vector<Function> functionsUsedBy(ProcessEvents& events, const std::vector<Function>& all) {
  std::vector<std::optional<FunctionId>> renumbered(all.size());
  std::vector<Function> used;
  for (Work& work : events.work) {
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

void takeWhatCallsSay(ProcessEvents& events) {
  for (Work& work : events.work) {
    const ProcessEvents::Call* call = events.callOf(work.correlation);
    if (call == nullptr || std::holds_alternative<GraphLaunch>(work.action)) continue;
    work.isGraphNode |= call->kind == ProcessEvents::Call::Kind::graphLaunch;
    if (auto* launch = std::get_if<Launch>(&work.action))
      launch->cooperative |= call->kind == ProcessEvents::Call::Kind::cooperativeLaunch;
  }
}

// Graphs count from 0. Where the profile has no id for them, launches with the same kernels are of the same graph.
void numberGraphs(ProcessEvents& events) {
  using Identity = std::pair<int64_t, std::vector<std::pair<FunctionId, uint64_t>>>;
  std::unordered_map<int64_t, Identity> ofLaunch;
  for (const Work& work : events.work) {
    const auto* launch = std::get_if<Launch>(&work.action);
    if (!work.isGraphNode || work.graph != kUnknownId || launch == nullptr) continue;
    ofLaunch[work.correlation].second.emplace_back(launch->function, launch->grid.volume());
  }
  for (auto& [correlation, identity] : ofLaunch) std::ranges::sort(identity.second);

  std::map<Identity, int64_t> numbers;
  std::map<std::pair<int64_t, int64_t>, int64_t> known;
  for (Work& work : events.work) {
    auto* whole = std::get_if<GraphLaunch>(&work.action);
    if (!work.isGraphNode && whole == nullptr) continue;
    // A graph's copies and fills may lack the id that its kernels have.
    const auto [entry, isNew] = known.try_emplace({work.correlation, work.correlation == kUnknownId ? work.graph : 0});
    if (isNew) {
      Identity identity = work.graph != kUnknownId ? Identity(work.graph + 1, {}) : ofLaunch[work.correlation];
      entry->second = numbers.try_emplace(std::move(identity), numbers.size()).first->second;
    }
    work.graph = entry->second;
    if (whole != nullptr) whole->graph = static_cast<uint32_t>(work.graph);
  }
}

// A profile has only the size of each green context. They get SMs apart, for as long as there are enough.
void placeGreenContexts(ProcessEvents& events, const Topology& topology) {
  std::map<int64_t, std::vector<SmId>> smsOfContext;
  std::vector<SmId> taken;
  for (Work& work : events.work) {
    auto* launch = std::get_if<Launch>(&work.action);
    const ProcessEvents::StreamFacts& stream = events.streams[work.stream];
    if (launch == nullptr || stream.smCount == 0 || stream.smCount >= topology.smCount()) continue;
    const auto [entry, isNew] = smsOfContext.try_emplace(stream.greenContext);
    if (isNew) {
      if (taken.size() + stream.smCount > topology.smCount()) taken.clear();
      std::vector<SmId> withThis = PartitionSpec(std::to_string(taken.size() + stream.smCount)).resolve(topology).sms();
      std::ranges::set_difference(withThis, taken, std::back_inserter(entry->second));
      taken = std::move(withThis);
    }
    launch->allowedSms = entry->second;
  }
}

// A cooperative grid that ran was resident, whatever the description of the GPU says, so it loses only that mark.
void requirePossibleLaunches(ProcessEvents& events, Imported& imported) {
  const Trace& trace = imported.trace;
  const Partition whole = Partition::whole(trace.device.topology);
  uint64_t unmarked = 0;
  for (Work& work : events.work) {
    auto* launch = std::get_if<Launch>(&work.action);
    if (launch == nullptr) continue;
    const Function& function = trace[launch->function];
    try {
      if (launch->grid.x == 0) throw badInput("its event has no 'grid' and 'block'");
      if (launch->cooperative && findObstacle(shapeOf(*launch, function), whole, trace.device.profile)) {
        launch->cooperative = false;
        ++unmarked;
      }
      requirePossibleLaunch(shapeOf(*launch, function), whole, trace.device.profile);
    } catch (const Error& error) {
      throw error.within("kernel " + shortName(function.name))
          .advising(launch->grid.x == 0 ? Phrase() : adviceForDevice());
    }
  }
  if (unmarked > 0) imported.notes.push_back(diagnostics::cooperativeMarkDropped(unmarked, trace.device.profile.name));
}

Device deviceOf(const ChosenPart& part, const ProfileEvents& profile, Notes& notes) {
  if (profile.describeGpu) {
    if (std::optional<Device> described = profile.describeGpu(part.events, part.gpu)) return std::move(*described);
  }
  notes.push_back(diagnostics::profileHasNoDevice(kUsualDevice, Option::device));
  return loadDevice(kUsualDevice);
}

}  // namespace

Phrase adviceForDevice() {
  return phrase("gpurr import with {} and one of {}, or a file", Option::device, joined(builtInDeviceNames()));
}

Device profiledDevice(std::string name, int64_t sm, int64_t smCount, uint64_t memoryBytes) {
  std::optional<Profile> profile = publishedLimitsOf(sm);
  if (!profile) throw badInput("the limits of sm_{} are not known", sm).advising(adviceForDevice());
  if (smCount < 1 || smCount > kMaxSms) throw badInput("no GPU has {} SMs", smCount).advising(adviceForDevice());
  profile->name = std::move(name);
  profile->memoryBytes = memoryBytes;
  profile->attributes[Attribute::smCount] = static_cast<int32_t>(smCount);
  return builtInDeviceLike(*profile).value_or(Device{*profile, Topology::assumed(*profile)});
}

Imported traceOfProfile(ProfileEvents profile, const ImportOptions& options) {
  Imported imported;
  auto& [trace, notes, deviceFile] = imported;
  ChosenPart part = choosePart(profile, options, notes);
  ProcessEvents& events = part.events;
  const size_t notesOnChoice = notes.size();
  trace.device = options.device ? *options.device : deviceOf(part, profile, notes);
  takeWhatCallsSay(events);
  mendTimes(events, imported);
  if (profile.remarksOn) addNew(notes, profile.remarksOn(events, trace.device));
  const auto wholeGraphs = static_cast<uint64_t>(std::ranges::count_if(
      events.work, [](const Work& work) { return std::holds_alternative<GraphLaunch>(work.action); }));
  if (wholeGraphs > 0) trace.gaps.losses.push_back({"the kernels of a graph that was traced as a whole", wholeGraphs});

  trace.functions = functionsUsedBy(events, profile.functions.byId());
  numberGraphs(events);
  placeGreenContexts(events, trace.device.topology);
  requirePossibleLaunches(events, imported);
  addInIssueOrder(events, profile, imported);
  RunInfo& run = trace.runs.front().info;
  run.driverVersion = profile.driverVersion;
  // An assumed GPU must still show when the trace is read later.
  if (notes.size() > notesOnChoice && notes[notesOnChoice].code() == DiagnosticCode::profileHasNoDevice)
    run.notes.push_back(notes[notesOnChoice]);
  return imported;
}

}  // namespace gpurr::inline traces
