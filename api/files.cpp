#include "api/files.h"

#include <filesystem>
#include <set>

#include "analysis/code/device_code.h"
#include "support/destination.h"
#include "support/diagnostics.h"
#include "traces/format/output_file.h"
#include "traces/import/import.h"

namespace gpurr::api {

File asTraceFile(File file, const Context& context) {
  if (!isForImport(file)) return file;
  Imported imported = importTrace(file);
  for (const Diagnostic& note : imported.notes) context.note(note.about(file.name()));
  imported.trace.origin.toolVersion = GPURR_VERSION;
  File trace = File::inMemory(file.name());
  saveTrace(imported.trace, Data::drop, trace.duplicate());
  return trace;
}

Trace openTrace(const std::string& path, const Context& context) {
  Trace trace = loadTrace(openAsTrace(path, context));
  noteGaps(path, trace.gaps, context);
  return trace;
}

fatbin::CodeFile openCode(const std::string& path, const Context& context) {
  DeviceCode code = openDeviceCode(path);
  for (const std::string& gap : code.gaps) context.note(diagnostics::traceIncomplete(path, gap));
  for (const auto& [file, reason] : code.file.skipped) context.note(diagnostics::fileSkipped(file, reason));
  return std::move(code.file);
}

void noteGaps(const std::string& trace, const Gaps& gaps, const Context& context) {
  for (const std::string& gap : gaps.describe()) context.note(diagnostics::traceIncomplete(trace, gap));
}

void writeTrace(const Trace& trace, Data data, const std::string& path) {
  OutputFile output(path);
  saveTrace(trace, data, output.open());
  output.commit();
}

void requireWritable(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs) {
  std::set<std::filesystem::path> seen;
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    OutputFile::requireWritable(output);
    for (const std::string& input : inputs) OutputFile::requireWritable(output, input);
    const Destination destination(output);
    std::filesystem::path place = destination.descriptor ? format("{}", *destination.descriptor) : destination.path;
    if (!destination.isStream) place = std::filesystem::weakly_canonical(std::filesystem::absolute(place));
    if (!seen.insert(place).second) throw badInput("two outputs both name {}", output);
  }
}

}  // namespace gpurr::api
