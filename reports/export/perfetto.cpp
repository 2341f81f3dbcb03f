#include <map>

#include "gpu/kernel_name.h"
#include "reports/export.h"
#include "support/json_writer.h"

namespace gpurr::reports {
namespace {

// The format knows processes and threads. These are the processes.
enum class Section : uint8_t { ranges = 1, streams, sms };

double microseconds(Nanoseconds time) { return static_cast<double>(time.count()) / 1000; }

// Sorts slices by their start, and then by a rank, in fixed memory. A slice that comes too late to be sorted in is
// still written, and at worst gets a track of its own.
template <class Item>
class StartOrder {
 public:
  using Write = std::function<void(Interval, const Item&)>;

  explicit StartOrder(Write write) : write_(std::move(write)) {}

  void add(Interval time, Item item, int64_t rank = 0) {
    constexpr size_t kMostWaiting = 16384;
    waiting_.emplace_hint(waiting_.end(), std::pair(time.start, rank), std::pair(time, std::move(item)));
    if (waiting_.size() > kMostWaiting) writeFirst();
  }
  void finish() {
    while (!waiting_.empty()) writeFirst();
  }

 private:
  void writeFirst() {
    const auto first = waiting_.extract(waiting_.begin());
    write_(first.mapped().first, first.mapped().second);
  }

  Write write_;
  std::multimap<std::pair<Nanoseconds, int64_t>, std::pair<Interval, Item>> waiting_;
};

class PerfettoWriter {
 public:
  PerfettoWriter(JsonWriter& json, const RunListing& listing, bool withBlocks)
      : json_(json), listing_(listing), withBlocks_(withBlocks) {
    for (const Function& function : listing.head().functions) names_.push_back(shortName(function.name, 120));
    const Topology& topology = listing.device().topology;
    for (size_t gpc = 0; gpc < topology.gpcs().size(); ++gpc) {
      for (const SmId sm : topology.gpcs()[gpc])
        nameOfSm_[sm] = format("{}SM {:03}", topology.measured() ? format("GPC {:02} ", gpc) : "", number(sm));
    }
  }

  void writeEvents() {
    // A range is shown for as long as its work ran on the GPU. An outer one gets the upper track.
    StartOrder<std::string> ranges(
        [&](Interval time, const std::string& name) { writeSlice(Section::ranges, "range", time, name, [] {}); });
    listing_.forEachRange([&](const std::string& name, Interval time) { ranges.add(time, name, -time.end.count()); });
    ranges.finish();

    StartOrder<OperationId> work([&](Interval time, OperationId id) { writeWork(id, time); });
    for (uint64_t id = 0; id < listing_.scan().operationCount(); ++id) {
      if (const auto time = listing_.timeOf(OperationId{id})) work.add(*time, OperationId{id});
    }
    work.finish();
  }

 private:
  struct Lane {
    size_t thread = 0;
    Nanoseconds busyUntil{};
  };

  void writeEvent(std::string_view phase, std::string_view name, Section section, const auto& moreFields) {
    json_.breakLine();
    json_.object([&] {
      json_.field("ph", phase);
      json_.field("name", name);
      json_.field("pid", section);
      moreFields();
    });
  }

  void writeName(Section section, std::optional<size_t> thread, std::string_view name) {
    writeEvent("M", thread ? "thread_name" : "process_name", section, [&] {
      if (thread) json_.field("tid", *thread);
      json_.object("args", [&] { json_.field("name", name); });
    });
  }

  // Perfetto drops slices that overlap on a track, so a busy track gets another beside it.
  size_t threadFor(Section section, const std::string& track, Interval time) {
    constexpr auto kSections = std::to_array({"", "NVTX ranges", "Streams", "SMs"});
    if (!lanes_.contains(section)) writeName(section, std::nullopt, kSections.at(number(section)));
    std::vector<Lane>& lanes = lanes_[section][track];
    auto lane = std::ranges::find_if(lanes, [&](const Lane& one) { return one.busyUntil <= time.start; });
    if (lane == lanes.end()) {
      lane = lanes.insert(lanes.end(), {++lastThread_});
      writeName(section, lane->thread, lanes.size() > 1 ? format("{} ({})", track, lanes.size()) : track);
    }
    lane->busyUntil = time.end;
    return lane->thread;
  }

  // Returns the thread.
  size_t writeSlice(Section section, const std::string& track, Interval time, std::string_view name,
                    const auto& arguments) {
    const size_t thread = threadFor(section, track, time);
    writeEvent("X", name, section, [&] {
      json_.field("tid", thread);
      json_.field("ts", microseconds(time.start));
      json_.field("dur", microseconds(time.duration()));
      json_.object("args", arguments);
    });
    return thread;
  }

  void writeWork(OperationId id, Interval time) {
    const RunListing::Entry entry = listing_[id];
    const std::string_view name = entry.launch ? names_[number(entry.function)] : entry.kind;
    writeSlice(Section::streams, format("stream {}", number(entry.stream)), time, name, [&] {
      if (!entry.launch) return;
      const LaunchShape& shape = entry.shape;
      json_.field("launch", *entry.launch);
      json_.field("grid", std::array{shape.grid.x, shape.grid.y, shape.grid.z});
      json_.field("block", std::array{shape.block.x, shape.block.y, shape.block.z});
      json_.field("registers", shape.registers);
      json_.field("shared_bytes", shape.sharedBytes);
    });
    if (entry.launch) writePlacement(listing_.placementOf(id), time, name, *entry.launch);
  }

  // Blocks have no ends, so an SM's slice lasts from its first block until the launch ends.
  void writePlacement(const BlockPlacement& blocks, Interval time, std::string_view name, uint64_t launch) {
    std::map<SmId, std::vector<Nanoseconds>> startsOn;
    for (size_t block = 0; block < blocks.sms.size(); ++block)
      startsOn[blocks.sms[block]].push_back(time.start +
                                            std::clamp(blocks.starts[block], Nanoseconds(0), time.duration()));
    for (const auto& onSm : startsOn) {
      const std::vector<Nanoseconds>& starts = onSm.second;
      const size_t thread =
          writeSlice(Section::sms, nameOfSm_[onSm.first], {std::ranges::min(starts), time.end}, name, [&] {
            json_.field("launch", launch);
            json_.field("blocks", starts.size());
          });
      if (!withBlocks_) continue;
      for (const Nanoseconds start : starts) writeBlock(thread, start);
    }
  }

  void writeBlock(size_t thread, Nanoseconds start) {
    writeEvent("i", "block", Section::sms, [&] {
      json_.field("s", "t");
      json_.field("tid", thread);
      json_.field("ts", microseconds(start));
    });
  }

  JsonWriter& json_;
  const RunListing& listing_;
  bool withBlocks_;
  std::vector<std::string> names_;  // by function
  std::map<SmId, std::string> nameOfSm_;
  std::map<Section, std::map<std::string, std::vector<Lane>>> lanes_;
  size_t lastThread_ = number(Section::sms);  // a thread with the id of a process would be shown as its main thread
};

}  // namespace

void writePerfetto(Sink& out, const RunListing& listing, bool withBlocks) {
  writeJsonObject(out, [&](JsonWriter& json) {
    json.field("displayTimeUnit", "ns");
    json.array("traceEvents", [&] {
      PerfettoWriter(json, listing, withBlocks).writeEvents();
      json.breakLine();
    });
  });
}

}  // namespace gpurr::reports
