#include "reports/info.h"

#include "gpu/kernel_name.h"
#include "reports/json/run.h"
#include "reports/savings.h"
#include "traces/model/exit_status.h"

namespace gpurr::reports {
namespace {

void writeCounts(JsonWriter& json, const Summary& summary) {
  json.field("launches", summary.launches);
  json.field("qmds", summary.launchesWithQmd);
  json.field("complete", summary.gaps.none());
  json.field("missing", summary.gaps.describe());
  json.field("copies", summary.copies);
  json.field("fills", summary.fills);
  json.field("operations", summary.operations);
  json.field("streams", summary.streams);
  json.field("green_context_sms", summary.greenContextSms);
  json.field("allocations", summary.allocations);
  json.field("allocated_bytes", summary.allocatedBytes);
  json.field("graph_launches", summary.graphLaunches);
  json.field("launches_in_graphs", summary.launchesInGraphs);

  json.object("ranges", [&] {
    for (const auto& [name, count] : summary.ranges) json.field(name, count);
  });
}

void writeOrigin(JsonWriter& json, const Origin& origin) {
  json.field("origin", std::array{"recording", "imported", "dry-run"}.at(number(origin.kind)));
  json.field("has_data", origin.hasData);
  json.field("window", origin.window);
  json.field("command", origin.command);
  json.field("environment", origin.environment);
  if (!origin.rank) return;
  json.field("job", origin.rank->job);
  json.field("rank", origin.rank->rank);
  json.field("job_size", origin.rank->size);
}

void writeStandIns(JsonWriter& json, const Summary& summary) {
  json.objects("stand_ins", summary.exchanges, [&](const auto& entry) {
    const auto& [communicator, kind] = entry.first;
    json.field("kind", nameOf(kind));
    json.field("communicator", format("{:016x}", communicator.id));
    json.field("rank", communicator.rank);
    json.field("ranks", communicator.size);
    json.field("count", entry.second.count);
    json.field("bytes", entry.second.bytes);
    json.field("time_ns", entry.second.time);
  });
}

}  // namespace

void writeJson(Sink& out, const Summary& summary) {
  writeJsonObject(out, [&](JsonWriter& json) {
    writeCounts(json, summary);
    json.objects("modules", summary.modules, [&](const Module& module) {
      json.field("file", module.file);
      json.field("bytes", module.image.size);
      json.field("registered_kernels", module.registeredKernels);
      json.field("registered_variables", module.registeredVariables);
    });
    writeOrigin(json, summary.origin);
    writeStandIns(json, summary);
    writeFields(json, summary.savings);
    if (const auto failure = summary.runs.empty() ? std::nullopt : failureOfProgram(summary.runs.front().info))
      json.field("failure", failure->text());
    if (summary.device) {
      json.object("device", [&] { writeFields(json, *summary.device); });
    } else {
      json.field("device", std::nullopt);
    }
    json.objects("runs", summary.runs, [&](const Summary::RunLine& run) {
      writeFields(json, run.info);
      if (const auto total = run.medianTotal()) json.field("total_ns", *total);
    });
    json.objects("kernels", summary.kernels, [&](const Summary::Kernel& kernel) {
      json.field("name", kernel.name);
      json.field("short_name", shortName(kernel.name));
      json.field("file", kernel.file);
      json.field("launches", kernel.launches);
    });
  });
}

}  // namespace gpurr::reports
