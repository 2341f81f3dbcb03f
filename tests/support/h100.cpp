#include "tests/support/h100.h"

#include "gpu/device_file.h"
#include "gpu/partition_spec.h"

namespace gpurr::test {

std::string sourcePath(const std::string& relative) { return GPURR_SOURCE_DIR "/" + relative; }

const Device& h100() {
  static const Device device = loadDevice("h100");
  return device;
}

Partition onH100(std::string_view spelling) {
  Notes notes;
  return PartitionSpec(spelling).resolve(h100().topology, notes);
}

}  // namespace gpurr::test
