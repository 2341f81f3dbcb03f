#include "cli/comparison_report.h"
#include "cli/comparison_wording.h"
#include "support/format.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

// Only in a code span do code hosts leave mentions, references and addresses alone. A backtick would end the span,
// and a bar would end a table's cell.
std::string asCode(const std::string& text) {
  std::string inner;
  for (const char character : printable(text))
    inner += character == '`' || character == '|' ? format("\\x{:02x}", character) : std::string(1, character);
  return inner.empty() ? "" : "`" + inner + "`";
}

std::string tableRow(const std::vector<std::string>& cells) { return "| " + joined(cells, " | ") + " |"; }

void addTable(std::vector<std::string>& lines, const Listing& listing) {
  std::vector<std::string> headings = listing.headings;
  headings.emplace_back("why");
  std::vector<std::string> alignments(headings.size() - 2, "--:");
  alignments.resize(headings.size(), ":--");
  lines.insert(lines.end(), {"", tableRow(headings), tableRow(alignments)});
  for (const Listing::Line& line : listing.lines) {
    std::vector<std::string> cells = line.cells;
    cells.back() = asCode(std::string(trimmed(cells.back())));
    std::vector<std::string> why = line.row != nullptr ? explanationOf(*line.row) : std::vector<std::string>();
    std::ranges::transform(why, why.begin(), asCode);
    cells.push_back(joined(why));
    lines.push_back(tableRow(cells));
  }
  if (listing.leftOut > 0) lines.insert(lines.end(), {"", format("And {} more.", listing.leftOut)});
}

}  // namespace

std::vector<std::string> markdownOf(const Comparison& result, size_t mostRows) {
  std::vector<std::string> lines = {"### gpurr: " + describeVerdict(result), ""};
  for (const std::string& ground : groundsOf(result, mostRows)) lines.push_back("- **Because** " + asCode(ground));
  lines.push_back("- Base: " + asCode(describe(result.before)));
  lines.push_back("- New: " + asCode(describe(result.after)));
  if (const std::string edits = describeEdits(result); !edits.empty()) lines.push_back("- Work: " + edits);
  for (const std::string& note : result.notes) lines.push_back("- Note: " + asCode(note));
  for (const Listing& listing : listingsOf(result, mostRows)) addTable(lines, listing);
  return lines;
}

}  // namespace gpurr::cli
