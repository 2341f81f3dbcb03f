// Says whether the device code in files or folders can run on a GPU.
#pragma once

#include <list>

#include "api/context.h"
#include "fatbin/file_verdict.h"

namespace gpurr::api {

struct CheckRequest {
  std::vector<std::string> paths;           // files or folders
  std::optional<fatbin::Architecture> gpu;  // the default is this machine's, with its driver
  std::optional<uint32_t> driverVersion;    // as in 12080; with a named GPU, the default is one that is new enough
  bool refusesJit = false;
  bool isStrict = false;  // also judges the kernels that a library seems to keep for other GPUs
};

struct CheckedFile {
  CheckedFile(fatbin::CodeFile file, const fatbin::Platform& platform, bool isStrict, bool isNamed)
      : code(std::move(file)), verdict(code, platform, isStrict), wasNamed(isNamed) {}

  fatbin::CodeFile code;
  fatbin::FileVerdict verdict;
  bool wasNamed;  // rather than found in a folder
};

struct CheckResult {
  fatbin::Platform platform;
  std::list<CheckedFile> files;  // without those in a folder that hold no device code
  std::vector<Error> errors;     // a file that cannot be read does not stop the others from being checked
  size_t refusedForJit = 0;
  bool allCanRun = true;
};

CheckResult check(const CheckRequest& request, const Context& context = {});

}  // namespace gpurr::api
