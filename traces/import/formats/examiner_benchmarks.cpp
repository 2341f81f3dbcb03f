#include "traces/import/formats/examiner_benchmarks.h"

#include "support/diagnostics.h"
#include "support/text.h"
#include "traces/import/possible_launch.h"
#include "traces/import/profile/events.h"

namespace gpurr::inline traces {
namespace {

constexpr int64_t kLongestSpin = 100'000'000'000;
// Sizes of shared memory and of a kernel's copies count integers.
constexpr int64_t kIntegerBytes = 4;

std::vector<int64_t> sizesIn(const JsonValue& kernel, const JsonValue& benchmark, std::string_view key) {
  const JsonValue& sizes = (kernel.find(key) != nullptr ? kernel : benchmark).at(key);
  return sizes.kind == JsonValue::Kind::array ? sizes.asIntegers(0, INT64_MAX) : std::vector{sizes.asInteger()};
}

// A set bit disables a TPC, and "~" inverts them all.
uint64_t maskIn(const JsonValue& object) {
  if (object.find("sm_mask") == nullptr) return 0;
  std::string_view text = trimmed(object.at("sm_mask").asString());
  const bool isInverted = text.starts_with('~');
  text.remove_prefix(isInverted ? 1 : 0);
  text.remove_prefix(text.starts_with("0x") || text.starts_with("0X") ? 2 : 0);
  const std::optional<uint64_t> mask = parseUnsigned(text, 16);
  if (!mask) throw badInput("'sm_mask' should be a hexadecimal number of at most 64 bits");
  return isInverted ? ~*mask : *mask;
}

// Any mask disables the TPCs that its 64 bits cannot name.
std::vector<SmId> smsAllowedBy(uint64_t mask, const Topology& topology) {
  if (mask == 0) return {};
  std::vector<SmId> sms;
  for (uint32_t index = 0; index < topology.smCount(); ++index) {
    const auto sm = static_cast<SmId>(index);
    const uint32_t bit = topology.measured() ? number(topology.maskBitOf(sm)) : number(topology.tpcOf(sm));
    if (bit < 64 && ((mask >> bit) & 1U) == 0) sms.push_back(sm);
  }
  if (sms.empty()) throw badInput("'sm_mask' leaves no SM to run on");
  return sms.size() == topology.smCount() ? std::vector<SmId>() : sms;
}

Error hasNoStatedTime(std::string_view kind) {
  return badInput("the configuration does not say how long the kernels of {} take", printable(kind))
      .advising("gpurr record on the examiner's runner, which measures them");
}

class StepReader {
 public:
  StepReader(const JsonValue& benchmark, const Device& device, FunctionTable& functions, Notes& notes)
      : benchmark_(benchmark), device_(device), functions_(functions), notes_(notes) {}

  std::vector<ExaminerStep> read() && {
    const std::string_view kind = kindOfBenchmark(benchmark_);
    if (kind == "timer_spin" || kind == "timer_spin_default_stream") {
      const int64_t duration = benchmark_.integerOr("additional_info", 10'000'000, 1, kLongestSpin);
      steps_.push_back({spin(benchmark_, {}, duration), {}, kind != "timer_spin"});
    } else if (kind == "sharedmem_timer_spin") {
      steps_.push_back({spin(benchmark_.at("additional_info"), {})});
    } else if (kind == "multikernel") {
      for (const JsonValue& kernel : benchmark_.at("additional_info").asArray()) addKernelOfMany(kernel);
    } else if (kind == "stream_action") {
      const JsonValue& info = benchmark_.at("additional_info");
      for (const JsonValue& action : info.at("actions").asArray())
        addAction(action, info.booleanOr("use_null_stream", false));
    } else if (kind.starts_with("cpu_")) {
      leaveOut(kind);
    } else {
      throw hasNoStatedTime(kind);
    }
    return std::move(steps_);
  }

 private:
  void leaveOut(std::string_view what) { addNew(notes_, {diagnostics::examinerPartLeftOut(printable(what))}); }

  // What `kernel` does not say is taken from the benchmark.
  Launch spin(const JsonValue& kernel, std::string_view label, std::optional<int64_t> duration = {}) {
    for (const std::string_view other : {benchmark_.stringAt("label"), kindOfBenchmark(benchmark_)}) {
      if (label.empty()) label = other;
    }
    const int64_t sharedBytes = kIntegerBytes * kernel.integerOr("shared_memory_size", 0, 0, INT32_MAX / kIntegerBytes);
    const Function function{.name = std::string(label),
                            .attributes = {{FunctionAttribute::staticSharedBytes, static_cast<int32_t>(sharedBytes)},
                                           {FunctionAttribute::registers, 32}}};
    const uint64_t ownMask = maskIn(kernel);
    Launch launch{.function = functions_.idOf(function),
                  .grid = gridOfSizes(sizesIn(kernel, benchmark_, "block_count")),
                  .block = blockOfSizes(sizesIn(kernel, benchmark_, "thread_count")),
                  .blockTime = Nanoseconds(duration ? *duration : kernel.at("duration").asInteger(1, kLongestSpin)),
                  .allowedSms = smsAllowedBy(ownMask != 0 ? ownMask : maskIn(benchmark_), device_.topology)};
    requirePossibleLaunch(shapeOf(launch, function), Partition::whole(device_.topology), device_.profile);
    return launch;
  }

  // Before a delay, this benchmark waits for its stream.
  void addKernelOfMany(const JsonValue& kernel) {
    const auto addCopy = [&](std::string_view key, Space to, Space from) {
      const int64_t bytes = kIntegerBytes * kernel.integerOr(key, 0, 0, INT32_MAX);
      if (bytes > 0) steps_.push_back({Copy{{to}, {from}, extentOfBytes(bytes)}});
    };
    const Nanoseconds delay = secondsOr(kernel, "delay", {});
    if (delay > Nanoseconds(0)) steps_.push_back({HostWait{HostWait::For::stream}});
    const size_t first = steps_.size();
    addCopy("copy_in_count", Space::device, Space::pinned);
    steps_.push_back({spin(kernel, kernel.stringAt("kernel_label"))});
    addCopy("copy_out_count", Space::pinned, Space::device);
    steps_[first].delay = delay;
  }

  void addAction(const JsonValue& action, bool usesNullStream) {
    const JsonValue none;
    const JsonValue& parameters = action.find("parameters") != nullptr ? action.at("parameters") : none;
    const std::string& type = action.at("type").asString();
    delay_ += secondsOr(action, "delay", {});
    const auto add = [&](Operation::Action work) {
      steps_.push_back(
          {std::move(work), std::exchange(delay_, {}), usesNullStream || !parameters.booleanOr("async", true)});
    };
    if (type == "kernel") {
      const std::string_view kind = parameters.stringAt("type");
      if (!kind.empty() && kind != "timer_spin") throw hasNoStatedTime(kind);
      add(spin(parameters, action.stringAt("label")));
    } else if (type == "memset") {
      add(Fill{.extent = extentOfBytes(parameters.at("size").asInteger())});
    } else if (type == "memcpy") {
      const std::string& direction = parameters.at("direction").asString();
      if (direction != "hostToDevice" && direction != "deviceToHost" && direction != "deviceToDevice")
        throw badInput("'direction' should be hostToDevice, deviceToHost or deviceToDevice");
      add(Copy{.to = {direction == "deviceToHost" ? Space::pinned : Space::device},
               .from = {direction == "hostToDevice" ? Space::pinned : Space::device},
               .extent = extentOfBytes(parameters.at("size").asInteger())});
    } else if (type == "synchronize") {
      add(HostWait{parameters.booleanOr("device", false) ? HostWait::For::device : HostWait::For::stream});
    } else if (type == "malloc" || type == "free") {
      leaveOut("the action " + type);
    } else {
      throw badInput("there is no action '{}'", printable(type.substr(0, 40)));
    }
  }

  const JsonValue& benchmark_;
  const Device& device_;
  FunctionTable& functions_;
  Notes& notes_;
  std::vector<ExaminerStep> steps_;
  Nanoseconds delay_{};  // of the actions since the last step
};

}  // namespace

std::vector<ExaminerStep> stepsOfBenchmark(const JsonValue& benchmark, const Device& device, FunctionTable& functions,
                                           Notes& notes) {
  return StepReader(benchmark, device, functions, notes).read();
}

std::string_view kindOfBenchmark(const JsonValue& benchmark) {
  const std::string_view name = fileNameOf(benchmark.at("filename").asString());
  return name.substr(0, name.rfind(".so"));
}

Nanoseconds secondsOr(const JsonValue& object, std::string_view key, Nanoseconds otherwise) {
  if (object.find(key) == nullptr) return otherwise;
  const Nanoseconds time(object.at(key).asScaled(1'000'000'000));
  if (time < Nanoseconds(0) || time > std::chrono::hours(24)) throw badInput("'{}' should be 0 to 86400 seconds", key);
  return time;
}

}  // namespace gpurr::inline traces
