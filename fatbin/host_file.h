// Finds the device code in programs, libraries, objects, static and zip archives, and in files of device code alone.
#pragma once

#include "fatbin/code_file.h"

namespace gpurr::fatbin {

// Whether the file is of a format that can hold device code.
bool mayHoldCode(ByteView file);

// Reads headers, and of the images no more than their start. The units point into `file`.
CodeFile findCode(ByteView file, const std::string& name);
// The same for any file but a zip archive, within limits that it shares with others.
void findCodeInBinary(const Region& file, Budget& budget, CodeFile& code);

}  // namespace gpurr::fatbin
