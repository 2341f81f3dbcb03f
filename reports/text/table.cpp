#include "reports/text/table.h"

#include <algorithm>

#include "gpu/kernel_name.h"

namespace gpurr::reports {

std::string Table::nameOfKernel(const std::string& symbol) { return numbered(shorten(symbol)); }

std::string Table::shorten(const std::string& symbol) { return shortName(symbol, 72); }

std::string Table::numbered(const std::string& name) {
  const int times = ++timesNamed_[name];
  return times == 1 ? name : format("{} #{}", name, times);
}

void Table::write(Sink& out, size_t mostRows, const Phrase& howToSeeAll) const {
  const auto shown = std::span(rows_).first(std::min(rows_.size() - 1, mostRows) + 1);
  std::vector<size_t> widths(rows_.front().size() - 1);
  for (const auto& row : shown) {
    for (size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const auto& row : shown) {
    std::string line;
    for (size_t column = 0; column < widths.size(); ++column) line += format("{:>{}}  ", row[column], widths[column]);
    out.line(line + row.back());
  }
  if (shown.size() < rows_.size())
    out.print("and {} more; {} shows all", rows_.size() - shown.size(), howToSeeAll.text(out.spelling()));
}

}  // namespace gpurr::reports
