#include "gpu/kernel_name.h"
#include "reports/export.h"
#include "support/text.h"

namespace gpurr::reports {
namespace {

// A spreadsheet evaluates a cell that starts like a formula, even in quotes, unless an apostrophe comes first.
std::string cellOf(const std::string& text) {
  const std::string safe = printable(text);
  std::string cell = "\"";
  if (const std::string_view start = trimmed(safe).substr(0, 1); start.find_first_of("=+-@") == 0) cell += '\'';
  for (const char character : safe) cell.append(character == '"' ? 2 : 1, character);
  return cell + '"';
}

}  // namespace

void writeWorkAsCsv(Sink& out, const RunListing& listing) {
  std::vector<std::string> names;
  for (const Function& function : listing.head().functions)
    names.push_back(cellOf(function.name) + "," + cellOf(shortName(function.name)));
  const auto launchCells = [&](const RunListing::Entry& entry) -> std::string {
    if (!entry.launch) return ",,,,,,";
    const LaunchShape& shape = entry.shape;
    return format("{},{},{},{},{},{}", *entry.launch, names[number(entry.function)], shape.blocks(),
                  shape.block.volume(), shape.registers, shape.sharedBytes);
  };
  out.write(
      "repetition,operation,kind,stream,start_ns,end_ns,duration_ns,range,"
      "launch,kernel,short_name,blocks,threads,registers,shared_bytes\n");
  for (size_t repetition = 0; repetition < listing.repetitionCount(); ++repetition) {
    for (uint64_t id = 0; id < listing.scan().operationCount(); ++id) {
      const std::optional<Interval> time = listing.timeOf(OperationId{id}, repetition);
      if (!time) continue;
      const RunListing::Entry entry = listing[OperationId{id}];
      const std::optional<std::string> range = listing.rangeOf(OperationId{id});
      out.write(format("{},{},{},{},{},{},{},{},{}\n", repetition, id, entry.kind, number(entry.stream),
                       time->start.count(), time->end.count(), time->duration().count(), range ? cellOf(*range) : "",
                       launchCells(entry)));
    }
  }
}

void writeBlocksAsCsv(Sink& out, const RunListing& listing) {
  out.write("launch,short_name,block,sm,start_in_launch_ns\n");
  for (uint64_t id = 0; id < listing.scan().operationCount(); ++id) {
    const BlockPlacement blocks = listing.placementOf(OperationId{id});
    if (blocks.sms.empty()) continue;
    const RunListing::Entry entry = listing[OperationId{id}];
    const std::string name = cellOf(shortName(listing.head()[entry.function].name));
    for (size_t block = 0; block < blocks.sms.size(); ++block) {
      out.write(format("{},{},{},{},{}\n", entry.launch.value(), name, block, number(blocks.sms[block]),
                       blocks.starts[block].count()));
    }
  }
}

}  // namespace gpurr::reports
