// Finds the device code in programs, libraries, objects and archives, and in files of device code alone.
#pragma once

#include "fatbin/code_file.h"

namespace gpurr::fatbin {

// Whether the file is of a format that can hold device code.
bool mayHoldCode(ByteView file);

// Reads headers, and of the images no more than their start. The units point into `file`.
CodeFile findCode(ByteView file, const std::string& name);

}  // namespace gpurr::fatbin
