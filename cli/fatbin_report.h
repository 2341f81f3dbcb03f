// What `gpurr fatbin` prints.
#pragma once

#include "analysis/code/kernel_occupancy.h"
#include "fatbin/listing.h"

namespace gpurr::cli {

struct FatbinReport {
  const fatbin::CodeFile& file;
  std::vector<fatbin::Listed> images;
  bool withKernels = false;
  std::optional<OccupancyQuestion> occupancy;
  std::vector<std::string> extractedAs;  // for each image, or empty

  std::optional<KernelOccupancy> occupancyOf(const fatbin::Kernel& kernel, const fatbin::Image& image) const {
    return occupancy ? gpurr::occupancyOf(kernel, image, *occupancy) : std::nullopt;
  }
};

void printAsText(const FatbinReport& report);
void printAsJson(const FatbinReport& report);

}  // namespace gpurr::cli
