#include "traces/output_file.h"

#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "support/error.h"

namespace gpurr {
namespace {

namespace fs = std::filesystem;

// A new name is written to directly, so that a writer that is killed leaves its trace where it is expected.
std::string pathWhileWriting(const std::string& path) {
  OutputFile::requireWritable(path);
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored)) ? format("{}.{}.partial", path, getpid()) : path;
}

}  // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), file_(File::createPrivate(pathWhileWriting(path_))) {}

OutputFile::~OutputFile() {
  if (!kept_) unlink(file_.name().c_str());
}

void OutputFile::requireWritable(const std::string& path, const std::string& input) {
  std::error_code ignored;
  if (!fs::path(path).has_filename() || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))) {
    throw badInput("cannot write to '{}', which is not a regular file", path);
  }
  if (fs::equivalent(path, input, ignored)) {
    throw badInput("{} is both the input and the output", path).advising("another name for -o");
  }
  const fs::path folder = fs::absolute(path, ignored).parent_path();
  if (access(folder.c_str(), W_OK | X_OK) != 0) throw systemError("cannot write " + path, ErrorKind::badInput);
}

void OutputFile::commit() {
  kept_ = true;
  if (file_.name() != path_ && std::rename(file_.name().c_str(), path_.c_str()) != 0) {
    throw systemError(format("cannot rename {} to {}", file_.name(), path_));
  }
}

const std::string& OutputFile::keepUnfinished() {
  kept_ = true;
  return file_.name();
}

}  // namespace gpurr
