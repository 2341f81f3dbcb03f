#include "traces/model/rule_text.h"

#include <array>

#include "support/text.h"

namespace gpurr::inline traces {
namespace {

using Level = WorkSelector::Level;

// By level. These are part of the file format, whatever the command line comes to call its flags.
constexpr auto kKeywords = std::to_array<std::string_view>(
    {"--launch-partition ", "--kernel-partition '", "--stream-partition ", "--partition "});

std::string textOfRule(const Grant& grant) {
  const WorkSelector& selector = grant.selector;
  const std::string_view keyword = kKeywords.at(number(selector.level));
  if (selector.level == Level::kernel) return format("{}{}={}'", keyword, printable(selector.glob), grant.partition);
  if (selector.isNarrow()) return format("{}{}={}", keyword, selector.id, grant.partition);
  return format("{}{}", keyword, grant.partition);
}

// The name of a trace may stand before the keyword.
bool parse(Grant& grant) {
  for (const Level level : {Level::launch, Level::kernel, Level::stream, Level::everything}) {
    const size_t at = grant.rule.find(kKeywords.at(number(level)));
    if (at == std::string::npos) continue;
    std::string_view value = std::string_view(grant.rule).substr(at + kKeywords.at(number(level)).size());
    if (value.ends_with('\'')) value.remove_suffix(1);
    const size_t equals = value.rfind('=');
    const auto selector = WorkSelector::parse(level, equals == std::string_view::npos ? "" : value.substr(0, equals));
    if (!selector) return false;
    grant.selector = *selector;
    grant.partition = equals == std::string_view::npos ? value : value.substr(equals + 1);
    return true;
  }
  return false;
}

}  // namespace

void writeRuleText(RunInfo& run) {
  const auto usual = std::ranges::find_if(run.grants, [](const Grant& grant) { return !grant.selector.isNarrow(); });
  run.partition = usual == run.grants.end() ? "all" : usual->partition;
  for (Grant& grant : run.grants) grant.rule = textOfRule(grant);
  for (auto grant = std::make_reverse_iterator(usual); grant != run.grants.rend(); ++grant)
    run.partition += " " + grant->rule;
}

void parseRuleText(RunInfo& run) {
  const bool hasRulesWithoutGrants = run.grants.empty() && run.partition.find(" --") != std::string::npos;
  run.areRulesKnown = !hasRulesWithoutGrants && std::ranges::all_of(run.grants, parse);
}

void findMembersByName(RunInfo& run, const std::vector<std::string>& members) {
  if (std::ranges::any_of(run.grants, &Grant::member)) return;
  for (Grant& grant : run.grants) {
    const auto member =
        std::ranges::find_if(members, [&](const std::string& name) { return grant.rule.starts_with(name + ": --"); });
    if (member != members.end()) grant.member = static_cast<uint32_t>(member - members.begin());
  }
}

}  // namespace gpurr::inline traces
