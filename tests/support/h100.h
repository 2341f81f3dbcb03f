// The H100 that gpu/devices/h100.json describes.
#pragma once

#include <string>

#include "gpu/partition.h"

namespace gpurr::test {

const Device& h100();
Partition onH100(std::string_view spelling);

std::string sourcePath(const std::string& relative);

}  // namespace gpurr::test
