#include "traces/import/import.h"

#include "support/error.h"
#include "traces/import/file_kind.h"
#include "traces/import/formats/json_file.h"
#include "traces/import/formats/nsight_export.h"
#include "traces/import/formats/nsight_report.h"

namespace gpurr::inline traces {
namespace {

Imported importByKind(const File& file, const ImportOptions& options) {
  const FileKind kind = kindOfFile(file);
  switch (kind.reader) {
    case FileKind::Reader::sqlite: return importNsightExport(file, options);
    case FileKind::Reader::nsightReport: return importNsightExport(exportedByNsys(file), options);
    case FileKind::Reader::trace: throw badInput("it is a gpurr trace already");
    case FileKind::Reader::none:
      throw badInput("it is {}, which gpurr does not import", kind.name).advising(std::string(kind.advice));
    case FileKind::Reader::json:
    case FileKind::Reader::unknown: break;
  }
  return importJson(file, options);
}

}  // namespace

bool isForImport(const File& file) {
  const FileKind::Reader reader = kindOfFile(file).reader;
  return reader != FileKind::Reader::trace && reader != FileKind::Reader::unknown;
}

Imported importTrace(const File& file, const ImportOptions& options) {
  try {
    Imported imported = importByKind(file, options);
    imported.trace.name = file.name();
    imported.trace.origin = {.kind = Origin::Kind::imported, .command = {file.name()}};
    return imported;
  } catch (const Error& error) {
    throw error.within(file.name());
  }
}

}  // namespace gpurr::inline traces
