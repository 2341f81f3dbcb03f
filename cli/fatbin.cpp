#include "cli/code_input.h"
#include "cli/fatbin_report.h"
#include "cli/terminal.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

uint32_t parseThreads(const std::string& text) {
  const uint64_t threads = parseUnsigned(text).value_or(0);
  if (threads < 1 || threads > 1024) throw badInput("'{}' is not a number of threads from 1 to 1024", text);
  return static_cast<uint32_t>(threads);
}

uint32_t parseSharedBytes(const std::string& text) {
  const uint64_t bytes = parseSize(text);
  if (bytes > kGiB) throw badInput("no block has {} of shared memory", text);
  return static_cast<uint32_t>(bytes);
}

class FatbinCommand : public Command {
 public:
  Syntax syntax() override {
    return {.name = "fatbin",
            .summary = "List the device code in a program, library, object, archive, fat binary, cubin, PTX or trace",
            .example = "gpurr fatbin libkernels.so --kernels --arch sm_90 --block 128",
            .arguments = {{"FILE", "The file to read", path_}},
            .options = {archOption("Show occupancy on this GPU (default: this machine's)", gpu_),
                        {"--block", "THREADS", "Show occupancy with blocks of this size (default: up to 256)",
                         [this](const std::string& value) { threads_ = parseThreads(value); }},
                        {"--dynamic-shared", "SIZE", "Show occupancy with this much dynamic shared memory",
                         [this](const std::string& value) { dynamicShared_ = parseSharedBytes(value); }},
                        {"--extract", "DIR", "Write the images into this folder",
                         [this](const std::string& value) { folder_ = value; }}},
            .flags = {{"--kernels", "List each kernel's resources, parameters and launch bounds", kernels_},
                      {"--all", "Also list the relocatable code that a linked file keeps and never loads", all_},
                      {"--skip-hidden", "Leave out code outside the usual sections, as cuobjdump does", skipHidden_},
                      jsonFlag(json_)}};
  }

  int run() override {
    fatbin::CodeFile file = openCode(path_);
    if (skipHidden_)
      std::erase_if(file.units, [](const auto& unit) { return unit.role == fatbin::Unit::Role::hidden; });
    FatbinReport report{.file = file, .images = listImages(file, all_), .occupancy = occupancyQuestion()};
    report.withKernels = kernels_ || report.occupancy;
    if (report.withKernels) readDeclarations(file, report.images);
    if (folder_) report.extractedAs = extract(file, report.images, *folder_);
    if (json_) {
      printAsJson(report);
    } else {
      printAsText(report);
    }
    if (const size_t left = listImages(file, true).size() - report.images.size(); left > 0) {
      note(format("left out {} that the device linker has already used; --all lists them", counted(left, "image")));
    }
    if (folder_) note(format("wrote {} to {}", counted(report.images.size(), "file"), *folder_));
    return exit_status::kFine;
  }

 private:
  std::optional<OccupancyQuestion> occupancyQuestion() const {
    if (!gpu_ && !threads_ && !dynamicShared_) return std::nullopt;
    return OccupancyQuestion{gpu_ ? profileOfArchitecture(*gpu_) : thisMachinesGpu().device.profile, threads_,
                             dynamicShared_.value_or(0)};
  }

  std::string path_;
  std::optional<fatbin::Architecture> gpu_;
  std::optional<uint32_t> threads_;
  std::optional<uint32_t> dynamicShared_;
  std::optional<std::string> folder_;
  bool kernels_ = false;
  bool all_ = false;
  bool skipHidden_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> fatbinCommand() { return std::make_unique<FatbinCommand>(); }

}  // namespace gpurr::cli
