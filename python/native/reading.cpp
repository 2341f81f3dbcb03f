// Opens traces, and gives their launches as columns.

#include <nanobind/ndarray.h>

#include <cmath>
#include <unordered_map>

#include "analysis/compare/measured.h"
#include "analysis/summary/ranges.h"
#include "api/files.h"
#include "api/import.h"
#include "api/info.h"
#include "gpu/kernel_name.h"
#include "python/native/call.h"
#include "reports/info.h"
#include "reports/text/table.h"
#include "support/text.h"
#include "traces/model/outline.h"

namespace gpurr::python {
namespace {

using namespace nb::literals;

// Text as an index into its distinct values, which is how data frames hold it best.
class TextColumn {
 public:
  int32_t codeOf(const std::string& text) {
    const auto [entry, isNew] = known_.try_emplace(text, values_.size());
    if (isNew) values_.push_back(text);
    return entry->second;
  }
  void addNameOf(const Range* range) { codes.push_back(range != nullptr ? codeOf(range->name) : -1); }
  const std::vector<std::string>& values() const { return values_; }

  std::vector<int32_t> codes;

 private:
  std::unordered_map<std::string, int32_t> known_;
  std::vector<std::string> values_;
};

struct Launches {
  TextColumn kernel, shortName, range, source;
  std::vector<int64_t> stream, blocks, threads, registers, sharedBytes;
  std::vector<double> start, end;  // NaN without a time
};

Launches launchesOf(const Trace& trace, const Run& run) {
  Launches launches;
  std::vector<std::pair<int32_t, int32_t>> namesOfFunction;
  for (const Function& function : trace.functions)
    namesOfFunction.emplace_back(launches.kernel.codeOf(function.name),
                                 launches.shortName.codeOf(shortName(function.name)));
  const std::vector<const Range*> ranges = innermostRanges(trace);
  const std::vector<const Range*> sources = sourceRanges(trace);
  const Repetition* times = run.typical();

  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const auto* launch = operation.as<Launch>();
    if (launch == nullptr) return;
    const auto [kernel, name] = namesOfFunction[number(launch->function)];
    const LaunchShape shape = shapeOf(*launch, trace[launch->function]);
    const std::optional<Interval> time = times != nullptr ? (*times)[id] : std::nullopt;
    launches.kernel.codes.push_back(kernel);
    launches.shortName.codes.push_back(name);
    launches.range.addNameOf(ranges[number(id)]);
    launches.source.addNameOf(sources[number(id)]);
    launches.stream.push_back(number(operation.stream));
    launches.blocks.push_back(static_cast<int64_t>(shape.blocks()));
    launches.threads.push_back(static_cast<int64_t>(shape.block.volume()));
    launches.registers.push_back(shape.registers);
    launches.sharedBytes.push_back(shape.sharedBytes);
    launches.start.push_back(time ? static_cast<double>(time->start.count()) : NAN);
    launches.end.push_back(time ? static_cast<double>(time->end.count()) : NAN);
  });
  return launches;
}

template <class T>
nb::object asArray(std::vector<T>& values) {
  auto* kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(kept, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return nb::cast(nb::ndarray<nb::numpy, T, nb::ndim<1>>(kept->data(), {kept->size()}, owner));
}

// A trace may hold any bytes as a name.
nb::list asList(const std::vector<std::string>& names) {
  nb::list list;
  for (const std::string& name : names)
    list.append(nb::steal(PyUnicode_DecodeUTF8(name.data(), std::ssize(name), "backslashreplace")));
  return list;
}

struct Opened {
  Launches launches;
  std::vector<std::string> missing;
  std::string gpu;
  bool hasTimes = false;
  bool isDryRun = false;
};

Opened read(const Path& path, std::optional<size_t> run, const api::Context& context) {
  const Trace trace = loadOutline(api::openAsTrace(path, context));
  api::noteGaps(path, trace.gaps, context);
  const Measured measured = runOf(trace, run);
  return {launchesOf(trace, measured.run), trace.gaps.describe(), printable(trace.device.profile.name),
          measured.run.typical() != nullptr, trace.origin.kind == Origin::Kind::dryRun};
}

nb::typed<nb::dict, nb::str, nb::any> open(const Path& path, std::optional<size_t> run, const Watcher& watcher) {
  Opened opened = watched(watcher, [&](const api::Context& context) { return read(path, run, context); });
  Launches& launches = opened.launches;
  nb::dict columns;
  nb::dict texts;
  const auto addText = [&](const char* name, TextColumn& column) {
    columns[name] = asArray(column.codes);
    texts[name] = asList(column.values());
  };
  addText("kernel", launches.kernel);
  addText("short_name", launches.shortName);
  addText("range", launches.range);
  addText("source", launches.source);
  columns["stream"] = asArray(launches.stream);
  columns["blocks"] = asArray(launches.blocks);
  columns["threads"] = asArray(launches.threads);
  columns["registers"] = asArray(launches.registers);
  columns["shared_bytes"] = asArray(launches.sharedBytes);
  columns["start_ns"] = asArray(launches.start);
  columns["end_ns"] = asArray(launches.end);

  nb::dict result;
  result["columns"] = columns;
  result["texts"] = texts;
  result["missing"] = opened.missing;
  result["gpu"] = opened.gpu;
  result["has_times"] = opened.hasTimes;
  result["is_dry_run"] = opened.isDryRun;
  return result;
}

Reports info(const Path& path, const Watcher& watcher) {
  return watched(watcher, [&](const api::Context& context) -> Reports {
    const Summary summary = api::info(path, context);
    return {{"json", written([&](Sink& out) { reports::writeJson(out, summary); })},
            {"text", written([&](Sink& out) { reports::writeText(out, summary, reports::kUsualRows); })}};
  });
}

void importFile(const Path& file, const Path& output, const std::optional<Path>& device, std::optional<int64_t> gpu,
                const OptionalText& process, const Watcher& watcher) {
  watched(watcher, [&](const api::Context& context) {
    api::importFile({.file = file, .output = output, .device = device.value_or(""), .gpu = gpu, .process = process},
                    context);
  });
}

}  // namespace

void bindReading(nb::module_& module) {
  module.def("open", open, "path"_a, "run"_a.none(), "watcher"_a);
  module.def("info", info, "path"_a, "watcher"_a);
  module.def("require_writable", [](const Path& path) { api::requireWritable({path}, {}); }, "path"_a);
  module.def("import_file", importFile, "file"_a, "output"_a, "device"_a.none(), "gpu"_a.none(), "process"_a.none(),
             "watcher"_a);
}

}  // namespace gpurr::python
