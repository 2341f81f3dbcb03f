#include "traces/import/formats/examiner.h"

#include <algorithm>
#include <array>
#include <functional>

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

Error tooLong() { return badInput("it would run for more than {} hours", kLongestRun.count()); }

using Issue = std::function<void(const Operation::Action& action, StreamId stream, Nanoseconds time)>;

// One benchmark, as its thread goes through its iterations.
struct Task {
  struct Step {
    Operation::Action action;
    StreamId stream{};
    Nanoseconds delay{};
    Nanoseconds timeAlone{};
  };

  std::vector<Step> steps;
  int64_t iterationsLeft = 0;
  Nanoseconds now{};
  Nanoseconds deadline{};

  bool isDone() const { return iterationsLeft == 0 || now >= deadline; }

  // A trace has one host, whose waits hold up every stream. So a wait for the thread's own stream only moves its clock.
  void iterate(const Issue& issue) {
    Nanoseconds idleAt = now;
    for (const Step& step : steps) {
      now += step.delay;
      const auto* wait = std::get_if<HostWait>(&step.action);
      if (wait == nullptr || wait->target == HostWait::For::device) issue(step.action, step.stream, now);
      idleAt = std::max(idleAt, now) + step.timeAlone;
      if (idleAt > kLongestRun) throw tooLong();
      if (wait != nullptr) now = idleAt;
    }
    now = idleAt;
    --iterationsLeft;
  }
};

// With `inStep`, no task begins an iteration before all have ended the last.
void forEachIssue(std::vector<Task> tasks, bool inStep, const Issue& issue) {
  while (!tasks.empty()) {
    for (Task& task : tasks) task.iterate(issue);
    if (inStep) {
      const Nanoseconds last = std::ranges::max_element(tasks, {}, &Task::now)->now;
      for (Task& task : tasks) task.now = last;
      issue(HostWait{HostWait::For::device}, StreamId{}, last);
    }
    std::erase_if(tasks, std::mem_fn(&Task::isDone));
  }
}

class Examiner {
 public:
  explicit Examiner(const std::optional<Device>& device) {
    if (!device) notes().push_back(diagnostics::scenarioHasNoDevice(kUsualDevice));
    trace().device = device ? *device : loadDevice(kUsualDevice);
  }

  Imported import(const JsonValue& root, uint64_t mostOperations) && {
    addTasks(root, Nanoseconds(0));
    if (tasks_.empty()) throw badInput("none of its benchmarks gives the GPU any work");
    trace().functions = functions_.byId();
    for (Task& task : tasks_) {
      for (Task::Step& step : task.steps) {
        if (const auto* launch = std::get_if<Launch>(&step.action)) step.timeAlone = timeAloneOf(*launch);
      }
    }
    const bool inStep = root.booleanOr("sync_every_iteration", false);
    // Counting comes first, so that too many are refused before they take any memory.
    uint64_t count = 0;
    forEachIssue(tasks_, inStep, [&](const Operation::Action&, StreamId, Nanoseconds) {
      if (++count > mostOperations) throw badInput("a scenario is limited to {} launches", mostOperations);
    });
    trace().operations.reserve(count);
    forEachIssue(tasks_, inStep, [&](const Operation::Action& action, StreamId stream, Nanoseconds time) {
      trace().operations.push_back({.action = action, .stream = stream, .issued = time});
    });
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
    if (configuration.booleanOr("use_processes", false) && benchmarks.size() > 1)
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
    Task& task = tasks_.emplace_back(Task{.iterationsLeft = iterations > 0 ? iterations : INT64_MAX,
                                          .now = release,
                                          .deadline = isTimed ? release + time : Nanoseconds::max()});
    for (ExaminerStep& step : steps) task.steps.push_back(stepOf(std::move(step), stream));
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

  Task::Step stepOf(ExaminerStep step, StreamId ownStream) {
    if (step.usesNullStream && !nullStream_) nullStream_ = addStream({Stream::Kind::legacy});
    hasTimes_ |= step.delay > Nanoseconds(0);
    isTimedAlone_ |= std::holds_alternative<HostWait>(step.action);
    return {std::move(step.action), step.usesNullStream ? nullStream_.value_or(ownStream) : ownStream, step.delay};
  }

  Imported imported_;
  FunctionTable functions_;
  std::vector<Task> tasks_;
  std::optional<StreamId> nullStream_;
  bool isTimedAlone_ = false;
  bool hasTimes_ = false;
};

}  // namespace

Imported traceOfExaminer(const JsonValue& root, const ImportOptions& options) {
  return Examiner(options.device).import(root, options.mostScenarioLaunches);
}

}  // namespace gpurr::inline traces
