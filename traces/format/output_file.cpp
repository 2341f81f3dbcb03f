#include "traces/format/output_file.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "support/error.h"

namespace gpurr::inline traces {
namespace {

namespace fs = std::filesystem;

// A new name is written to directly, so that a writer that is killed leaves its trace where it is expected.
std::string pathWhileWriting(const std::string& path) {
  OutputFile::requireWritable(path);
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored)) ? format("{}.{}.partial", path, getpid()) : path;
}

// A signal handler can reach nothing but globals. A recording blocks these signals, and so keeps its trace.
std::atomic<const char*> unfinished = nullptr;

void removeAndDie(int signal) {
  if (const char* path = unfinished) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void removeIfInterrupted(const char* path) {
  unfinished = path;
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(signal, removeAndDie) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

void keepIfInterrupted(const char* path) { unfinished.compare_exchange_strong(path, nullptr); }

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)), file_(File::createPrivate(pathWhileWriting(path_))) {
  removeIfInterrupted(file_.name().c_str());
}

OutputFile::~OutputFile() {
  keepIfInterrupted(file_.name().c_str());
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
  keepIfInterrupted(file_.name().c_str());
  kept_ = true;
  if (file_.name() != path_ && std::rename(file_.name().c_str(), path_.c_str()) != 0) {
    throw systemError(format("cannot rename {} to {}", file_.name(), path_));
  }
}

const std::string& OutputFile::keepUnfinished() {
  keepIfInterrupted(file_.name().c_str());
  kept_ = true;
  return file_.name();
}

}  // namespace gpurr::inline traces
