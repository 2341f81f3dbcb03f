#include "analysis/summary/ranges.h"
#include "cli/export_formats.h"
#include "gpu/kernel_name.h"
#include "support/format.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

// A spreadsheet runs a cell that starts as a formula does, even in quotes, unless an apostrophe stands first.
std::string cellOf(const std::string& text) {
  const std::string safe = printable(text);
  std::string cell = "\"";
  if (const std::string_view start = trimmed(safe).substr(0, 1); start.find_first_of("=+-@") == 0) cell += '\'';
  for (const char character : safe) cell.append(character == '"' ? 2 : 1, character);
  return cell + '"';
}

// By operation; for what is not a launch it means nothing.
std::vector<uint64_t> launchIndices(const Trace& trace) {
  std::vector<uint64_t> indices;
  uint64_t next = 0;
  for (const Operation& operation : trace.operations) indices.push_back(operation.as<Launch>() != nullptr ? next++ : 0);
  return indices;
}

}  // namespace

void writeWorkAsCsv(const Measured& measured, TextOutput& output) {
  const Trace& trace = measured.trace;
  const std::vector<uint64_t> indices = launchIndices(trace);
  const std::vector<const Range*> ranges = innermostRanges(trace);
  std::vector<std::string> names;
  for (const Function& function : trace.functions)
    names.push_back(cellOf(function.name) + "," + cellOf(shortName(function.name)));

  const auto launchCells = [&](OperationId id) -> std::string {
    const auto* launch = trace[id].as<Launch>();
    if (launch == nullptr) return ",,,,,,";
    const LaunchShape shape = shapeOf(*launch, trace[launch->function]);
    return format("{},{},{},{},{},{}", indices[number(id)], names[number(launch->function)], shape.blocks(),
                  shape.block.volume(), shape.registers, shape.sharedBytes);
  };
  output.write(
      "repetition,operation,kind,stream,start_ns,end_ns,duration_ns,range,"
      "launch,kernel,short_name,blocks,threads,registers,shared_bytes\n");
  for (size_t repetition = 0; repetition < measured.run.repetitions.size(); ++repetition) {
    trace.forEachOperation([&](OperationId id, const Operation& operation) {
      const std::optional<Interval> time = measured.run.repetitions[repetition][id];
      if (!time) return;
      const Range* range = ranges[number(id)];
      output.write(format("{},{},{},{},{},{},{},{},{}\n", repetition, number(id), kindOf(operation),
                          number(operation.stream), time->start.count(), time->end.count(), time->duration().count(),
                          range != nullptr ? cellOf(range->name) : "", launchCells(id)));
    });
  }
}

void writeBlocksAsCsv(const Measured& measured, TextOutput& output) {
  const std::vector<uint64_t> indices = launchIndices(measured.trace);
  output.write("launch,short_name,block,sm,start_in_launch_ns\n");
  for (const auto& [id, blocks] : measured.run.placement) {
    const auto* launch = measured.trace[id].as<Launch>();
    if (launch == nullptr) continue;
    const std::string name = cellOf(shortName(measured.trace[launch->function].name));
    for (size_t block = 0; block < blocks.sms.size(); ++block) {
      output.write(format("{},{},{},{},{}\n", indices[number(id)], name, block, number(blocks.sms[block]),
                          blocks.starts[block].count()));
    }
  }
}

}  // namespace gpurr::cli
