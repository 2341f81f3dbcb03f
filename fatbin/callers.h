// Which kernels of an image call a function that the driver supplies, such as cudaGraphSetConditional.
#pragma once

#include <set>

#include "fatbin/image.h"

namespace gpurr::fatbin {

struct Callers {
  std::set<std::string, std::less<>> kernels;
  bool mayBeAny = false;  // a device function calls it, and any kernel might call that

  bool mayInclude(std::string_view kernel) const { return mayBeAny || kernels.contains(kernel); }
};

// Of the functions whose names contain `name`. `unpacked` is a cubin or PTX. Throws if it is corrupt.
Callers callersOf(std::string_view name, ImageKind kind, const Region& unpacked);

}  // namespace gpurr::fatbin
