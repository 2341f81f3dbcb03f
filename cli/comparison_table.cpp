#include "cli/comparison_report.h"
#include "cli/comparison_wording.h"
#include "cli/table.h"
#include "cli/terminal.h"

namespace gpurr::cli {
namespace {

// Several to a line, under the row's name.
void addExplanation(Table& table, const Listing::Line& line) {
  constexpr size_t kWidth = 72;
  std::vector<std::string> texts;
  for (const std::string& part : explanationOf(*line.row)) {
    if (texts.empty() || texts.back().size() + part.size() > kWidth) {
      texts.push_back("  " + part);
    } else {
      texts.back() += ", " + part;
    }
  }
  for (std::string& text : texts) {
    std::vector<std::string> cells(line.cells.size());
    cells.back() = std::move(text);
    table.add(std::move(cells));
  }
}

}  // namespace

void printAsTable(const Comparison& result, size_t mostRows) {
  print("base  {}", describe(result.before));
  print("new   {}", describe(result.after));
  if (const std::string edits = describeEdits(result); !edits.empty()) print("work  {}", edits);
  for (const Listing& listing : listingsOf(result, mostRows)) {
    Table table(listing.headings);
    for (const Listing::Line& line : listing.lines) {
      table.add(line.cells);
      if (line.row != nullptr) addExplanation(table, line);
    }
    printLine();
    table.print();
    if (listing.leftOut > 0) print("and {} more; --all shows all", listing.leftOut);
  }
  printLine();
  print("verdict: {}", describeVerdict(result));
  for (const std::string& ground : groundsOf(result, mostRows / 3)) print("because  {}", ground);
}

}  // namespace gpurr::cli
