#include <set>

#include "cli/command.h"
#include "cli/json.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "driver/discovery.h"
#include "gpu/occupancy.h"
#include "gpu/partition.h"
#include "support/error.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

void printGpcs(const Topology& topology) {
  Table table({"GPC", "SMs", "SM ids (mask bits)"});
  for (const Topology::Gpc& gpc : topology.gpcs()) {
    std::set<uint32_t> bits;
    for (const SmId sm : gpc) bits.insert(number(topology.maskBitOf(sm)));
    table.add({std::to_string(&gpc - topology.gpcs().data()), std::to_string(gpc.size()),
               format("{} ({}){}", formatSms(gpc), asRanges({bits.begin(), bits.end()}),
                      topology.isLoneTpc(gpc) ? ", a lone TPC" : "")});
  }
  table.print();
}

bool hasGreenContexts(const Discovery& found) { return found.driverVersion >= 12050; }

void printText(const Discovery& found) {
  const auto& [profile, topology] = found.device;
  const SmResources sm = resourcesOfSm(profile);
  print("{} ({}), {} SMs, {}, CUDA driver {}", profile.name, profile.architecture(), profile.smCount(),
        formatSize(profile.memoryBytes), formatDriverVersion(found.driverVersion));
  print("each SM     {} blocks, {} warps, {} registers, {} of shared memory", sm.blocks, sm.warps, sm.registers,
        formatSize(sm.sharedBytes));
  print("times       {}", !found.hasStamps ? "from events in a replay, and none in a recording"
                                           : "from QMD stamps, layout " + found.qmdLayout);
  if (!found.sharing.empty()) print("shared      by {}, so other processes can change a replay's times", found.sharing);
  print("placement   {}", found.hasStamps ? "of every block" : "only in the simulator");
  if (!topology.measured()) {
    print("partitions  {}, and not by masks: {}",
          hasGreenContexts(found) ? "by green contexts" : "not by green contexts before driver 12.5",
          found.whyNoPartitions);
    return print("run         does not work, nor do the mask libraries");
  }
  print("partitions  any set of its {} TPCs", topology.tpcs().size());
  printLine();
  printGpcs(topology);
}

class DeviceCommand : public Command {
 public:
  Syntax syntax() override {
    return {.name = "device",
            .summary = "Show this GPU's profile and topology, and what works on it",
            .example = "CUDA_VISIBLE_DEVICES=1 gpurr device",
            .flags = {jsonFlag(json_)}};
  }

  int run() override {
    const Discovery found = discoverOrAdvise();
    if (!json_) {
      printText(found);
      return exit_status::kFine;
    }
    Json json = jsonOf(found.device);
    json["driver"] = formatDriverVersion(found.driverVersion);
    json["qmd_layout"] = found.qmdLayout.empty() ? Json() : Json(found.qmdLayout);
    json["stamps"] = found.hasStamps;
    json["sharing"] = found.sharing.empty() ? Json() : Json(found.sharing);
    json["partitions"] = found.device.topology.measured();
    json["mechanism"] = found.device.topology.measured() ? Json("qmd")
                        : hasGreenContexts(found)        ? Json("green")
                                                         : Json();
    if (!found.whyNoPartitions.empty()) json["why_no_partitions"] = found.whyNoPartitions;
    printJson(json);
    return exit_status::kFine;
  }

 private:
  static Discovery discoverOrAdvise() {
    try {
      return discoverFirstGpu();
    } catch (const Error& error) {
      throw error.advice().empty() ? error.advising("info, dump, compare and replay --backend sim need no GPU") : error;
    }
  }

  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> deviceCommand() { return std::make_unique<DeviceCommand>(); }

}  // namespace gpurr::cli
