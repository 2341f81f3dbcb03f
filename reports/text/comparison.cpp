#include "reports/comparison.h"

#include "reports/text/comparison_wording.h"
#include "reports/text/table.h"
#include "support/options.h"

namespace gpurr::reports {
namespace {

// Puts the reasons, several to a line, under the row's name.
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

void writeText(Sink& out, const Comparison& result, size_t mostRows) {
  out.print("base  {}", describe(result.before));
  out.print("new   {}", describe(result.after));
  if (const std::string edits = describeEdits(result); !edits.empty()) out.print("work  {}", edits);
  for (const std::string& cause : describeCauses(result)) out.print("cause {}", cause);
  for (const Listing& listing : listingsOf(result, mostRows)) {
    Table table(listing.headings);
    for (const Listing::Line& line : listing.lines) {
      table.add(line.cells);
      if (line.row != nullptr) addExplanation(table, line);
    }
    out.line();
    table.write(out);
    if (listing.leftOut > 0) out.print("and {} more; {} shows all", listing.leftOut, out.spelling()(Option::all, ""));
  }
  out.line();
  out.print("verdict: {}", describeVerdict(result));
  for (const std::string& ground : groundsOf(result, mostRows / 3, out.spelling())) out.print("because  {}", ground);
}

}  // namespace gpurr::reports
