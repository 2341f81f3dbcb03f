#include "traces/import/formats/examiner.h"

#include <algorithm>
#include <array>

#include "gpu/device_file.h"
#include "gpu/occupancy.h"
#include "support/diagnostics.h"
#include "support/options.h"
#include "support/text.h"
#include "traces/import/formats/examiner_benchmarks.h"

namespace gpurr::inline traces {
namespace {

constexpr std::chrono::hours kLongestRun(24 * 10);

constexpr auto kConfigurationKeys = std::to_array<std::string_view>(
    {"comment", "name", "max_iterations", "max_time", "use_processes", "cuda_device", "base_result_directory",
     "pin_cpus", "do_warmup", "sync_every_iteration", "benchmarks"});
constexpr auto kBenchmarkKeys = std::to_array<std::string_view>(
    {"comment", "filename", "log_name", "mps_thread_percentage", "label", "thread_count", "block_count", "data_size",
     "sm_mask", "additional_info", "max_iterations", "max_time", "release_time", "cpu_core", "stream_priority"});

bool isSet(const JsonValue& object, std::string_view key) {
  return object.find(key) != nullptr && object.at(key).asBoolean();
}

// One benchmark, as its thread goes through its iterations.
struct Task {
  std::vector<ExaminerStep> steps;
  StreamId stream{};
  int64_t iterationsLeft = 0;
  Nanoseconds now{};
  Nanoseconds deadline{};

  bool isDone() const { return iterationsLeft == 0 || now >= deadline; }
};

// A trace has one host, whose waits hold up every stream. So the threads' own waits become times of issue instead.
class Examiner {
 public:
  explicit Examiner(const std::optional<Device>& device) {
    if (!device) notes().push_back(diagnostics::scenarioHasNoDevice(kUsualDevice));
    trace().device = device ? *device : loadDevice(kUsualDevice);
  }

  Imported import(const JsonValue& root) && {
    addTasks(root, Nanoseconds(0));
    if (tasks_.empty()) throw badInput("none of its benchmarks gives the GPU any work");
    trace().functions = functions_.byId();
    while (!tasks_.empty()) {
      for (Task& task : tasks_) addIteration(task);
      if (isSet(root, "sync_every_iteration")) waitForAll();
      std::erase_if(tasks_, std::mem_fn(&Task::isDone));
    }
    std::ranges::stable_sort(trace().operations, {}, &Operation::issued);
    if (isTimedAlone_) notes().push_back(diagnostics::examinerTimedAlone());
    if (hasTimes_) notes().push_back(diagnostics::examinerHasTimes(Phrase(Option::pace, "recorded")));
    return std::move(imported_);
  }

 private:
  Trace& trace() { return imported_.trace; }
  Notes& notes() { return imported_.notes; }

  // Forks of the examiner have keys of their own, so an unknown one is no error.
  void noteUnknownKeys(const JsonValue& object, std::span<const std::string_view> known) {
    constexpr size_t kMostNotes = 20;
    for (const JsonValue& member : object.children) {
      if (std::ranges::count(known, member.key) == 0 && notes().size() < kMostNotes)
        addNew(notes(), {diagnostics::examinerKeyUnknown(printable(member.key.substr(0, 60)))});
    }
  }

  void addTasks(const JsonValue& configuration, Nanoseconds start) {
    noteUnknownKeys(configuration, kConfigurationKeys);
    const std::vector<JsonValue>& benchmarks = configuration.at("benchmarks").asArray();
    if (isSet(configuration, "use_processes") && benchmarks.size() > 1)
      addNew(notes(), {diagnostics::examinerHasProcesses()});
    for (const JsonValue& benchmark : benchmarks) {
      try {
        noteUnknownKeys(benchmark, kBenchmarkKeys);
        const Nanoseconds release = start + secondsOr(benchmark, "release_time", {});
        if (kindOfBenchmark(benchmark) == "task_host") {
          addTasks(benchmark.at("additional_info"), release);
        } else {
          addTask(benchmark, configuration, release);
        }
      } catch (const Error& error) {
        throw error.within(format("benchmark {}", &benchmark - benchmarks.data()));
      }
    }
  }

  void addTask(const JsonValue& benchmark, const JsonValue& configuration, Nanoseconds release) {
    std::vector<ExaminerStep> steps = stepsOfBenchmark(benchmark, trace().device, functions_, notes());
    if (std::ranges::all_of(steps,
                            [](const ExaminerStep& step) { return std::holds_alternative<HostWait>(step.action); }))
      return;
    const int64_t iterations = benchmark.integerOr("max_iterations", configuration.integerOr("max_iterations", 0));
    const Nanoseconds time = secondsOr(benchmark, "max_time", secondsOr(configuration, "max_time", {}));
    const bool isTimed = time > Nanoseconds(0);
    if (iterations == 0 && !isTimed) throw badInput("it never ends, since 'max_iterations' and 'max_time' are both 0");
    isTimedAlone_ |= isTimed;
    hasTimes_ |= release > Nanoseconds(0);
    // The examiner makes a stream non-blocking only when it gives it a priority.
    const int64_t priority = benchmark.integerOr("stream_priority", 1, INT32_MIN, INT32_MAX);
    const bool hasPriority = priority <= 0 && priority >= -5;
    const StreamId stream = addStream(hasPriority ? Stream{Stream::Kind::nonBlocking, static_cast<int32_t>(priority)}
                                                  : Stream{Stream::Kind::blocking});
    tasks_.push_back({std::move(steps), stream, iterations > 0 ? iterations : INT64_MAX, release,
                      isTimed ? release + time : Nanoseconds::max()});
  }

  StreamId addStream(const Stream& stream) {
    if (trace().streams.size() == kMostImportedStreams)
      throw badInput("it has more than {} streams", kMostImportedStreams);
    trace().streams.push_back(stream);
    return static_cast<StreamId>(trace().streams.size() - 1);
  }

  Nanoseconds timeAloneOf(const Launch& launch) {
    const Device& device = trace().device;
    const uint64_t sms = launch.allowedSms.empty() ? device.topology.smCount() : launch.allowedSms.size();
    const uint64_t perSm = occupancyOf(shapeOf(launch, trace()[launch.function]), device.profile).blocksPerSm;
    const uint64_t waves = divideUp(launch.grid.volume(), sms * perSm);
    if (waves > static_cast<uint64_t>(kLongestRun / launch.blockTime)) throw tooLong();
    return launch.blockTime * static_cast<int64_t>(waves);
  }

  static Error tooLong() { return badInput("it would run for more than {} hours", kLongestRun.count()); }

  void issue(Operation::Action action, StreamId stream, Nanoseconds time) {
    if (trace().operations.size() == kMostImportedOperations)
      throw badInput("a scenario is limited to {} launches", kMostImportedOperations);
    trace().operations.push_back({.action = std::move(action), .stream = stream, .issued = time});
  }

  void addIteration(Task& task) {
    Nanoseconds idleAt = task.now;
    for (const ExaminerStep& step : task.steps) {
      task.now += step.delay;
      hasTimes_ |= step.delay > Nanoseconds(0);
      const auto* wait = std::get_if<HostWait>(&step.action);
      if (step.usesNullStream && !nullStream_) nullStream_ = addStream({Stream::Kind::legacy});
      if (wait == nullptr || wait->target == HostWait::For::device)
        issue(step.action, step.usesNullStream ? *nullStream_ : task.stream, task.now);
      const auto* launch = std::get_if<Launch>(&step.action);
      idleAt = std::max(idleAt, task.now) + (launch != nullptr ? timeAloneOf(*launch) : Nanoseconds(0));
      if (idleAt > kLongestRun) throw tooLong();
      if (wait == nullptr) continue;
      task.now = idleAt;
      isTimedAlone_ = true;
    }
    task.now = idleAt;
    --task.iterationsLeft;
  }

  void waitForAll() {
    const Nanoseconds last = std::ranges::max_element(tasks_, {}, &Task::now)->now;
    for (Task& task : tasks_) task.now = last;
    issue(HostWait{HostWait::For::device}, StreamId{}, last);
  }

  Imported imported_;
  FunctionTable functions_;
  std::vector<Task> tasks_;
  std::optional<StreamId> nullStream_;
  bool isTimedAlone_ = false;
  bool hasTimes_ = false;
};

}  // namespace

Imported traceOfExaminer(const JsonValue& root, const std::optional<Device>& device) {
  return Examiner(device).import(root);
}

}  // namespace gpurr::inline traces
