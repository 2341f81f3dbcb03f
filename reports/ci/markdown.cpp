#include "reports/comparison.h"
#include "reports/text/comparison_wording.h"
#include "support/text.h"

namespace gpurr::reports {
namespace {

// Code hosts turn mentions, references and addresses into links, except in a code span. A backtick would end the
// span, and a bar would end a table's cell.
std::string asCode(const std::string& text) {
  std::string inner;
  for (const char character : printable(text))
    inner += character == '`' || character == '|' ? format("\\x{:02x}", character) : std::string(1, character);
  return inner.empty() ? "" : "`" + inner + "`";
}

std::string tableRow(const std::vector<std::string>& cells) { return "| " + joined(cells, " | ") + " |"; }

void writeTable(Sink& out, const Listing& listing) {
  std::vector<std::string> headings = listing.headings;
  headings.emplace_back("why");
  std::vector<std::string> alignments(headings.size() - 2, "--:");
  alignments.resize(headings.size(), ":--");
  out.line();
  out.line(tableRow(headings));
  out.line(tableRow(alignments));
  for (const Listing::Line& line : listing.lines) {
    std::vector<std::string> cells = line.cells;
    cells.back() = asCode(std::string(trimmed(cells.back())));
    std::vector<std::string> why = line.row != nullptr ? explanationOf(*line.row) : std::vector<std::string>();
    std::ranges::transform(why, why.begin(), asCode);
    cells.push_back(joined(why));
    out.line(tableRow(cells));
  }
  if (listing.leftOut == 0) return;
  out.line();
  out.print("And {} more.", listing.leftOut);
}

}  // namespace

void writeMarkdown(Sink& out, const Comparison& result, size_t mostRows) {
  out.line("### gpurr: " + describeVerdict(result));
  out.line();
  for (const std::string& cause : describeCauses(result)) out.line("- **Cause:** " + asCode(cause));
  for (const std::string& ground : groundsOf(result, mostRows, out.spelling()))
    out.line("- **Because** " + asCode(ground));
  out.line("- Base: " + asCode(describe(result.before)));
  out.line("- New: " + asCode(describe(result.after)));
  if (const std::string edits = describeEdits(result); !edits.empty()) out.line("- Work: " + edits);
  for (const std::string& note : textsOf(result.notes, out.spelling())) out.line("- Note: " + asCode(note));
  for (const Listing& listing : listingsOf(result, mostRows)) writeTable(out, listing);
}

}  // namespace gpurr::reports
