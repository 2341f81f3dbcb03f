#include <algorithm>
#include <filesystem>

#include "analysis/code/device_code.h"
#include "cli/check_report.h"
#include "cli/code_input.h"
#include "cli/spelling.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

using fatbin::Fitness;

uint32_t parseDriverVersion(const std::string& text) {
  const auto version = fatbin::parseVersion(text.find('.') == std::string::npos ? text + ".0" : text);
  if (!version || version->major == 0) {
    throw badInput("'{}' is not a CUDA version", text)
        .advising("the one that nvidia-smi calls CUDA Version, as in 12.8");
  }
  return version->major * 1000 + version->minor * 10;
}

class CheckCommand : public Command {
 public:
  Syntax syntax() override {
    return {.name = "check",
            .summary = "Say whether the device code in files or folders can run on a GPU",
            .example = "gpurr check .venv --arch sm_120 --driver 12.8",
            .options = {archOption("The GPU (default: this machine's, with its driver)", gpu_),
                        {"--driver", "X.Y", "The driver's CUDA version (default with --arch: new enough)",
                         [this](const std::string& value) { driver_ = parseDriverVersion(value); }}},
            .flags = {{"--no-jit", "Fail if the driver would have to compile PTX", noJit_},
                      {"--strict", "Fail on kernels that a library seems to keep for other GPUs too", strict_},
                      {"--kernels", "List every kernel, also of the files in a folder", kernels_},
                      jsonFlag(json_)},
            .operands = {{"FILE", "Files or folders", paths_}}};
  }

  int run() override {
    platform_ = choosePlatform();
    const std::string driver = platform_.driverVersion == 0 ? "" : formatDriverVersion(platform_.driverVersion);
    if (!json_) print("on {}{}", platform_.gpu().name(), driver.empty() ? "" : " with a CUDA " + driver + " driver");
    for (const std::string& path : paths_) {
      std::error_code reportedOnOpening;
      if (std::filesystem::is_directory(path, reportedOnOpening)) {
        checkFolder(path);
      } else {
        checkFile(path, Given::byName);
      }
    }
    if (json_) {
      printJson({{"arch", platform_.gpu().name()},
                 {"driver", driver.empty() ? Json() : Json(driver)},
                 {"ok", status_ == exit_status::kFine},
                 {"files", std::move(files_)},
                 {"errors", errors_}});
    }
    if (refusedForJit_ > 0) note(format("--no-jit fails {} that would need JIT", counted(refusedForJit_, "file")));
    return status_;
  }

 private:
  enum class Given : uint8_t { byName, inFolder };

  fatbin::Platform choosePlatform() const {
    if (gpu_) return {gpu_->sm / 10, gpu_->sm % 10, driver_.value_or(0)};
    const Discovery found = thisMachinesGpu();
    const Profile& profile = found.device.profile;
    return {profile[Attribute::computeMajor], profile[Attribute::computeMinor], driver_.value_or(found.driverVersion)};
  }

  void checkFolder(const std::string& folder) {
    const FolderContents contents = findCodeFiles(folder);
    for (const Error& failure : contents.failures) complain(failure);
    const size_t before = checked_;
    for (const std::string& path : contents.files) checkFile(path, Given::inFolder);
    if (checked_ == before) note(format("found no device code in {}", folder));
  }

  // One unreadable file does not hide the verdicts of the others.
  void checkFile(const std::string& path, Given given) {
    try {
      const fatbin::CodeFile file = openCode(path);
      const fatbin::FileVerdict verdict(file, platform_, strict_);
      if (verdict.worst != nullptr || given == Given::byName) report(path, verdict, kernels_ || given == Given::byName);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::badInput) throw;
      complain(error);
    }
  }

  void report(const std::string& path, const fatbin::FileVerdict& verdict, bool inFull) {
    const bool isRefusedForJit = noJit_ && verdict.count(Fitness::jit) > 0;
    if (isRefusedForJit) ++refusedForJit_;
    if (isRefusedForJit || verdict.count(Fitness::cannotRun) > 0) status_ = std::max(status_, exit_status::kFinding);
    if (json_) {
      files_.push_back(jsonOf(path, verdict, inFull));
    } else if (inFull) {
      printLine();
      printVerdictInFull(path, verdict, kernels_ ? SIZE_MAX : kUsualRows);
    } else {
      printVerdictLine(path, verdict);
    }
    ++checked_;
  }

  void complain(const Error& error) {
    tell("error: ", error.what());
    if (!error.advice().empty()) tell("try:   ", error.remedy().text(asFlag));
    errors_.emplace_back(error.what());
    status_ = exit_status::kBadInput;
  }

  std::vector<std::string> paths_;
  std::optional<fatbin::Architecture> gpu_;
  std::optional<uint32_t> driver_;
  bool noJit_ = false;
  bool strict_ = false;
  bool kernels_ = false;
  bool json_ = false;

  fatbin::Platform platform_;
  Json files_ = Json::array();
  std::vector<std::string> errors_;
  size_t checked_ = 0;
  size_t refusedForJit_ = 0;
  int status_ = exit_status::kFine;
};

}  // namespace

std::unique_ptr<Command> checkCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace gpurr::cli
