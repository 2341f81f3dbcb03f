#include "reports/device.h"

#include "reports/json/run.h"

namespace gpurr::reports {

void writeJson(Sink& out, const Discovery& found) {
  const bool hasMasks = found.device.topology.measured();
  writeJsonObject(out, [&](JsonWriter& json) {
    writeFields(json, found.device);
    json.field("driver", formatDriverVersion(found.driverVersion));
    json.field("qmd_layout", nullUnless(!found.qmdLayout.empty(), found.qmdLayout));
    json.field("stamps", found.hasTimestamps);
    json.field("sharing", nullUnless(!found.sharing.empty(), found.sharing));
    json.field("partitions", hasMasks);
    json.field("mechanism", nullUnless(hasMasks || found.hasGreenContexts(), hasMasks ? "qmd" : "green"));
    if (!found.whyNoPartitions.empty()) json.field("why_no_partitions", found.whyNoPartitions);
  });
}

}  // namespace gpurr::reports
