#include "support/destination.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <filesystem>

#include "support/error.h"
#include "support/text.h"

namespace gpurr {
namespace {

namespace fs = std::filesystem;

// Such a link stands for the open file, with its position. The name that it shows may be gone, or may not be a file's.
std::optional<int> ownDescriptorAt(const fs::path& link) {
  std::error_code ignored;
  const auto number = parseUnsigned(link.filename().native());
  if (!number || *number > INT_MAX || !fs::equivalent(link.parent_path(), "/proc/self/fd", ignored))
    return std::nullopt;
  return static_cast<int>(*number);
}

}  // namespace

Destination::Destination(const std::string& output) : name(output), path(output) {
  if (output == "-") {
    isStream = true;
    descriptor = STDOUT_FILENO;
    return;
  }
  // The kernel follows the links first, so that it refuses loops, and links that others left in a shared folder.
  struct stat status{};
  if (stat(output.c_str(), &status) != 0 && errno != ENOENT)
    throw systemError("cannot write " + output, ErrorKind::badInput);

  fs::path end = output;
  for (std::error_code ignored; !descriptor && fs::is_symlink(end, ignored);) {
    descriptor = ownDescriptorAt(end);
    end = end.parent_path() / fs::read_symlink(end);
  }
  isStream = descriptor || S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode);
  if (!isStream) path = end;
}

File Destination::open() const {
  const int opened =
      descriptor ? fcntl(*descriptor, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
  if (opened < 0) throw systemError("cannot write " + name, ErrorKind::badInput);
  return {opened, name};
}

}  // namespace gpurr
