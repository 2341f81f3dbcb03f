#include "analysis/summary/ranges.h"
#include "cli/export_formats.h"
#include "cli/json.h"
#include "gpu/kernel_name.h"
#include "support/format.h"

namespace gpurr::cli {
namespace {

// The format knows processes and threads. These are the processes.
enum class Section : uint8_t { ranges = 1, streams, sms };

std::string microseconds(Nanoseconds time) { return format("{:.3f}", static_cast<double>(time.count()) / 1000); }

class PerfettoWriter {
 public:
  PerfettoWriter(const Measured& measured, bool withBlocks, TextOutput& output)
      : measured_(measured),
        trace_(measured.trace),
        times_(*measured.run.typical()),
        withBlocks_(withBlocks),
        output_(output) {
    for (const Function& function : trace_.functions) names_.push_back(serialise(shortName(function.name, 120)));
    const Topology& topology = measured.device().topology;
    for (size_t gpc = 0; gpc < topology.gpcs().size(); ++gpc) {
      for (const SmId sm : topology.gpcs()[gpc])
        nameOfSm_[sm] = format("{}SM {:03}", topology.measured() ? format("GPC {:02} ", gpc) : "", number(sm));
    }
  }

  void write() {
    output_.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
    writeRanges();
    std::vector<std::tuple<Interval, OperationId, uint64_t>> work;
    uint64_t launches = 0;
    trace_.forEachOperation([&](OperationId id, const Operation& operation) {
      if (const auto time = times_[id]) work.emplace_back(*time, id, launches);
      if (operation.as<Launch>() != nullptr) ++launches;
    });
    std::ranges::stable_sort(work, {}, [](const auto& one) { return std::get<Interval>(one).start; });
    for (const auto& [time, id, launchIndex] : work) writeWork(id, time, launchIndex);
    output_.write("\n]}\n");
  }

 private:
  struct Lane {
    size_t thread = 0;
    Nanoseconds busyUntil{};
  };

  void writeEvent(const std::string& fields) {
    output_.write(format("{}\n{{{}}}", std::exchange(hasEvents_, true) ? "," : "", fields));
  }

  // Perfetto drops slices that overlap on a track, so a busy track gets another beside it.
  size_t threadFor(Section section, const std::string& track, Interval time) {
    constexpr auto kSections = std::to_array({"", "NVTX ranges", "Streams", "SMs"});
    if (!lanes_.contains(section)) {
      writeEvent(format(R"("ph":"M","name":"process_name","pid":{},"args":{{"name":"{}"}})", number(section),
                        kSections[number(section)]));
    }
    std::vector<Lane>& lanes = lanes_[section][track];
    auto lane = std::ranges::find_if(lanes, [&](const Lane& one) { return one.busyUntil <= time.start; });
    if (lane == lanes.end()) {
      lane = lanes.insert(lanes.end(), {++lastThread_});
      writeEvent(format(R"("ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{}{}"}})", number(section),
                        lane->thread, track, lanes.size() > 1 ? format(" ({})", lanes.size()) : ""));
    }
    lane->busyUntil = time.end;
    return lane->thread;
  }

  // `name` and `arguments` are JSON. Returns the thread.
  size_t writeSlice(Section section, const std::string& track, Interval time, const std::string& name,
                    const std::string& arguments) {
    const size_t thread = threadFor(section, track, time);
    writeEvent(format(R"("ph":"X","name":{},"pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}})", name, number(section),
                      thread, microseconds(time.start), microseconds(time.duration()), arguments));
    return thread;
  }

  // A range is shown for as long as its work ran on the GPU.
  void writeRanges() {
    std::vector<std::pair<Interval, const Range*>> spans;
    for (const Range& range : trace_.ranges) {
      if (const auto span = spanOf(workIn(range, trace_), times_)) spans.emplace_back(*span, &range);
    }
    std::ranges::stable_sort(spans, {}, [](const auto& one) { return std::pair(one.first.start, -one.first.end); });
    for (const auto& [span, range] : spans) writeSlice(Section::ranges, "range", span, serialise(range->name), "");
  }

  void writeWork(OperationId id, Interval time, uint64_t launchIndex) {
    const Operation& operation = trace_[id];
    const std::string stream = format("stream {}", number(operation.stream));
    const auto* launch = operation.as<Launch>();
    if (launch == nullptr) {
      writeSlice(Section::streams, stream, time, format(R"("{}")", kindOf(operation)), "");
      return;
    }
    const std::string& name = names_[number(launch->function)];
    const LaunchShape shape = shapeOf(*launch, trace_[launch->function]);
    writeSlice(Section::streams, stream, time, name,
               format(R"("launch":{},"grid":[{},{},{}],"block":[{},{},{}],"registers":{},"shared_bytes":{})",
                      launchIndex, shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x, shape.block.y,
                      shape.block.z, shape.registers, shape.sharedBytes));
    if (const auto placed = measured_.run.placement.find(id); placed != measured_.run.placement.end())
      writePlacement(placed->second, time, name, launchIndex);
  }

  // Blocks have no ends, so an SM's slice lasts from its first block until the launch ends.
  void writePlacement(const BlockPlacement& blocks, Interval time, const std::string& name, uint64_t launchIndex) {
    std::map<SmId, std::vector<Nanoseconds>> startsOn;
    for (size_t block = 0; block < blocks.sms.size(); ++block)
      startsOn[blocks.sms[block]].push_back(time.start +
                                            std::clamp(blocks.starts[block], Nanoseconds(0), time.duration()));
    for (const auto& [sm, starts] : startsOn) {
      const size_t thread = writeSlice(Section::sms, nameOfSm_[sm], {std::ranges::min(starts), time.end}, name,
                                       format(R"("launch":{},"blocks":{})", launchIndex, starts.size()));
      for (const Nanoseconds start : withBlocks_ ? std::span(starts) : std::span<const Nanoseconds>()) {
        writeEvent(format(R"("ph":"i","s":"t","name":"block","pid":{},"tid":{},"ts":{})", number(Section::sms), thread,
                          microseconds(start)));
      }
    }
  }

  const Measured& measured_;
  const Trace& trace_;
  const Repetition& times_;
  bool withBlocks_;
  TextOutput& output_;
  std::vector<std::string> names_;  // by function, as JSON
  std::map<SmId, std::string> nameOfSm_;
  std::map<Section, std::map<std::string, std::vector<Lane>>> lanes_;
  size_t lastThread_ = number(Section::sms);  // a thread with a process's id would pass for its main one
  bool hasEvents_ = false;
};

}  // namespace

void writePerfetto(const Measured& measured, bool withBlocks, TextOutput& output) {
  PerfettoWriter(measured, withBlocks, output).write();
}

}  // namespace gpurr::cli
