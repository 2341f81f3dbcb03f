#include "support/installation.h"

#include <cstdlib>
#include <filesystem>

namespace gpurr {

// The CMake package defines this in every program that links the library.
[[gnu::weak]] const char* packageFolder();

std::string installedFile(std::string_view relativePath) {
  namespace fs = std::filesystem;
  if (const char* home = std::getenv("GPURR_HOME"); home != nullptr && *home != '\0')
    return fs::absolute(home) / relativePath;
  if (packageFolder != nullptr) return fs::path(packageFolder()) / relativePath;
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / relativePath;
}

}  // namespace gpurr
