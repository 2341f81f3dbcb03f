#include "replayer/extract/folder_writer.h"

#include <sys/stat.h>
#include <unistd.h>

#include "replayer/extract/folder_templates.h"
#include "replayer/extract/launch_source.h"
#include "support/error.h"

namespace gpurr::inline replayer {
namespace {

namespace fs = std::filesystem;

std::string filledIn(std::string_view pattern, const std::vector<std::pair<std::string, std::string>>& values) {
  std::string text(pattern);
  for (const auto& [name, value] : values) {
    for (size_t at = 0; (at = text.find(name, at)) != std::string::npos; at += value.size())
      text.replace(at, name.size(), value);
  }
  return text;
}

class Writer : Immovable {
 public:
  explicit Writer(fs::path folder) : folder_(std::move(folder)) {}
  ~Writer() {
    std::error_code ignored;
    for (; !made_.empty(); made_.pop_back()) fs::remove(made_.back(), ignored);
  }

  // Only its owner may read it, as with a trace.
  void makeFolder(const fs::path& name) {
    const fs::path path = folder_ / name;
    if (fs::is_directory(path)) return;
    if (mkdir(path.c_str(), S_IRWXU) != 0) throw systemError("cannot create " + path.string());
    made_.push_back(path);
  }
  void write(const std::string& name, ByteView bytes) {
    const File file = File::createPrivate(folder_ / name);
    made_.push_back(folder_ / name);
    file.write(bytes);
    written_ += bytes.size();
  }
  void write(const std::string& name, std::string_view text) { write(name, bytesOfText(text)); }

  uint64_t commit() {
    made_.clear();
    return written_;
  }

 private:
  fs::path folder_;
  std::vector<fs::path> made_;
  uint64_t written_ = 0;
};

}  // namespace

void requireNewFolder(const fs::path& folder) {
  if (folder.empty() || folder == "-") throw badInput("the output must be a folder");
  std::error_code error;
  const bool exists = fs::exists(fs::symlink_status(folder, error));
  if (exists && !(fs::is_directory(folder, error) && fs::is_empty(folder, error)))
    throw badInput("{} is there already, and is no empty folder", folder.string())
        .advising("another name, or remove it");
  const fs::path parent = exists ? folder : (fs::absolute(folder) / "..").lexically_normal();
  if (access(parent.c_str(), W_OK | X_OK) != 0)
    throw systemError("cannot write " + folder.string(), ErrorKind::badInput);
}

uint64_t writeFolder(const fs::path& folder, const Capture& capture, const KernelCode& code,
                     std::span<const Tolerance> tolerances, const std::optional<GpgpuSimForm>& form) {
  requireNewFolder(folder);
  Writer writer(folder);
  for (const char* name : {"", "memory", "expected"}) writer.makeFolder(name);
  for (const Capture::Stretch& input : capture.inputs) writer.write("memory/" + fileOf(capture, input), input.bytes);
  for (const Capture::Result& result : capture.results)
    writer.write("expected/" + fileOf(capture, result), result.bytes);
  if (!code.ptx.empty()) writer.write("kernel.ptx", code.ptx);
  if (code.file != "kernel.ptx" || code.ptx.empty()) writer.write(code.file, code.module);

  const std::string target = form ? "gpgpu_sim" : "gpu";
  // The title comes last, so that nothing in it is taken for a blank to fill.
  const std::vector<std::pair<std::string, std::string>> values = {
      {"@USAGE@", std::string(folderTemplate(target + ".md"))},
      {"@SMS@", form ? std::to_string(form->smCount()) : ""},
      {"@ARCHITECTURE@", form ? std::to_string(form->architecture()) : ""},
      {"@LAUNCH@", titleOf(capture)}};
  writer.write("launch.cpp", launchSourceOf(capture, code, tolerances));
  writer.write("reproducer.h", folderTemplate("reproducer.h"));
  writer.write("main.cpp", folderTemplate(target + ".cpp"));
  writer.write("README.md", filledIn(folderTemplate("about.md"), values));
  writer.write("Makefile", filledIn(folderTemplate(target + ".mk"), values));
  return writer.commit();
}

}  // namespace gpurr::inline replayer
