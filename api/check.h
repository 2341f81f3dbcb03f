// Says whether the device code in files or folders can run on some GPUs.
#pragma once

#include <list>

#include "api/context.h"
#include "fatbin/file_verdict.h"

namespace gpurr::api {

struct CheckRequest {
  std::vector<std::string> paths;          // files or folders
  std::vector<fatbin::Architecture> gpus;  // the default is this machine's, with its driver
  std::optional<uint32_t> driverVersion;   // as in 12080; with a named GPU, the default is one that is new enough
  bool refusesJit = false;
  bool isStrict = false;  // also judges the kernels that a library seems to keep for other GPUs
};

struct CheckedFile {
  CheckedFile(std::shared_ptr<const fatbin::CodeFile> file, const fatbin::Platform& platform, bool isStrict,
              bool isNamed)
      : code(std::move(file)), verdict(*code, platform, isStrict), wasNamed(isNamed) {}

  std::shared_ptr<const fatbin::CodeFile> code;
  fatbin::FileVerdict verdict;
  bool wasNamed;  // rather than found in a folder or a zip archive
};

struct CheckedGpu {
  fatbin::Platform platform;
  std::list<CheckedFile> files;  // without those in a folder or a zip archive that hold no device code
  bool allCanRun = true;
};

struct CheckResult {
  std::list<CheckedGpu> byGpu;  // in the order of the request
  std::vector<Error> errors;    // a file that cannot be read does not stop the others from being checked
  std::vector<fatbin::Skipped> skipped;
  size_t refusedForJit = 0;
  bool allCanRun = true;
};

CheckResult check(const CheckRequest& request, const Context& context = {});

}  // namespace gpurr::api
