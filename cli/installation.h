// Where gpurr's other files are: relative to the executable, so that all can be moved together.
#pragma once

#include <filesystem>
#include <string>

namespace gpurr::cli {

inline std::string installedLibrary(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / name;
}

}  // namespace gpurr::cli
