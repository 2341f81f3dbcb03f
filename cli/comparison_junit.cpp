#include "cli/comparison_report.h"
#include "cli/comparison_wording.h"
#include "gpu/kernel_name.h"
#include "support/format.h"
#include "support/text.h"

namespace gpurr::cli {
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
  size_t failures = 0;
  size_t errors = 0;
  size_t skipped = 0;

  // `outcome` is the name of an element, or empty for a test that passes.
  void add(std::string_view group, const std::string& name, Nanoseconds time, std::string_view outcome,
           const std::string& message, const std::string& detail) {
    ++tests;
    lines.push_back(format(R"(    <testcase classname="gpurr.{}" name="{}" time="{:.9f}">)", group, escaped(name),
                           std::chrono::duration<double>(time).count()));
    if (!outcome.empty()) {
      ++(outcome == "failure" ? failures : outcome == "error" ? errors : skipped);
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

std::vector<std::string> junitOf(const Comparison& result) {
  Suite suite;
  std::vector<std::string> grounds = groundsOf(result, 1);
  grounds.insert(grounds.begin(), describeVerdict(result));
  const char* outcome = fails(result.verdict) ? "failure" : result.verdict == Verdict::inconclusive ? "error" : "";
  suite.add("compare", "verdict", result.after.total, outcome, joined(grounds, "; "), joined(result.notes, "; "));
  for (const Comparison::Row& row : result.kernels) addRow(suite, result, "kernel", row);
  for (const Comparison::Row& row : result.streams) addRow(suite, result, "stream", row);
  for (const Comparison::Row& row : result.ranges) addRow(suite, result, "range", row);

  std::vector<std::string> lines = {
      R"(<?xml version="1.0" encoding="UTF-8"?>)", "<testsuites>",
      format(R"(  <testsuite name="{} against {}" tests="{}" failures="{}" errors="{}" skipped="{}">)",
             escaped(result.after.trace), escaped(result.before.trace), suite.tests, suite.failures, suite.errors,
             suite.skipped)};
  lines.insert(lines.end(), suite.lines.begin(), suite.lines.end());
  lines.insert(lines.end(), {"  </testsuite>", "</testsuites>"});
  return lines;
}

}  // namespace gpurr::cli
