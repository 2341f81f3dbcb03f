#include "api/fatbin.h"

#include "cli/options/common.h"
#include "cli/output/terminal.h"
#include "reports/fatbin.h"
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
            .summary = "List the device code in a program, library, wheel, archive, fat binary, cubin, PTX or trace",
            .example = "gpurr fatbin libkernels.so --kernels --arch sm_90 --block 128",
            .arguments = {{"FILE", "The file to read", request_.file}},
            .options = {archOption("Show occupancy on these GPUs (default: this machine's)", request_.gpus),
                        {"--block", "THREADS", "Show occupancy with blocks of this size (default: up to 256)",
                         [this](const std::string& value) { request_.threads = parseThreads(value); }},
                        {"--dynamic-shared", "SIZE", "Show occupancy with this much dynamic shared memory",
                         [this](const std::string& value) { request_.dynamicSharedBytes = parseSharedBytes(value); }},
                        {"--extract", "DIR", "Write the images into this folder",
                         [this](const std::string& value) { request_.extractTo = value; }}},
            .flags = {
                {"--kernels", "List each kernel's resources, parameters and launch bounds", request_.withKernels},
                {"--all", "Also list the relocatable code that a linked file keeps and never loads",
                 request_.withPrelinked},
                {"--skip-hidden", "Leave out code outside the usual sections, as cuobjdump does", request_.skipsHidden},
                jsonFlag(json_)}};
  }

  int run() override {
    const api::CodeListing report = api::listCode(request_, terminalContext());
    if (json_) {
      reports::writeJson(standardOutput(), report);
    } else {
      reports::writeText(standardOutput(), report);
    }
    if (const size_t left = report.prelinkedLeftOut; left > 0) {
      note(format("left out {} that the device linker has already used; --all lists them", counted(left, "image")));
    }
    if (request_.extractTo) note(format("wrote {} to {}", counted(report.images.size(), "file"), *request_.extractTo));
    return exit_status::kFine;
  }

 private:
  api::FatbinRequest request_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> fatbinCommand() { return std::make_unique<FatbinCommand>(); }

}  // namespace gpurr::cli
