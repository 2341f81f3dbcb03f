#include "reports/deployment.h"

#include "analysis/sweep/split_choice.h"
#include "support/options.h"

namespace gpurr::reports {
namespace {

std::string quotedForShell(std::string_view word) {
  std::string quoted = "'";
  for (const char character : word) quoted += character == '\'' ? std::string(R"('\'')") : std::string(1, character);
  return quoted + '\'';
}

bool launchesGraphs(const Trace& trace) {
  return std::ranges::any_of(trace.operations, [](const Operation& one) { return one.isGraphNode && !one.isUntimed; });
}

std::vector<std::string> runCommandsFor(const SplitSearch::Split& split, const api::FoundSplit& found,
                                        Spelling spelling) {
  const auto& [first, second] = found.ranges;
  if (first.empty() || second.empty() || first == second) {
    return {format("gpurr run {} -- FIRST", spelling(Option::partition, split.shares[0].partition)),
            format("gpurr run {} -- SECOND", spelling(Option::partition, split.shares[1].partition))};
  }
  const auto rule = [&](const std::string& range, const std::string& partition) {
    return spelling(Option::rangePartition, quotedForShell(format("{}={}", range, partition)));
  };
  return {format("gpurr run {} {} -- PROGRAM", rule(first, split.shares[0].partition), rule(second, "rest"))};
}

std::vector<std::string> maskCallsFor(const SplitSearch::Split& split, const api::FoundSplit& found) {
  std::vector<std::string> lines = {"gpurr_tpc_set first, second;",
                                    format("gpurr_mask_parse(0, \"{}\", &first);", split.shares[0].partition),
                                    "for (int i = 0; i < 4; ++i) second.words[i] = ~first.words[i];"};
  for (const Trace& trace : found.traces) {
    const char* name = &trace == found.traces.data() ? "first" : "second";
    lines.push_back(format("gpurr_mask_set_stream({0}_stream, &{0});", name));
    if (launchesGraphs(trace)) lines.push_back(format("gpurr_mask_upload_graph({0}_graph, {0}_stream);", name));
  }
  return lines;
}

}  // namespace

Deployment deploymentOf(const api::FoundSplit& found, Spelling spelling) {
  const SplitSearch& search = found.search;
  const SplitSearch::Split& best = search.splits.at(search.chosen().value());
  Deployment deployment{.runCommands = runCommandsFor(best, found, spelling),
                        .maskCalls = maskCallsFor(best, found),
                        .hasGraphs = std::ranges::any_of(found.traces, launchesGraphs)};
  if (const std::optional<size_t> green = bestSplitForGreenContexts(search)) {
    const auto& [first, second] = search.splits[*green].shares;
    deployment.greenContextSms = {first.sms, second.sms};
  }
  return deployment;
}

}  // namespace gpurr::reports
