#include "api/compare.h"

#include <future>

#include "analysis/compare/binaries.h"
#include "api/files.h"
#include "fatbin/host_file.h"
#include "support/options.h"
#include "traces/model/outline.h"

namespace gpurr::api {
namespace {

// Gaps are not noted here, since the comparison lists them among its doubts.
File openToCompare(const std::string& path, const Context& context) {
  File file = File::openToRead(path);
  if (const Mapping mapping = Mapping::readOnly(file); fatbin::mayHoldCode(mapping.bytes()))
    throw badInput("{} is a binary, not a trace", path)
        .advising(phrase("{}, to compare two binaries", Phrase(Option::arch, "sm_NN")));
  return asTraceFile(std::move(file), context);
}

Comparison compareCode(const CompareRequest& request) {
  const Criteria& criteria = request.criteria;
  if (request.after.empty()) throw badInput(phrase("{} compares two binaries, and there is only one", Option::arch));
  if (request.runs.before || request.runs.after || criteria.threshold || criteria.minChange ||
      criteria.grouping != Grouping::kernel)
    throw badInput(
        phrase("with {} nothing runs, so there are no runs, times, streams or ranges to choose from", Option::arch));
  std::vector<OccupancyQuestion> questions;
  questions.reserve(request.gpus.size());
  for (const fatbin::Architecture gpu : request.gpus) questions.push_back({profileOfArchitecture(gpu)});
  const DeviceCode before = openDeviceCode(request.before);
  return compareBinaries(before, openDeviceCode(request.after), questions, criteria.limits);
}

}  // namespace

Compared compare(const CompareRequest& request, const Context& context) {
  if (!request.gpus.empty()) return {compareCode(request)};
  Compared result;
  File before = openToCompare(request.before, context);
  if (request.after.empty()) {
    result.comparison =
        compareRunsOf(result.traces.emplace_back(loadOutline(std::move(before))), request.runs, request.criteria);
    return result;
  }
  std::future<Trace> after = std::async(std::launch::async, loadOutline, openToCompare(request.after, context));
  result.traces.reserve(2);
  result.traces.push_back(loadOutline(std::move(before)));
  result.traces.push_back(after.get());
  result.comparison = compareTraces(result.traces.front(), result.traces.back(), request.runs, request.criteria);
  return result;
}

}  // namespace gpurr::api
