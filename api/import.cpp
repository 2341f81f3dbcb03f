#include "api/import.h"

#include "api/files.h"
#include "gpu/device_file.h"
#include "traces/import/import.h"

namespace gpurr::api {

Trace importFile(const ImportRequest& request, const Context& context) {
  requireWritable({request.output}, {request.file});
  ImportOptions options{.gpu = request.gpu, .process = request.process};
  if (!request.device.empty()) options.device = loadDevice(request.device);
  Imported imported = importTrace(File::openToRead(request.file), options);
  requireWritable({request.output}, {deviceFileOf(request.device), imported.deviceFile});
  imported.trace.origin.toolVersion = GPURR_VERSION;
  if (!request.output.empty()) writeTrace(imported.trace, Data::drop, request.output);
  for (const auto& note : imported.notes) context.note(note);
  return std::move(imported.trace);
}

}  // namespace gpurr::api
