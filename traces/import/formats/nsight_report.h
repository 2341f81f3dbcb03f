// A .nsys-rep has a private format, which only Nsight Systems itself can read.
#pragma once

#include "support/file.h"

namespace gpurr::inline traces {

// Has the nsys on the PATH make an SQLite export, which has no name and goes when it is closed.
File exportedByNsys(const File& report);

}  // namespace gpurr::inline traces
