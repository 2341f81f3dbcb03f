#include "reports/device.h"

#include <set>

#include "gpu/occupancy.h"
#include "gpu/partition.h"
#include "reports/text/table.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::reports {
namespace {

void writeGpcs(Sink& out, const Topology& topology) {
  Table table({"GPC", "SMs", "SM ids (mask bits)"});
  for (const Topology::Gpc& gpc : topology.gpcs()) {
    std::set<uint32_t> bits;
    for (const SmId sm : gpc) bits.insert(number(topology.maskBitOf(sm)));
    table.add({std::to_string(&gpc - topology.gpcs().data()), std::to_string(gpc.size()),
               format("{} ({}){}", formatSms(gpc), asRanges({bits.begin(), bits.end()}),
                      topology.isLoneTpc(gpc) ? ", a lone TPC" : "")});
  }
  table.write(out);
}

}  // namespace

void writeText(Sink& out, const Discovery& found) {
  const auto& [profile, topology] = found.device;
  const SmResources sm = resourcesOfSm(profile);
  out.print("{} ({}), {} SMs, {}, CUDA driver {}", profile.name, profile.architecture(), profile.smCount(),
            formatSize(profile.memoryBytes), formatDriverVersion(found.driverVersion));
  out.print("each SM     {} blocks, {} warps, {} registers, {} of shared memory", sm.blocks, sm.warps, sm.registers,
            formatSize(sm.sharedBytes));
  out.print("times       {}", !found.hasTimestamps ? "from events in a replay; a recording tries QMD timestamps"
                                                   : "from QMD timestamps, layout " + found.qmdLayout);
  if (!found.sharing.empty())
    out.print("shared      by {}, so other processes can change a replay's times", found.sharing);
  out.print("placement   {}", found.hasTimestamps ? "of every block" : "only in the simulator");
  if (!topology.measured()) {
    out.print("partitions  {}, and not by masks: {}",
              found.hasGreenContexts() ? "by green contexts" : "not by green contexts before driver 12.5",
              found.whyNoPartitions);
    return out.print("run         does not work, nor do the mask libraries");
  }
  out.print("partitions  any set of its {} TPCs", topology.tpcs().size());
  out.line();
  writeGpcs(out, topology);
}

}  // namespace gpurr::reports
