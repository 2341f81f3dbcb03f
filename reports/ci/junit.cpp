#include "gpu/kernel_name.h"
#include "reports/comparison.h"
#include "reports/text/comparison_wording.h"
#include "support/text.h"

namespace gpurr::reports {
namespace {

// XML has no way to write most control characters, so they are spelt out first.
std::string escaped(const std::string& text) {
  std::string safe;
  for (const char character : printable(text)) {
    const bool isMarkup = std::string_view("&<>\"'").find(character) != std::string_view::npos;
    safe += isMarkup ? format("&#{};", static_cast<int>(character)) : std::string(1, character);
  }
  return safe;
}

struct Suite {
  std::vector<std::string> lines;
  size_t tests = 0;
  std::map<std::string_view, size_t> outcomes;

  // `outcome` is the name of an element, or empty for a test that passes.
  void add(std::string_view group, const std::string& name, Nanoseconds time, std::string_view outcome,
           const std::string& message, const std::string& detail) {
    ++tests;
    lines.push_back(format(R"(    <testcase classname="gpurr.{}" name="{}" time="{:.9f}">)", group, escaped(name),
                           std::chrono::duration<double>(time).count()));
    if (!outcome.empty()) {
      ++outcomes[outcome];
      lines.push_back(format(R"(      <{} message="{}"/>)", outcome, escaped(message)));
    }
    if (!detail.empty()) lines.push_back(format("      <system-out>{}</system-out>", escaped(detail)));
    lines.emplace_back("    </testcase>");
  }
};

void addRow(Suite& suite, const Comparison& result, std::string_view group, const Comparison::Row& row) {
  if (!row.isJudged) return;
  const std::string name = group == "kernel" ? demangledName(row.name) : row.name;
  const std::string detail = joined(explanationOf(row));
  if (row.failsComparison() && fails(result.verdict))
    return suite.add(group, name, row.after.time, "failure", joined(failuresOf(row), "; "), detail);
  suite.add(group, name, row.after.time, row.verdict == Verdict::inconclusive || fails(row.verdict) ? "skipped" : "",
            "inconclusive", detail);
}

}  // namespace

void writeJunit(Sink& out, const Comparison& result) {
  Suite suite;
  std::vector<std::string> grounds = groundsOf(result, 1, out.spelling());
  std::vector<std::string> details = describeCauses(result);
  grounds.insert(grounds.begin(), details.begin(), details.end());
  grounds.insert(grounds.begin(), describeVerdict(result));
  std::ranges::move(textsOf(result.notes, out.spelling()), std::back_inserter(details));
  const char* outcome = fails(result.verdict) ? "failure" : result.verdict == Verdict::inconclusive ? "error" : "";
  suite.add("compare", "verdict", result.after.total, outcome, joined(grounds, "; "), joined(details, "; "));
  for (const Comparison::Row& row : result.kernels) addRow(suite, result, "kernel", row);
  for (const Comparison::Row& row : result.streams) addRow(suite, result, "stream", row);
  for (const Comparison::Row& row : result.ranges) addRow(suite, result, "range", row);

  out.line(R"(<?xml version="1.0" encoding="UTF-8"?>)");
  out.line("<testsuites>");
  out.print(R"(  <testsuite name="{} against {}" tests="{}" failures="{}" errors="{}" skipped="{}">)",
            escaped(result.after.trace), escaped(result.before.trace), suite.tests, suite.outcomes["failure"],
            suite.outcomes["error"], suite.outcomes["skipped"]);
  for (const std::string& line : suite.lines) out.line(line);
  out.line("  </testsuite>");
  out.line("</testsuites>");
}

}  // namespace gpurr::reports
