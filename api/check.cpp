#include "api/check.h"

#include <filesystem>

#include "analysis/code/device_code.h"
#include "api/files.h"
#include "api/this_gpu.h"
#include "fatbin/skipped_files.h"
#include "support/diagnostics.h"

namespace gpurr::api {
namespace {

std::vector<fatbin::Platform> platformsOf(const CheckRequest& request) {
  std::vector<fatbin::Platform> platforms;
  platforms.reserve(request.gpus.size());
  for (const fatbin::Architecture gpu : request.gpus)
    platforms.push_back({gpu.sm / 10, gpu.sm % 10, request.driverVersion.value_or(0)});
  if (!platforms.empty()) return platforms;
  const Discovery found = thisMachinesGpu();
  const Profile& profile = found.device.profile;
  return {{profile[Attribute::computeMajor], profile[Attribute::computeMinor],
           request.driverVersion.value_or(found.driverVersion)}};
}

class Checker {
 public:
  Checker(const CheckRequest& request, const Context& context, CheckResult& result)
      : request_(request), context_(context), result_(result) {}

  void checkFolder(const std::string& folder) {
    const FolderContents contents = findCodeFiles(folder);
    const size_t listedBefore = result_.byGpu.front().files.size();
    const size_t errorsBefore = result_.errors.size();
    std::ranges::copy(contents.failures, std::back_inserter(result_.errors));
    for (const fatbin::Skipped& skipped : contents.skipped) skip(skipped);
    bool anyWasRead = false;
    for (const std::string& path : contents.files) anyWasRead |= checkFile(path, /*wasNamed=*/false);
    if (result_.errors.size() > errorsBefore) return;
    if (!anyWasRead) {
      result_.errors.push_back(badInput("nothing in {} could be read: {}", folder, whatIsThere(contents)));
    } else if (result_.byGpu.front().files.size() == listedBefore) {
      context_.note(diagnostics::noCodeInFolder(folder));
    }
  }

  // Returns whether it was read. An archive is not, if all that could hold code in it was skipped.
  bool checkFile(const std::string& path, bool wasNamed) {
    try {
      const auto code = std::make_shared<const fatbin::CodeFile>(openCode(path, context_));
      std::ranges::copy(code->skipped, std::back_inserter(result_.skipped));
      if (code->wasAllSkipped() && wasNamed) throw badInput("nothing in {} could be read", path);
      // Each library of a wheel is loaded by itself, so another's code does not make up for what it lacks.
      for (const auto& library : code->libraries) judge(library, /*wasNamed=*/false);
      if (code->libraries.empty()) judge(code, wasNamed);
      return !code->wasAllSkipped();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::badInput) throw;
      if (!wasNamed && !fatbin::isWheel(path) && isZipFile(path)) {
        skip({path, error.what()});
      } else {
        result_.errors.push_back(error);
      }
      return false;
    }
  }

 private:
  static std::string whatIsThere(const FolderContents& contents) {
    constexpr size_t kMostNamed = 3;
    std::vector<std::string> names = contents.others;
    if (!contents.files.empty() || !contents.skipped.empty()) return "all that may hold device code was skipped";
    if (names.empty()) return "it holds no files";
    return "it holds only files of other formats: " + joinedAtMost(kMostNamed, names);
  }

  void skip(const fatbin::Skipped& skipped) {
    context_.note(diagnostics::fileSkipped(skipped.file, skipped.reason));
    result_.skipped.push_back(skipped);
  }

  void judge(const std::shared_ptr<const fatbin::CodeFile>& code, bool wasNamed) {
    bool isRefusedForJit = false;
    for (CheckedGpu& gpu : result_.byGpu) {
      const fatbin::FileVerdict& verdict =
          gpu.files.emplace_back(code, gpu.platform, request_.isStrict, wasNamed).verdict;
      const bool needsRefusedJit = request_.refusesJit && verdict.count(fatbin::Fitness::jit) > 0;
      if (needsRefusedJit || verdict.count(fatbin::Fitness::cannotRun) > 0) gpu.allCanRun = result_.allCanRun = false;
      isRefusedForJit = isRefusedForJit || needsRefusedJit;
      if (verdict.worst == nullptr && !wasNamed) gpu.files.pop_back();
    }
    if (isRefusedForJit) ++result_.refusedForJit;
  }

  const CheckRequest& request_;
  const Context& context_;
  CheckResult& result_;
};

}  // namespace

CheckResult check(const CheckRequest& request, const Context& context) {
  CheckResult result;
  for (const fatbin::Platform& platform : platformsOf(request)) result.byGpu.emplace_back().platform = platform;
  Checker checker(request, context, result);
  for (const std::string& path : request.paths) {
    std::error_code reportedOnOpening;
    if (std::filesystem::is_directory(path, reportedOnOpening)) {
      checker.checkFolder(path);
    } else {
      checker.checkFile(path, /*wasNamed=*/true);
    }
  }
  return result;
}

}  // namespace gpurr::api
