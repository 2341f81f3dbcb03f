// Opens whatever can hold device code, traces included.
#pragma once

#include "fatbin/code_file.h"

namespace gpurr::inline analysis {

struct DeviceCode {
  fatbin::CodeFile file;
  std::vector<std::string> gaps;  // of a trace that is incomplete
};

DeviceCode openDeviceCode(const std::string& path);
bool isZipFile(const std::string& path);

struct FolderContents {
  std::vector<std::string> files;  // sorted; a file that several links lead to is listed once
  std::vector<Error> failures;     // for files and folders that could not be read
  std::vector<fatbin::Skipped> skipped;
  std::vector<std::string> others;  // which nothing suggests to hold device code
};

// The files that may hold device code under a folder. Links to folders are not followed.
FolderContents findCodeFiles(const std::string& folder);

}  // namespace gpurr::inline analysis
