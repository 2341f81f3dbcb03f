#include "analysis/compare/sources.h"

#include <algorithm>

#include "analysis/summary/ranges.h"
#include "support/text.h"

namespace gpurr::inline analysis {
namespace {

constexpr size_t kMostLines = 2;

// The work of one line, and what all of it has in common.
struct Source {
  std::string module, line, operation;
  size_t count = 1;

  std::string describe() const {
    std::vector<std::string> parts = {module, line, operation};
    std::erase(parts, "");
    return joined(parts);
  }
};

Source parse(std::string_view name) {
  Source source;
  for (const std::string_view part : split(name, ',')) {
    if (part.find(':') != std::string_view::npos) {
      source.line = trimmed(part);
    } else if (source.line.empty()) {
      source.module = trimmed(part);
    } else {
      source.operation = trimmed(part);
    }
  }
  return source;
}

// One line of a model's code serves all its layers.
std::string commonPath(const std::string& one, const std::string& other) {
  const std::vector<std::string_view> ofOne = split(one, '.');
  const std::vector<std::string_view> ofOther = split(other, '.');
  if (one.empty() || other.empty() || ofOne.size() != ofOther.size()) return {};
  std::vector<std::string> common;
  for (size_t index = 0; index < ofOne.size(); ++index)
    common.emplace_back(ofOne[index] == ofOther[index] ? ofOne[index] : "*");
  return joined(common, ".");
}

// By all of a name but its line's number, and then by that.
std::map<std::string, std::map<uint64_t, std::string>> linesIn(const Trace& trace) {
  constexpr std::string_view kFile = ".py:";
  std::map<std::string, std::map<uint64_t, std::string>> lines;
  for (const Range& range : trace.ranges) {
    const size_t file = range.name.find(kFile);
    if (file == std::string::npos) continue;
    const size_t start = file + kFile.size();
    const size_t length = range.name.find(',', start) - start;
    if (const std::optional<uint64_t> line = parseUnsigned(range.name.substr(start, length)))
      lines[std::string(range.name).erase(start, length)][*line] = range.name;
  }
  return lines;
}

}  // namespace

std::map<std::string, std::string> movedSources(const Trace& before, const Trace& after) {
  auto newLines = linesIn(after);
  std::map<std::string, std::string> moved;
  for (const auto& [rest, lines] : linesIn(before)) {
    if (newLines[rest].size() != lines.size()) continue;
    auto counterpart = newLines[rest].begin();
    for (const auto& [line, name] : lines) moved[name] = counterpart++->second;
  }
  return moved;
}

std::string SourceFinder::of(const std::vector<OperationId>& work) {
  if (trace_.ranges.empty()) return {};
  if (ranges_.empty()) ranges_ = sourceRanges(trace_);
  std::map<std::string, Source> byLine;
  for (const OperationId id : work) {
    const Range* range = ranges_[number(id)];
    if (range == nullptr) continue;
    const Source source = parse(range->name);
    const auto [entry, isNew] = byLine.try_emplace(source.line, source);
    if (isNew) continue;
    Source& common = entry->second;
    ++common.count;
    common.module = commonPath(common.module, source.module);
    if (common.operation != source.operation) common.operation.clear();
  }

  std::vector<std::string> named;
  for (size_t covered = 0; 2 * covered <= work.size();) {
    if (byLine.empty() || named.size() == kMostLines) return {};
    const auto largest = std::ranges::max_element(byLine, {}, [](const auto& entry) { return entry.second.count; });
    covered += largest->second.count;
    named.push_back(largest->second.describe());
    byLine.erase(largest);
  }
  return joined(named, " and ");
}

}  // namespace gpurr::inline analysis
