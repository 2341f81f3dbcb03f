#include "api/group.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>

#include "analysis/summary/summary.h"
#include "api/files.h"
#include "api/members.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "support/options.h"
#include "traces/format/is_trace.h"
#include "traces/format/reader.h"
#include "traces/model/outline.h"

namespace gpurr::api {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> matchesOf(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::vector<std::string> tracesIn(const std::string& folder) {
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    // macOS leaves a hidden "._NAME" beside each file that it copies.
    const bool isHidden = entry.path().filename().string().starts_with('.');
    if (entry.path().extension() == ".gpurr" && !isHidden) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> filesOf(const std::string& name) {
  if (!namesGroup(name)) return {name};
  const bool isFolder = fs::is_directory(name);
  std::vector<std::string> paths = isFolder ? tracesIn(name) : matchesOf(name);
  if (paths.empty() && isFolder) throw badInput("the folder {} has no file whose name ends in .gpurr", name);
  if (paths.empty()) throw badInput("no file matches {}", name);
  // The others are second names of the same traces.
  if (std::ranges::any_of(paths, isNamedByRank)) std::erase_if(paths, std::not_fn(isNamedByRank));
  return paths;
}

bool hasStandIns(const std::string& path) {
  if (!isTrace(path)) return false;
  TraceReader reader(File::openToRead(path));
  while (const std::optional<Record> record = reader.next()) {
    if (std::holds_alternative<StandIn>(*record)) return true;
  }
  return false;
}

Group openGroup(const std::vector<std::string>& names, const std::function<Trace(const std::string&)>& open) {
  std::vector<Trace> traces;
  for (const std::string& name : names) std::ranges::transform(filesOf(name), std::back_inserter(traces), open);
  return Group(std::move(traces));
}

Group outlinesOf(const std::vector<std::string>& names, const Context& context) {
  return openGroup(names, [&](const std::string& path) { return loadOutline(openAsTrace(path, context)); });
}

Setting settingFor(const Group& group, const ReplayRequest& request, std::map<uint32_t, PartitionSpec> byRank) {
  if (request.partitions.size() > 1)
    throw badInput("the ranks of a group get one partition each").advising({Option::rankPartition, "3=50%"});
  for (const auto& [rank, partition] : byRank) {
    if (!group.memberWith(rank)) throw badInput("the group has no rank {} to give a partition", rank);
  }
  std::map<std::string, PartitionSpec> byFile;
  for (const ReplayRequest::Entry& entry : request.traces) {
    if (entry.takesRest || entry.priority != Priority::normal)
      throw badInput("each rank has a GPU of its own, so there is no rest or priority to give {}", entry.path);
    if (!entry.partition) continue;
    for (const std::string& file : filesOf(entry.path)) byFile.emplace(file, *entry.partition);
  }
  Setting setting{.pace = request.pace, .standInScale = request.standInScale};
  for (size_t member = 0; member < group.traces().size(); ++member) {
    const uint32_t rank = group.rankOf(member);
    if (const auto own = byFile.find(group.traces()[member].name); own != byFile.end())
      byRank.emplace(rank, own->second);
    if (!request.partitions.empty()) byRank.emplace(rank, request.partitions.front());
    PartitionRules& rules = setting.byMember.emplace_back(request.rules);
    if (byRank.contains(rank)) rules.add({{}, byRank.at(rank)});
  }
  return setting;
}

}  // namespace

bool namesGroup(const std::string& name) {
  std::error_code ignored;
  return fs::is_directory(name, ignored) || (!fs::exists(name, ignored) && name.find_first_of("*?[") != name.npos);
}

bool nameGroup(const std::vector<std::string>& names) {
  // The name of an NVTX range may look like a pattern.
  if (names.size() == 1) return namesGroup(MemberName(names.front()).path);
  const auto isRankFile = [](const std::string& name) {
    std::error_code ignored;
    return isNamedByRank(name) && fs::is_regular_file(name, ignored);
  };
  return std::ranges::all_of(names, isRankFile) && std::ranges::any_of(names, hasStandIns);
}

GroupSummary groupInfo(const std::vector<std::string>& names, const Context& context) {
  Group group = outlinesOf(names, context);
  // An outline does not read code and memory, and info promises that the files are whole.
  for (Trace& trace : group.traces()) trace.gaps = summarize(openAsTrace(trace.name, context)).gaps;
  return summarize(group);
}

ReplayedGroup replayGroup(const ReplayRequest& request, const std::map<uint32_t, PartitionSpec>& byRank,
                          const Context& context) {
  std::vector<std::string> names(request.traces.size());
  std::ranges::transform(request.traces, names.begin(), &ReplayRequest::Entry::path);
  Group group = openGroup(names, [&](const std::string& path) { return openTrace(path, context); });
  std::vector<Trace>& traces = group.traces();

  Job job{.protocol = Protocol::ranks, .keepsPlacement = request.keepsPlacement, .widens = request.widens};
  OutcomeBuilder outcome(context);
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const Trace& trace : traces) {
    if (!request.output.empty()) outputs.push_back(pathForRank(request.output, group.rankOf(inputs.size())));
    inputs.push_back(trace.name);
    job.members.push_back({&trace, request.launches});
    outcome.add(trace);
  }
  requireWritable(outputs, inputs);
  BackendChoice backend = request.backend;
  if (backend.kind != BackendChoice::Kind::hardware) backend.kind = BackendChoice::Kind::simulator;
  Result result = load(job, backend, context)->run(settingFor(group, request, byRank));

  ReplayedGroup replayed;
  for (size_t member = 0; member < traces.size(); ++member) {
    const Run& run = replayed.runs.emplace_back(std::move(result.byMember[member].together));
    outcome.add(run.info);
    traces[member].runs.push_back(run);
    if (!outputs.empty()) writeTrace(traces[member], Data::drop, outputs[member]);
  }
  replayed.summary = summarize(group);
  outcome.tell(replayed.summary.notes);
  replayed.outcome = outcome.outcome();
  replayed.outcome.missedGoal = request.deadline && replayed.summary.total() > *request.deadline;
  return replayed;
}

bool comparesGroups(const CompareRequest& request) {
  return request.gpus.empty() && (namesGroup(request.before) || namesGroup(request.after));
}

GroupComparison compareGroups(const CompareRequest& request, const Context& context) {
  if (request.after.empty() || !namesGroup(request.before) || !namesGroup(request.after) || !request.gpus.empty()) {
    throw badInput("a group of traces can be compared only with another group")
        .advising("two folders, or two patterns in quotes such as 'base.rank*.gpurr'");
  }
  const Group before = outlinesOf({request.before}, context);
  return analysis::compareGroups(before, outlinesOf({request.after}, context), request.runs, request.criteria);
}

}  // namespace gpurr::api
