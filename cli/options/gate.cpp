#include "cli/options/gate.h"

#include "api/choices.h"
#include "api/files.h"
#include "cli/output/terminal.h"
#include "reports/file_sink.h"
#include "reports/text/table.h"
#include "support/error.h"
#include "support/text.h"
#include "support/typed_text.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

// `names` are in the order of the enum.
template <class Enum>
Enum parseChoice(const std::string& text, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, asKeyword(text));
  if (found == names.end()) throw badInput("'{}' is not one of its values", text).advising(joined(names));
  return static_cast<Enum>(found - names.begin());
}

void writeFile(const std::string& path, const std::function<void(Sink&)>& write) {
  if (path.empty()) return;
  reports::FileSink file(path, asFlag);
  write(file);
  file.commit();
}

}  // namespace

std::vector<Syntax::Option> Gate::criteriaOptions(std::string_view usualMinChange) {
  return {{"--threshold", "X%", "Count a time as changed if it moves by more than this (default: 5%)",
           [this](const std::string& text) { criteria.threshold = parsePercentage(text); }},
          {"--min-change", "TIME",
           format("Ignore a kernel's change if it is less than this for each launch (default: {})", usualMinChange),
           [this](const std::string& text) { criteria.minChange = parseDuration(text); }},
          // Dropping the first file would let a gate pass that should fail.
          repeatable({"--limits", "FILE", "Read limits on the time and structure of kernels from this TOML file",
                      [this, first = std::string()](const std::string& path) mutable {
                        if (first.empty()) first = path;
                        if (path != first)
                          throw badInput("it takes one file, and was given '{}' and '{}'", first, path);
                        criteria.limits = readLimits(path);
                      }}),
          {"--by", "kernel|stream|range", "List and judge these besides the total (default: kernel)",
           [this](const std::string& text) { criteria.grouping = api::parseGrouping(text); }}};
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
  return {{"--structure-only", "Judge registers, spills, shared memory, occupancy, waves and launches, but not times",
           criteria.isStructureOnly},
          {"--allow-mixed", "Compare totals even if they come from different backends", criteria.allowsMixedBackends}};
}

void Gate::chooseJson() {
  if (format_.value_or(Format::json) != Format::json) throw badInput("--json and --format ask for different things");
  format_ = Format::json;
}

void Gate::requireWritable(std::vector<std::string> inputs, const std::string& otherOutput) const {
  inputs.push_back(criteria.limits.file);
  api::requireWritable({markdownFile_, junitFile_, otherOutput}, inputs);
  for (const std::string& path : {markdownFile_, junitFile_}) {
    reports::FileSink::requireNoTraceAt(path);
    giveWayTo(path);
  }
}

int Gate::conclude(const Comparison& result, const reports::MoreFields& moreJson) const {
  requireWritable({result.before.trace, result.after.trace});
  const size_t mostRows = listsAll ? SIZE_MAX : reports::kUsualRows;
  writeFile(markdownFile_, [&](Sink& file) { reports::writeMarkdown(file, result, mostRows); });
  writeFile(junitFile_, [&](Sink& file) { reports::writeJunit(file, result); });
  for (const Diagnostic& one : result.notes) note(one);
  switch (format_.value_or(Format::table)) {
    case Format::table: reports::writeText(standardOutput(), result, mostRows); break;
    case Format::json: reports::writeJson(standardOutput(), result, moreJson); break;
    case Format::markdown: reports::writeMarkdown(standardOutput(), result, mostRows); break;
    case Format::junit: reports::writeJunit(standardOutput(), result); break;
  }
  if (result.verdict == Verdict::inconclusive) return exit_status::kInconclusive;
  return fails(result.verdict) ? exit_status::kFinding : exit_status::kFine;
}

}  // namespace gpurr::cli
