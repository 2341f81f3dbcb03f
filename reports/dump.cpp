#include "reports/dump.h"

#include "gpu/kernel_name.h"
#include "gpu/partition.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace gpurr::reports {
namespace {

// Each operation is described once. `fields` is a JsonWriter, or this, which writes " key=value".
class TextFields {
 public:
  void field(std::string_view name, const auto& content) {
    text_.append(" ").append(name).append("=");
    append(content);
  }
  const std::string& text() const { return text_; }

 private:
  template <class T>
  void append(const T& content) {
    if constexpr (std::convertible_to<T, std::string_view>) {
      text_ += content;
    } else if constexpr (std::same_as<T, bool>) {
      text_ += content ? "true" : "false";
    } else if constexpr (std::integral<T>) {
      text_ += std::to_string(content);
    } else {
      for (const auto& item : content) text_ += (&item == content.data() ? "[" : ",") + std::to_string(item);
      text_ += ']';
    }
  }

  std::string text_;
};

std::array<uint32_t, 3> arrayOf(Dim3 dim) { return {dim.x, dim.y, dim.z}; }
std::string hexOf(uint64_t value) { return format("{:#x}", value); }

void writeAttributes(JsonWriter& json, const Launch& launch) {
  for (const auto& [id, value] : launch.attributes) json.field(std::to_string(id), hexadecimal(value));
}

void describeAttributes(JsonWriter& json, const Launch& launch) {
  json.object("attributes", [&] { writeAttributes(json, launch); });
}

void describeAttributes(TextFields& fields, const Launch& launch) {
  StringSink text;
  JsonWriter json(text);
  json.object([&] { writeAttributes(json, launch); });
  fields.field("attributes", text.text());
}

template <class Fields>
class Describer {
 public:
  Describer(Fields& fields, const RunListing& listing, bool withBytes)
      : fields_(fields), listing_(listing), trace_(listing.head()), withBytes_(withBytes) {}

  void describeOperation(OperationId id, const Operation& operation) {
    if (operation.usesStream()) fields_.field("stream", number(operation.stream));
    std::visit([&](const auto& action) { describe(action); }, operation.action);
    if (operation.isGraphNode) fields_.field("graph_node", true);
    if (operation.isUntimed) fields_.field("untimed", true);
    if (const auto range = listing_.rangeOf(id)) fields_.field("range", *range);
    fields_.field("thread", operation.thread);
    fields_.field("issue_ns", operation.issued.count());
    if (const auto interval = listing_.timeOf(id)) {
      fields_.field("start_ns", interval->start.count());
      fields_.field("end_ns", interval->end.count());
    }
  }

  void describeQmd(const Bytes& qmd) {
    const QmdLayout* layout = QmdLayout::of(qmd);
    fields_.field("layout", layout != nullptr ? layout->name() : "unknown");
    if (layout != nullptr) {
      const QmdFields decoded = layout->decode(qmd);
      describe(decoded.shape);
      fields_.field("program", hexOf(decoded.programAddress));
      const Topology& topology = trace_.device.topology;
      if (decoded.mask && topology.measured())
        fields_.field("allowed_sms", formatSms(Partition::leftBy(*decoded.mask, topology).sms()));
    }
    if (withBytes_) fields_.field("raw", hexadecimal(qmd));
  }

 private:
  void describe(const LaunchShape& shape) {
    fields_.field("grid", arrayOf(shape.grid));
    fields_.field("block", arrayOf(shape.block));
    if (shape.clusterSize() > 1) fields_.field("cluster", arrayOf(shape.cluster));
    if (shape.cooperative) fields_.field("cooperative", true);
    fields_.field("registers", shape.registers);
    fields_.field("shared_bytes", shape.sharedBytes);
  }
  void describe(const std::string& side, const Region& region, const Extent& extent) {
    constexpr std::array kSpaces = {"device", "pinned", "pageable"};
    fields_.field(side, hexOf(number(region.address)));
    if (region.onHost()) fields_.field(side + "_space", kSpaces.at(number(region.space)));
    if (!extent.isLinear()) fields_.field(side + "_pitch", std::array{region.rowPitch, region.slicePitch});
  }
  void describe(const Extent& extent) {
    fields_.field("bytes", extent.bytes());
    if (!extent.isLinear())
      fields_.field("extent", std::array<uint64_t, 3>{extent.rowBytes, extent.rows, extent.slices});
  }

  // One for each kind of operation.

  void describe(const Launch& launch) {
    describe(shapeOf(launch, trace_[launch.function]));
    if (!launch.attributes.empty()) describeAttributes(fields_, launch);
    fields_.field("argument_bytes", launch.arguments.size());
    if (withBytes_) fields_.field("arguments", hexadecimal(launch.arguments));
  }
  void describe(const Copy& copy) {
    describe("to", copy.to, copy.extent);
    describe("from", copy.from, copy.extent);
    describe(copy.extent);
  }
  void describe(const Fill& fill) {
    describe("to", fill.to, fill.extent);
    describe(fill.extent);
    fields_.field("value", format("0x{:0{}x}", fill.value, 2 * fill.elementBytes));
  }
  void describe(const GraphLaunch& launch) { fields_.field("graph", launch.graph); }
  void describe(const OneOf<RecordEvent, WaitForEvent> auto& action) { fields_.field("event", number(action.event)); }
  void describe(const HostWait& wait) {
    if (wait.target == HostWait::For::event) fields_.field("event", number(wait.event));
  }
  void describe(const OneOf<Allocate, Free, Check> auto& action) {
    constexpr std::array kKinds = {"device", "pinned", "global", "managed", "pooled", "mapped"};
    const Allocation& allocation = trace_[action.allocation];
    fields_.field("allocation", number(action.allocation));
    fields_.field("address", hexOf(number(allocation.range.start)));
    fields_.field("bytes", allocation.range.size);
    fields_.field("space", kKinds.at(number(allocation.kind)));
    if (allocation.kind == Allocation::Kind::global) fields_.field("symbol", allocation.symbol);
  }

  Fields& fields_;
  const RunListing& listing_;
  const Trace& trace_;
  bool withBytes_;
};

// A replay's QMD takes the place of the recorded ones.
std::vector<Bytes> qmdsOf(OperationId id, const Operation& operation, const RunListing& listing) {
  Bytes replayed = listing.replayedQmdOf(id);
  return replayed.empty() ? operation.qmds : std::vector<Bytes>{std::move(replayed)};
}

void writeOperation(JsonWriter& json, OperationId id, const Operation& operation, const RunListing& listing) {
  const RunListing::Entry entry = listing[id];
  json.field("operation", id);
  json.field("kind", entry.kind);
  if (entry.launch) {
    json.field("index", *entry.launch);
    json.field("kernel", listing.head()[entry.function].name);
  }
  Describer describer(json, listing, /*withBytes=*/true);
  describer.describeOperation(id, operation);
  const std::vector<Bytes> qmds = qmdsOf(id, operation, listing);
  if (!qmds.empty()) json.objects("qmds", qmds, [&](const Bytes& qmd) { describer.describeQmd(qmd); });
}

}  // namespace

void writeDump(Sink& out, const RunListing& listing, bool withBytes) {
  std::vector<std::string> names;
  for (const Function& function : listing.head().functions) names.push_back(shortName(function.name));
  listing.scan().forEachOperation([&](OperationId id, const Operation& operation) {
    const RunListing::Entry entry = listing[id];
    TextFields fields;
    Describer(fields, listing, withBytes).describeOperation(id, operation);
    out.print("{:>6}  {}{}:{}", number(id), entry.kind,
              entry.launch ? format(" {} {}", *entry.launch, names[number(entry.function)]) : "", fields.text());
    for (const Bytes& qmd : qmdsOf(id, operation, listing)) {
      TextFields ofQmd;
      Describer(ofQmd, listing, withBytes).describeQmd(qmd);
      out.print("          qmd:{}", ofQmd.text());
    }
  });
}

void writeDumpAsJson(Sink& out, const RunListing& listing) {
  writeJsonObject(out, [&](JsonWriter& json) {
    json.array("operations", [&] {
      listing.scan().forEachOperation([&](OperationId id, const Operation& operation) {
        json.breakLine();
        json.object([&] { writeOperation(json, id, operation, listing); });
      });
      json.breakLine();
    });
  });
}

}  // namespace gpurr::reports
