// Finds the device code in the files of a wheel, or of another zip archive.
#pragma once

#include "fatbin/code_file.h"

namespace gpurr::fatbin {

// Unpacks the files that start as code does into nameless files. Fills in `code`'s libraries, units and skipped files.
void findCodeInZip(const Region& zip, Budget& budget, CodeFile& code);

}  // namespace gpurr::fatbin
