// A fat binary: the same code for several GPUs, of which the driver loads one. Only headers are read here.
#pragma once

#include <vector>

#include "fatbin/budget.h"
#include "fatbin/image.h"

namespace gpurr::fatbin {

// Its magic number, version and header size.
constexpr std::string_view kContainerSignature{"\x50\xed\x55\xba\x01\x00\x10\x00", 8};

struct Container {
  Region extent;
  std::vector<Image> images;
};

bool startsAsContainer(ByteView bytes);

// The container at the start of `region`.
Container readContainer(const Region& region, Budget& budget);
// Containers back to back, with nothing but zeros between them.
std::vector<Container> readContainers(const Region& region, Budget& budget);
// Finds containers among other data. Bytes that have a container's signature but not its structure are skipped.
std::vector<Container> searchForContainers(const Region& region, Budget& budget);

}  // namespace gpurr::fatbin
