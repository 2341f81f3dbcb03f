#include "tests/support/h100.h"

#include <nlohmann/json.hpp>

#include "gpu/partition_spec.h"
#include "support/file.h"

namespace gpurr::test {

std::string sourcePath(const std::string& relative) { return GPURR_SOURCE_DIR "/" + relative; }

const Device& h100() {
  static const Device device = [] {
    const auto json =
        nlohmann::json::parse(textOf(File::openToRead(sourcePath("tests/data/h100/topology.json")).readAll()));
    Profile profile{json["name"], 80 * kGiB, {}};
    for (const auto& [id, value] : json["driver_attributes"].items()) {
      profile.attributes[static_cast<Attribute>(std::stoi(id))] = value;
    }
    return Device{profile, Topology(json["mask_bit_of_sm"], json["gpcs"])};
  }();
  return device;
}

Partition onH100(std::string_view spelling) {
  std::vector<std::string> notes;
  return PartitionSpec(spelling).resolve(h100().topology, notes);
}

}  // namespace gpurr::test
