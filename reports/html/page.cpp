#include "reports/page.h"

#include <kj/encoding.h>

#include <set>

#include "analysis/compare/launch_kinds.h"
#include "gpu/kernel_name.h"
#include "reports/html/headline.h"
#include "reports/html/template.h"
#include "reports/text/comparison_wording.h"
#include "support/json_writer.h"
#include "support/options.h"
#include "support/text.h"
#include "traces/model/launch_numbers.h"

namespace gpurr::reports {

// Made by cmake/EmbedPage.cmake.
extern const std::string_view kPageTemplate;

namespace {

// A script makes a typed array of this far faster than it parses as many numbers.
template <class T>
std::string packed(const std::vector<T>& values) {
  const ByteView bytes = std::as_bytes(std::span(values));
  return kj::encodeBase64({reinterpret_cast<const kj::byte*>(bytes.data()), bytes.size()}).cStr();
}

std::vector<std::string> printableAll(std::vector<std::string> lines) {
  std::ranges::transform(lines, lines.begin(), printable);
  return lines;
}

// The timeline's bands. Lone TPCs that follow each other share one.
void writeGpcs(JsonWriter& json, const Topology& topology) {
  std::vector<std::pair<std::string, std::vector<SmId>>> bands;
  for (const Topology::Gpc& gpc : topology.gpcs()) {
    std::string name = topology.isLoneTpc(gpc) ? "lone" : format("GPC {}", bands.size());
    if (!topology.measured()) name = "SMs";
    if (bands.empty() || bands.back().first != name) bands.push_back({name, {}});
    std::ranges::copy(gpc, std::back_inserter(bands.back().second));
  }
  json.objects("gpcs", bands, [&](const auto& band) {
    json.field("name", band.first);
    json.field("sms", band.second);
  });
}

std::string describeShape(const LaunchKind& kind) {
  const LaunchShape& shape = kind.shape;
  return format("{} of {} threads, {} registers, {} B shared{}", counted(shape.blocks(), "block"), shape.block.volume(),
                shape.registers, shape.sharedBytes,
                shape.clusterSize() > 1 ? format(", clusters of {}", shape.clusterSize()) : "");
}

// The timed work of a run's median repetition, a column for each property.
class Timeline {
 public:
  Timeline(const Measured& measured, const std::map<std::string, uint32_t>& rowOfName)
      : measured_(measured), kinds_(measured) {
    const Trace& trace = measured.trace;
    const Repetition& times = *measured.run.typical();
    LaunchCounter launches;
    trace.forEachOperation([&](OperationId id, const Operation& operation) {
      const auto* launch = operation.as<Launch>();
      const std::optional<uint64_t> index = launches.next(operation);
      const std::optional<Interval> time = times[id];
      if (!time || operation.isUntimed) return;
      start_.push_back(static_cast<double>(time->start.count()));
      end_.push_back(static_cast<double>(time->end.count()));
      launch_.push_back(index ? static_cast<int32_t>(*index) : -1);
      stream_.push_back(number(operation.stream));
      kernel_.push_back(
          rowOfName.at(launch != nullptr ? trace[launch->function].name : format("({})", kindOf(operation))));
      addShape(kinds_[id]);
      addBlocks(id, time->duration());
    });
  }

  void write(JsonWriter& json) const {
    json.field("total", measured_.run.typical()->total());
    writeGpcs(json, measured_.device().topology);
    json.field("allowed", allowed_);
    json.field("shapes", shapes_);
    json.field("start", packed(start_));
    json.field("end", packed(end_));
    json.field("launch", packed(launch_));
    json.field("stream", packed(stream_));
    json.field("kernel", packed(kernel_));
    json.field("shape", packed(shape_));
    json.field("firstBlock", packed(firstBlock_));
    json.field("blockSm", packed(blockSm_));
    json.field("blockStart", packed(blockStart_));
  }

 private:
  void addShape(const LaunchKind* kind) {
    const auto [entry, isNew] = shapeOfKind_.try_emplace(kind, shapes_.size());
    shape_.push_back(entry->second);
    if (isNew) shapes_.push_back(kind != nullptr ? describeShape(*kind) : "");
    if (isNew && kind != nullptr) allowed_.insert(kind->sms.begin(), kind->sms.end());
  }

  // On hardware, placement comes from a pass of its own, in which a launch may have lasted longer.
  void addBlocks(OperationId id, Nanoseconds duration) {
    if (const auto placed = measured_.run.placement.find(id); placed != measured_.run.placement.end()) {
      blockSm_.insert(blockSm_.end(), placed->second.sms.begin(), placed->second.sms.end());
      for (const Nanoseconds start : placed->second.starts)
        blockStart_.push_back(static_cast<float>(std::clamp(start, Nanoseconds(0), duration).count()));
    }
    firstBlock_.push_back(static_cast<uint32_t>(blockSm_.size()));
  }

  const Measured& measured_;
  LaunchKinds kinds_;
  std::map<const LaunchKind*, uint32_t> shapeOfKind_;
  std::vector<std::string> shapes_;
  std::set<SmId> allowed_;  // to any launch
  std::vector<double> start_, end_;
  std::vector<int32_t> launch_;
  std::vector<uint32_t> stream_, kernel_, shape_;
  std::vector<uint32_t> firstBlock_ = {0};  // with one more for the end
  std::vector<SmId> blockSm_;
  std::vector<float> blockStart_;
};

void writeRun(JsonWriter& json, const api::Overview& report, bool isBase) {
  const Measured& measured = isBase ? report.runs.front() : report.runs.back();
  const Comparison::Side& side = isBase ? report.comparison.before : report.comparison.after;
  std::map<std::string, uint32_t> rowOfName;
  uint32_t index = 0;
  for (const Comparison::Row& row : report.comparison.kernels)
    rowOfName[isBase && !row.formerName.empty() ? row.formerName : row.name] = index++;
  Timeline(measured, rowOfName).write(json);
  json.field("title", printable(describe(side)));
  json.field("p99", side.tail.p99);
  json.field("largest", side.tail.largest);
  json.field("repetitions", side.repetitions);
}

void writeKernel(JsonWriter& json, const Comparison::Row& row) {
  const Footprint& footprint = (row.after.count > 0 ? row.after : row.before).footprint;
  const auto amount = [&](Resource resource) {
    return footprint.contains(resource) ? std::optional(footprint.at(resource)) : std::nullopt;
  };
  std::vector<std::string> why = explanationOf(row);
  why.insert(why.begin(), row.breaches.begin(), row.breaches.end());
  json.field("name", shortName(row.name, 72));
  json.field("fullName", demangledName(row.name));
  json.field("launches", std::max(row.before.count, row.after.count));
  json.field("base", row.before.time);
  json.field("time", row.after.time);
  json.field("p99", row.after.tail.p99);
  json.field("registers", amount(Resource::registers));
  json.field("occupancy", amount(Resource::occupancy));
  json.field("verdict", row.isJudged ? nameOf(row.verdict) : "same");
  json.field("why", printable(joined(why)));
}

void writeCurve(JsonWriter& json, const Curve& curve) {
  json.field("name", printable(curve.runs.back().trace.name));
  json.objects("points", curve.runs, [&](const Measured& one) {
    json.field("sms", one.smCount());
    json.field("time", one.run.typical()->total());
    json.field("partition", printable(one.run.info.partition));
    json.field("isKnee", curve.knee && &one == &curve.runs[*curve.knee]);
  });
}

void writeData(JsonWriter& json, const api::Overview& overview, Spelling spelling) {
  const Headline headline = headlineOf(overview, spelling);
  json.field("tone", headline.tone);
  json.field("word", printable(headline.word));
  json.field("detail", printable(headline.detail));
  json.field("grounds", printableAll(headline.grounds));
  json.field("notes", printableAll(textsOf(overview.comparison.notes, spelling)));
  json.field("placementOption", Phrase(Option::placement));
  json.array("runs", [&] {
    if (overview.runs.size() > 1) json.object([&] { writeRun(json, overview, /*isBase=*/true); });
    json.object([&] { writeRun(json, overview, /*isBase=*/false); });
  });
  json.objects("kernels", overview.comparison.kernels, [&](const Comparison::Row& row) { writeKernel(json, row); });
  json.objects("curves", overview.curves, [&](const Curve& curve) { writeCurve(json, curve); });
}

}  // namespace

void writePage(Sink& out, const api::Overview& overview) {
  writeFilledIn(out, kPageTemplate, [&](JsonWriter& json) { writeData(json, overview, out.spelling()); });
}

}  // namespace gpurr::reports
