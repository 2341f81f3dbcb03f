#include "cli/gate.h"

#include <filesystem>
#include <set>

#include "cli/comparison_report.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "support/error.h"
#include "support/text.h"
#include "support/units.h"
#include "traces/format/output_file.h"

namespace gpurr::cli {
namespace {

// `names` are in the order of the enum.
template <class Enum>
Enum parseChoice(const std::string& text, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) throw badInput("'{}' is not one of its values", text).advising(joined(names));
  return static_cast<Enum>(found - names.begin());
}

void printLines(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) printLine(line);
}

void writeLines(const std::string& path, const std::vector<std::string>& lines) {
  OutputFile output(path);
  output.open().write(bytesOfText(joined(lines, "\n") + "\n"));
  output.commit();
}

}  // namespace

std::vector<Syntax::Option> Gate::criteriaOptions() {
  return {{"--threshold", "X%", "The change that counts as one (default: 5%)",
           [this](const std::string& text) { criteria.threshold = parsePercentage(text); }},
          {"--min-change", "TIME", "The least change of a launch that counts (default: 500ns)",
           [this](const std::string& text) { criteria.minChange = parseDuration(text); }},
          {"--limits", "FILE", "Limits on time and structure by kernel pattern, in TOML",
           [this](const std::string& path) { criteria.limits = readLimits(path); }},
          {"--by", "kernel|stream|range", "What is listed and judged besides the total (default: kernel)",
           [this](const std::string& text) {
             criteria.grouping = parseChoice<Grouping>(text, {"kernel", "stream", "range"});
           }}};
}

std::vector<Syntax::Option> Gate::outputOptions() {
  return {{"--format", "FORMAT", "What to print: table (default), json, markdown or junit",
           [this](const std::string& text) {
             format_ = parseChoice<Format>(text, {"table", "json", "markdown", "junit"});
           }},
          {"--markdown", "FILE", "Also write the comparison as Markdown, for a pull request", into(markdownFile_)},
          {"--junit", "FILE", "Also write the comparison as JUnit XML", into(junitFile_)}};
}

std::vector<Syntax::Flag> Gate::criteriaFlags() {
  return {{"--structure-only", "Judge registers, spills, shared memory, occupancy, waves and launches, and no times",
           criteria.isStructureOnly},
          {"--allow-mixed", "Compare totals even from different backends", criteria.allowsMixedBackends}};
}

void Gate::chooseJson() {
  if (format_.value_or(Format::json) != Format::json) throw badInput("--json and --format ask for different things");
  format_ = Format::json;
}

void Gate::requireWritable(const std::vector<std::string>& inputs, const std::string& otherOutput) const {
  std::set<std::filesystem::path> outputs;
  for (const std::string& output : {markdownFile_, junitFile_, otherOutput}) {
    if (output.empty()) continue;
    OutputFile::requireWritable(output, criteria.limits.file);
    for (const std::string& input : inputs) OutputFile::requireWritable(output, input);
    if (!outputs.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(output))).second)
      throw badInput("two outputs both name {}", output);
  }
}

int Gate::judge(const Measured& before, const Measured& after) const {
  return conclude(compare(before, after, criteria));
}

int Gate::conclude(const Comparison& result) const {
  requireWritable({result.before.trace, result.after.trace});
  const size_t mostRows = listsAll ? SIZE_MAX : kUsualRows;
  if (!markdownFile_.empty()) writeLines(markdownFile_, markdownOf(result, mostRows));
  if (!junitFile_.empty()) writeLines(junitFile_, junitOf(result));
  for (const std::string& line : result.notes) note(line);
  switch (format_.value_or(Format::table)) {
    case Format::table: printAsTable(result, mostRows); break;
    case Format::json: printLine(jsonTextOf(result)); break;
    case Format::markdown: printLines(markdownOf(result, mostRows)); break;
    case Format::junit: printLines(junitOf(result)); break;
  }
  if (result.verdict == Verdict::inconclusive) return exit_status::kInconclusive;
  return fails(result.verdict) ? exit_status::kFinding : exit_status::kFine;
}

Syntax::Option runOption(const std::string& name, const std::string& help, std::optional<size_t>& index) {
  return {name, "N", help, [&index](const std::string& text) {
            index = parseUnsigned(text);
            if (!index) throw badInput("'{}' is not the number of a run", text).advising("gpurr info lists them");
          }};
}

}  // namespace gpurr::cli
