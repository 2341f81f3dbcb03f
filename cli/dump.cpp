#include "analysis/summary/ranges.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "gpu/kernel_name.h"
#include "gpu/partition.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

// Each operation is described once, as JSON; the text form is made from that.

Json jsonOf(Dim3 dim) { return {dim.x, dim.y, dim.z}; }
std::string hexOf(uint64_t value) { return format("{:#x}", value); }

void describe(Json& json, const LaunchShape& shape) {
  json["grid"] = jsonOf(shape.grid);
  json["block"] = jsonOf(shape.block);
  if (shape.clusterSize() > 1) json["cluster"] = jsonOf(shape.cluster);
  if (shape.cooperative) json["cooperative"] = true;
  json["registers"] = shape.registers;
  json["shared_bytes"] = shape.sharedBytes;
}

void describe(Json& json, const std::string& side, const Region& region, const Extent& extent) {
  constexpr std::array kSpaces = {"device", "pinned", "pageable"};
  json[side] = hexOf(number(region.address));
  if (region.onHost()) json[side + "_space"] = kSpaces[number(region.space)];
  if (!extent.isLinear()) json[side + "_pitch"] = {region.rowPitch, region.slicePitch};
}

void describe(Json& json, const Extent& extent) {
  json["bytes"] = extent.bytes();
  if (!extent.isLinear()) json["extent"] = {extent.rowBytes, extent.rows, extent.slices};
}

class Dumper {
 public:
  explicit Dumper(const Trace& trace)
      : trace_(trace),
        times_(trace.runs.empty() ? nullptr : trace.runs.back().typical()),
        ranges_(innermostRanges(trace)) {}

  Json entryFor(OperationId id, const Operation& operation) {
    Json json = {{"operation", number(id)}, {"kind", kindOf(operation)}};
    if (operation.usesStream()) json["stream"] = number(operation.stream);
    std::visit([&](const auto& action) { add(json, action); }, operation.action);
    if (operation.isGraphNode) json["graph_node"] = true;
    if (operation.isUntimed) json["untimed"] = true;
    if (const Range* range = ranges_[number(id)]) json["range"] = range->name;
    json["thread"] = operation.thread;
    json["issue_ns"] = operation.issued.count();
    if (const auto interval = times_ != nullptr ? (*times_)[id] : std::nullopt) {
      json["start_ns"] = interval->start.count();
      json["end_ns"] = interval->end.count();
    }
    for (const Bytes& qmd : operation.qmds) json["qmds"].push_back(entryFor(qmd));
    for (const Run& run : trace_.runs) {
      if (const auto replayed = run.qmds.find(id); replayed != run.qmds.end())
        json["qmds"] = Json::array({entryFor(replayed->second)});
    }
    return json;
  }

 private:
  Json entryFor(const Bytes& qmd) const {
    const QmdLayout* layout = QmdLayout::of(qmd);
    Json json = {{"layout", layout != nullptr ? layout->name() : "unknown"}};
    if (layout != nullptr) {
      const QmdFields fields = layout->decode(qmd);
      describe(json, fields.shape);
      json["program"] = hexOf(fields.programAddress);
      const Topology& topology = trace_.device.topology;
      if (fields.mask && topology.measured())
        json["allowed_sms"] = formatSms(Partition::leftBy(*fields.mask, topology).sms());
    }
    json["raw"] = hexadecimal(qmd);
    return json;
  }

  void add(Json& json, const Launch& launch) {
    const Function& function = trace_[launch.function];
    json["index"] = launches_++;
    json["kernel"] = function.name;
    describe(json, shapeOf(launch, function));
    for (const Launch::Attribute& attribute : launch.attributes) {
      json["attributes"][std::to_string(attribute.id)] = hexadecimal(attribute.value);
    }
    json["argument_bytes"] = launch.arguments.size();
    json["arguments"] = hexadecimal(launch.arguments);
  }
  static void add(Json& json, const Copy& copy) {
    describe(json, "to", copy.to, copy.extent);
    describe(json, "from", copy.from, copy.extent);
    describe(json, copy.extent);
  }
  static void add(Json& json, const Fill& fill) {
    describe(json, "to", fill.to, fill.extent);
    describe(json, fill.extent);
    json["value"] = format("0x{:0{}x}", fill.value, 2 * fill.elementBytes);
  }
  static void add(Json& json, const GraphLaunch& launch) { json["graph"] = launch.graph; }
  static void add(Json& json, const RecordEvent& record) { json["event"] = number(record.event); }
  static void add(Json& json, const WaitForEvent& wait) { json["event"] = number(wait.event); }
  static void add(Json& json, const HostWait& wait) {
    if (wait.target == HostWait::For::event) json["event"] = number(wait.event);
  }
  // Allocate, Free and Check.
  void add(Json& json, const auto& action) const {
    const Allocation& allocation = trace_[action.allocation];
    json["allocation"] = number(action.allocation);
    json["address"] = hexOf(number(allocation.range.start));
    json["bytes"] = allocation.range.size;
    constexpr std::array kKinds = {"device", "pinned", "global", "managed", "pooled", "mapped"};
    json["space"] = kKinds[number(allocation.kind)];
    if (allocation.kind == Allocation::Kind::global) json["symbol"] = allocation.symbol;
  }

  const Trace& trace_;
  const Repetition* times_;
  std::vector<const Range*> ranges_;
  uint64_t launches_ = 0;
};

std::string keysAndValues(Json json, std::initializer_list<const char*> leftOut) {
  for (const char* key : leftOut) json.erase(key);
  std::string text;
  for (const auto& [key, value] : json.items()) {
    text += format(" {}={}", key, value.is_string() ? value.get<std::string>() : serialise(value));
  }
  return text;
}

void printText(const Json& entry, bool withBytes) {
  std::string title = entry["kind"];
  if (entry.contains("kernel")) title += format(" {} {}", serialise(entry["index"]), shortName(entry["kernel"]));
  print("{:>6}  {}:{}", serialise(entry["operation"]), title,
        keysAndValues(entry, {"operation", "kind", "index", "kernel", "qmds", withBytes ? "" : "arguments"}));
  for (const Json& qmd : entry.value("qmds", Json::array()))
    print("          qmd:{}", keysAndValues(qmd, {withBytes ? "" : "raw"}));
}

class DumpCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "dump",
        .summary = "List every operation of a trace, with its decoded QMDs and its times in the last run",
        .example = "gpurr dump step.gpurr | less -S",
        .arguments = {{"TRACE", "The trace to read", path_}},
        .flags = {{"--bytes", "Show arguments and QMDs in hexadecimal too, as --json does", bytes_}, jsonFlag(json_)}};
  }

  int run() override {
    const Trace trace = openTrace(path_);
    Dumper dumper(trace);
    if (json_) printLine(R"({"operations": [)");
    trace.forEachOperation([&](OperationId id, const Operation& operation) {
      const Json entry = dumper.entryFor(id, operation);
      if (!json_) return printText(entry, bytes_);
      printLine(serialise(entry) + (&operation != &trace.operations.back() ? "," : ""));
    });
    if (json_) printLine("]}");
    return exit_status::kFine;
  }

 private:
  std::string path_;
  bool bytes_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> dumpCommand() { return std::make_unique<DumpCommand>(); }

}  // namespace gpurr::cli
