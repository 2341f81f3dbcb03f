#include "api/check.h"

#include <filesystem>

#include "analysis/code/device_code.h"
#include "api/files.h"
#include "api/this_gpu.h"
#include "support/diagnostics.h"

namespace gpurr::api {
namespace {

fatbin::Platform platformOf(const CheckRequest& request) {
  if (request.gpu) return {request.gpu->sm / 10, request.gpu->sm % 10, request.driverVersion.value_or(0)};
  const Discovery found = thisMachinesGpu();
  const Profile& profile = found.device.profile;
  return {profile[Attribute::computeMajor], profile[Attribute::computeMinor],
          request.driverVersion.value_or(found.driverVersion)};
}

void checkFile(const std::string& path, bool wasNamed, const CheckRequest& request, const Context& context,
               CheckResult& result) {
  try {
    const CheckedFile& file =
        result.files.emplace_back(openCode(path, context), result.platform, request.isStrict, wasNamed);
    const bool isRefusedForJit = request.refusesJit && file.verdict.count(fatbin::Fitness::jit) > 0;
    if (isRefusedForJit) ++result.refusedForJit;
    if (isRefusedForJit || file.verdict.count(fatbin::Fitness::cannotRun) > 0) result.allCanRun = false;
    if (file.verdict.worst == nullptr && !wasNamed) result.files.pop_back();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::badInput) throw;
    result.errors.push_back(error);
  }
}

void checkFolder(const std::string& folder, const CheckRequest& request, const Context& context, CheckResult& result) {
  const FolderContents contents = findCodeFiles(folder);
  std::ranges::copy(contents.failures, std::back_inserter(result.errors));
  const size_t before = result.files.size();
  for (const std::string& path : contents.files) checkFile(path, /*wasNamed=*/false, request, context, result);
  if (result.files.size() == before) context.note(diagnostics::noCodeInFolder(folder));
}

}  // namespace

CheckResult check(const CheckRequest& request, const Context& context) {
  CheckResult result{platformOf(request)};
  for (const std::string& path : request.paths) {
    std::error_code reportedOnOpening;
    if (std::filesystem::is_directory(path, reportedOnOpening)) {
      checkFolder(path, request, context, result);
    } else {
      checkFile(path, /*wasNamed=*/true, request, context, result);
    }
  }
  return result;
}

}  // namespace gpurr::api
