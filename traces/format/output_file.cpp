#include "traces/format/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <filesystem>

#include "support/destination.h"
#include "support/error.h"

namespace gpurr::inline traces {
namespace {

namespace fs = std::filesystem;

std::string partialName(const std::string& path, const File& file) {
  return format("{}.{}-{}.partial", path, getpid(), file.descriptor());
}

}  // namespace

OutputFile::OutputFile(const std::string& path) {
  requireWritable(path);
  const Destination destination(path);
  path_ = destination.path;
  if (destination.isStream) {
    file_ = destination.open();
    name_ = path_;
    isRevealed_ = kept_ = true;
    return;
  }
  int descriptor =
      ::open(fs::absolute(path_).parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) {
    // NFS, for one, has no nameless files.
    constexpr std::string_view kSuffix = ".partial";
    name_ = format("{}.XXXXXX{}", path_, kSuffix);
    descriptor = mkostemps(name_.data(), kSuffix.size(), O_CLOEXEC);
  }
  if (descriptor < 0) throw systemError("cannot create " + path_, ErrorKind::badInput);
  file_ = File(descriptor, path_);
}

OutputFile::~OutputFile() {
  if (!kept_ && !name_.empty()) unlink(name_.c_str());
}

void OutputFile::requireWritable(const std::string& path, const std::string& input) {
  std::error_code ignored;
  if (fs::path(path).filename().native().size() > NAME_MAX)
    throw badInput("cannot write {}: the name is too long", path);
  const Destination destination(path);
  if (fs::is_regular_file(path, ignored) && fs::equivalent(path, input, ignored)) {
    throw badInput("{} is both the input and the output", path).advising("another name for -o");
  }
  if (destination.isStream) return;
  const fs::path file = destination.path;
  if (!file.has_filename() || (fs::exists(file, ignored) && !fs::is_regular_file(file, ignored))) {
    throw badInput("cannot write to '{}', which is not a regular file or a pipe", path);
  }
  const fs::path folder = fs::absolute(file, ignored).parent_path();
  if (access(folder.c_str(), W_OK | X_OK) != 0) throw systemError("cannot write " + path, ErrorKind::badInput);
}

void OutputFile::reveal(const std::string& path) {
  requireWritable(path);
  const Destination destination(path);
  if (destination.isStream) throw badInput("cannot put a file in the place of {}, which is not one", path);
  path_ = destination.path;
  std::error_code ignored;
  moveTo(fs::exists(fs::symlink_status(path_, ignored)) ? partialName(path_, file_) : path_);
  isRevealed_ = true;
}

void OutputFile::commit() {
  keepUnfinished();
  if (name_ != path_) moveTo(path_);
}

const std::string& OutputFile::keepUnfinished() {
  if (!isRevealed_) reveal(path_);
  kept_ = true;
  return name_;
}

void OutputFile::moveTo(const std::string& name) {
  if (name_.empty()) {
    const std::string nameless = format("/proc/self/fd/{}", file_.descriptor());
    if (linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
      throw systemError("cannot create " + name, ErrorKind::badInput);
  } else if (std::rename(name_.c_str(), name.c_str()) != 0) {
    throw systemError(format("cannot rename {} to {}", name_, name));
  }
  name_ = name;
}

}  // namespace gpurr::inline traces
