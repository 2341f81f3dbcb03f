#include "cli/report_page.h"

#include <kj/encoding.h>

#include <set>

#include "analysis/compare/launch_kinds.h"
#include "cli/comparison_wording.h"
#include "cli/json.h"
#include "gpu/kernel_name.h"
#include "support/error.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

// A script makes a typed array of this far faster than it parses as many numbers.
template <class T>
std::string packed(const std::vector<T>& values) {
  const ByteView bytes = std::as_bytes(std::span(values));
  return kj::encodeBase64({reinterpret_cast<const kj::byte*>(bytes.data()), bytes.size()}).cStr();
}

Json printableAll(const std::vector<std::string>& lines) {
  Json json = Json::array();
  for (const std::string& line : lines) json.push_back(printable(line));
  return json;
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
    int32_t launches = 0;
    trace.forEachOperation([&](OperationId id, const Operation& operation) {
      const auto* launch = operation.as<Launch>();
      const int32_t index = launch != nullptr ? launches++ : -1;
      const std::optional<Interval> time = times[id];
      if (!time || operation.isUntimed) return;
      start_.push_back(static_cast<double>(time->start.count()));
      end_.push_back(static_cast<double>(time->end.count()));
      launch_.push_back(index);
      stream_.push_back(number(operation.stream));
      kernel_.push_back(
          rowOfName.at(launch != nullptr ? trace[launch->function].name : format("({})", kindOf(operation))));
      addShape(kinds_[id]);
      addBlocks(id, time->duration());
    });
  }

  Json json() const {
    const Topology& topology = measured_.device().topology;
    Json gpcs = Json::array();
    for (const Topology::Gpc& gpc : topology.gpcs()) {
      const bool isLone = topology.isLoneTpc(gpc);
      const std::string name = !topology.measured() ? "SMs" : isLone ? "lone" : format("GPC {}", gpcs.size());
      if (gpcs.empty() || gpcs.back()["name"] != name) gpcs.push_back({{"name", name}, {"sms", Json::array()}});
      for (const SmId sm : gpc) gpcs.back()["sms"].push_back(sm);
    }
    return {{"total", measured_.run.typical()->total().count()},
            {"gpcs", gpcs},
            {"allowed", allowed_},
            {"shapes", shapes_},
            {"start", packed(start_)},
            {"end", packed(end_)},
            {"launch", packed(launch_)},
            {"stream", packed(stream_)},
            {"kernel", packed(kernel_)},
            {"shape", packed(shape_)},
            {"firstBlock", packed(firstBlock_)},
            {"blockSm", packed(blockSm_)},
            {"blockStart", packed(blockStart_)}};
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

Json jsonOfRun(const Report& report, bool isBase) {
  const Measured& measured = isBase ? report.runs.front() : report.runs.back();
  const Comparison::Side& side = isBase ? report.comparison.before : report.comparison.after;
  std::map<std::string, uint32_t> rowOfName;
  uint32_t index = 0;
  for (const Comparison::Row& row : report.comparison.kernels)
    rowOfName[isBase && !row.formerName.empty() ? row.formerName : row.name] = index++;
  Json json = Timeline(measured, rowOfName).json();
  json["title"] = printable(describe(side));
  json["p99"] = side.tail.p99.count();
  json["largest"] = side.tail.largest.count();
  json["repetitions"] = side.repetitions;
  return json;
}

Json jsonOf(const Comparison::Row& row) {
  const Footprint& footprint = (row.after.count > 0 ? row.after : row.before).footprint;
  const auto amount = [&](Resource resource) {
    return footprint.contains(resource) ? Json(footprint.at(resource)) : Json();
  };
  std::vector<std::string> why = explanationOf(row);
  why.insert(why.begin(), row.breaches.begin(), row.breaches.end());
  return {{"name", shortName(row.name, 72)},
          {"fullName", demangledName(row.name)},
          {"launches", std::max(row.before.count, row.after.count)},
          {"base", row.before.time.count()},
          {"time", row.after.time.count()},
          {"p99", row.after.tail.p99.count()},
          {"registers", amount(Resource::registers)},
          {"occupancy", amount(Resource::occupancy)},
          {"verdict", row.isJudged ? nameOf(row.verdict) : "same"},
          {"why", printable(joined(why))}};
}

Json jsonOf(const Curve& curve) {
  Json points = Json::array();
  for (const Measured& one : curve.runs) {
    points.push_back({{"sms", one.smCount()},
                      {"time", one.run.typical()->total().count()},
                      {"partition", printable(one.run.info.partition)},
                      {"isKnee", points.size() == curve.knee}});
  }
  return {{"name", printable(curve.runs.back().trace.name)}, {"points", points}};
}

}  // namespace

std::string pageOf(const Report& report) {
  const Headline& headline = report.headline;
  Json data = {{"tone", headline.tone},
               {"word", printable(headline.word)},
               {"detail", printable(headline.detail)},
               {"grounds", printableAll(headline.grounds)},
               {"notes", printableAll(report.comparison.notes)},
               {"runs", Json::array()},
               {"kernels", Json::array()},
               {"curves", Json::array()}};
  if (report.runs.size() > 1) data["runs"].push_back(jsonOfRun(report, /*isBase=*/true));
  data["runs"].push_back(jsonOfRun(report, /*isBase=*/false));
  for (const Comparison::Row& row : report.comparison.kernels) data["kernels"].push_back(jsonOf(row));
  for (const Curve& curve : report.curves) data["curves"].push_back(jsonOf(curve));

  constexpr std::string_view kPlace = "{\"data\": \"goes here\"}";
  const size_t at = kPageTemplate.find(kPlace);
  if (at == std::string_view::npos) throw bug("the page has no place for its data");
  std::string page(kPageTemplate.substr(0, at));
  // Only a '<' can end the element that holds the data.
  for (const char& character : serialise(data)) page += character == '<' ? "\\u003c" : std::string_view(&character, 1);
  return page.append(kPageTemplate.substr(at + kPlace.size()));
}

}  // namespace gpurr::cli
