#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>

#include "analysis/compare/limits.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::inline analysis {
namespace {

std::string quoted(const toml::node& value, std::string_view example) {
  if (const auto* text = value.as_string()) return text->get();
  throw badInput("it must be in quotes, as in \"{}\"", example);
}

double amountOf(Resource resource, const toml::node& value) {
  if (resource == Resource::occupancy) return parsePercentage(quoted(value, "50%"));
  const bool isSize = resource == Resource::sharedBytes || resource == Resource::spillBytes;
  if (isSize && value.is_string()) return static_cast<double>(parseSize(value.as_string()->get()));
  if (!value.is_integer() || value.as_integer()->get() < 0) throw badInput("it must be a whole number, zero or more");
  return static_cast<double>(value.as_integer()->get());
}

// These may stand at the top of the file as well as under a kernel.
bool takeCommonKey(Bounds& bounds, std::string_view key, const toml::node& value) {
  constexpr auto kDurations = std::to_array<std::pair<std::string_view, std::optional<Nanoseconds> Bounds::*>>(
      {{"min_change", &Bounds::minChange}, {"max_time", &Bounds::maxTime}, {"max_p99", &Bounds::maxP99}});
  for (const auto& [name, member] : kDurations) {
    if (key != name) continue;
    bounds.*member = parseDuration(quoted(value, "50us"));
    return true;
  }
  if (key == "threshold") bounds.threshold = parsePercentage(quoted(value, "3%"));
  if (key == "max_launches") bounds.resources[Resource::launches] = amountOf(Resource::launches, value);
  return key == "threshold" || key == "max_launches";
}

void takeKernelKey(Limits::Rule& rule, std::string_view key, const toml::node& value) {
  const auto* info = std::ranges::find(kResources, key, &ResourceInfo::limitKey);
  if (info != kResources.end()) {
    rule.bounds.resources[info->resource] = amountOf(info->resource, value);
  } else if (key == "match") {
    rule.pattern = quoted(value, "gemm*");
  } else if (key == "ignore") {
    if (!value.is_boolean()) throw badInput("it must be true or false");
    rule.bounds.ignore = value.as_boolean()->get();
  } else if (!takeCommonKey(rule.bounds, key, value)) {
    std::vector<std::string> known = {"match", "ignore", "threshold", "min_change", "max_time", "max_p99"};
    for (const ResourceInfo& one : kResources) known.emplace_back(one.limitKey);
    throw badInput("a kernel has no such key").advising(joined(known));
  }
}

template <class Take>
void takeKey(const toml::key& key, const Take& take) {
  try {
    take();
  } catch (const Error& error) {
    throw error.within(format("line {}: {}", key.source().begin.line, key.str()));
  }
}

Limits::Rule ruleFrom(const toml::table& table) {
  Limits::Rule rule;
  for (const auto& entry : table) takeKey(entry.first, [&] { takeKernelKey(rule, entry.first.str(), entry.second); });
  if (rule.pattern.empty())
    throw badInput("line {}: this kernel has no pattern", table.source().begin.line).advising("match = \"gemm*\"");
  return rule;
}

Limits limitsFrom(const toml::table& table) {
  if (table.empty()) throw badInput("it sets no limit");
  Limits limits;
  for (const auto& entry : table) {
    if (entry.first == "kernel" && entry.second.is_array_of_tables()) {
      for (const toml::node& rule : *entry.second.as_array()) limits.kernels.push_back(ruleFrom(*rule.as_table()));
      continue;
    }
    takeKey(entry.first, [&] {
      if (takeCommonKey(limits.total, entry.first.str(), entry.second)) return;
      throw badInput("this key is allowed only under [[kernel]]")
          .advising("threshold, min_change, max_time, max_p99, max_launches, or a table headed [[kernel]]");
    });
  }
  return limits;
}

}  // namespace

Limits readLimits(const std::string& path) {
  const Bytes text = File::openToRead(path).readAll();
  try {
    Limits limits = limitsFrom(toml::parse(textOf(text)));
    limits.file = path;
    return limits;
  } catch (const toml::parse_error& error) {
    throw badInput("{}: line {}: {}", path, error.source().begin.line, error.description());
  } catch (const Error& error) {
    throw error.within(path);
  }
}

}  // namespace gpurr::inline analysis
