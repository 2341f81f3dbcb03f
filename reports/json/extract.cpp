#include "reports/extract.h"

#include "gpu/kernel_name.h"
#include "support/json_writer.h"

namespace gpurr::reports {

void writeJson(Sink& out, const api::Extracted& extracted) {
  writeJsonObject(out, [&](JsonWriter& json) {
    json.field("folder", extracted.folder);
    json.field("launch", extracted.launch);
    json.field("kernel", extracted.kernel);
    json.field("short_name", shortName(extracted.kernel));
    json.field("has_ptx", extracted.hasPtx);
    json.field("input_bytes", extracted.inputBytes);
    json.field("result_bytes", extracted.resultBytes);
    json.field("folder_bytes", extracted.folderBytes);
    json.field("check", nameOf(extracted.check));
    json.field("fault", nullUnless(!extracted.fault.empty(), extracted.fault));
    json.field("sm_count", extracted.smCount);
  });
}

}  // namespace gpurr::reports
