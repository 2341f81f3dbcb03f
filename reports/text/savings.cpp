#include "reports/savings.h"

#include <algorithm>

#include "support/text.h"
#include "support/units.h"

namespace gpurr::reports {

void writeLines(Sink& out, std::span<const Saving> savings) {
  constexpr std::array kWhen = {"", "at the start", "for the results", "for a later snapshot", "within the window"};
  constexpr ptrdiff_t kMostWithin = 10;
  const auto within = std::ranges::count(savings, Saving::When::within, &Saving::when);
  Nanoseconds longestWithin{};
  for (const auto& [when, length, bytes] : savings) {
    if (when == Saving::When::background) {
      out.print("copied    {} in {} while the program ran ({:.1f} GB/s)", formatSize(bytes), formatDuration(length),
                static_cast<double>(bytes) / static_cast<double>(std::max<int64_t>(length.count(), 1)));
    } else if (when == Saving::When::within && within > kMostWithin) {
      longestWithin = std::max(longestWithin, length);
    } else {
      out.print("stall     {} {}, copying {}", formatDuration(length), kWhen.at(number(when)), formatSize(bytes));
    }
  }
  if (within > kMostWithin)
    out.print("stalls    {} within the window, of up to {}", within, formatDuration(longestWithin));
}

void writeText(Sink& out, const std::vector<WrittenTrace>& traces) {
  for (const WrittenTrace& trace : traces) {
    out.print("trace     {}, {}, {}, {}", trace.path, formatSize(trace.bytes),
              counted(trace.launches, "launch", "launches"), trace.missing.empty() ? "complete" : "INCOMPLETE");
    for (const std::string& gap : trace.missing) out.print("missing   {}", gap);
    writeLines(out, trace.savings);
  }
}

}  // namespace gpurr::reports
