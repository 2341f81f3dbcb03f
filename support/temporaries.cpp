#include "support/temporaries.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "support/error.h"

namespace gpurr {

std::string folderForTemporaries() {
  const char* preferred = std::getenv("TMPDIR");
  return preferred != nullptr && *preferred != 0 ? preferred : "/tmp";
}

File namelessTemporaryFile(const std::string& name) {
  std::string path = folderForTemporaries() + "/gpurr-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw systemError("cannot create the temporary file " + path).advising("set TMPDIR");
  unlink(path.c_str());
  return {descriptor, name};
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string pattern = parent / "gpurr-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw systemError("cannot create a folder in " + parent.string());
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace gpurr
