#include "recorder/collector/stage.h"

#include <algorithm>
#include <cstdlib>

#include "recorder/channel/settings.h"
#include "support/error.h"
#include "support/process.h"

namespace gpurr {
namespace {

namespace fs = std::filesystem;

constexpr std::array kRuntimes = {"libcudart.so", "libcudart.so.12", "libcudart.so.13"};
constexpr const char* kNvtxVariable = "NVTX_INJECTION64_PATH";

// The dynamic linker splits its variables at some characters, and a socket's path is short.
std::string temporaryFolder() {
  constexpr size_t kLongest = 70;
  const char* preferred = std::getenv("TMPDIR");
  const std::string_view folder = preferred != nullptr ? preferred : "";
  const bool usable =
      folder.starts_with('/') && folder.size() <= kLongest && folder.find_first_of(" :;$") == folder.npos;
  return usable ? preferred : "/tmp";
}

void prepend(std::vector<std::string>& environment, const std::string& name, const std::string& value) {
  const auto found =
      std::ranges::find_if(environment, [&](const auto& entry) { return entry.starts_with(name + "="); });
  if (found == environment.end()) return environment.push_back(name + "=" + value);
  found->insert(name.size() + 1, found->size() > name.size() + 1 ? value + ":" : value);
}

}  // namespace

Stage::Stage(const std::string& recorderLibrary, const std::string& driverLibrary,
             const std::optional<VirtualGpu>& virtualGpu) {
  const fs::path recorder = fs::absolute(recorderLibrary);
  for (const std::string& library :
       {recorderLibrary, driverLibrary, virtualGpu ? virtualGpu->runtimeLibrary : driverLibrary}) {
    if (!fs::exists(library)) throw unavailable("a library is missing from this installation: {}", library);
  }
  std::string pattern = temporaryFolder() + "/gpurr-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw systemError("cannot create " + pattern);
  folder_ = pattern;
  fs::create_symlink(recorder, folder_ / "libcuda.so.1");
  fs::create_symlink(recorder, folder_ / "libcuda.so");  // for programs that open the driver by this name
  fs::create_symlink(fs::absolute(driverLibrary), folder_ / kRealDriver);
  if (!virtualGpu) return;
  virtualDevice_ = virtualGpu->name;
  for (const char* name : kRuntimes) fs::create_symlink(fs::absolute(virtualGpu->runtimeLibrary), folder_ / name);
}

Stage::~Stage() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::vector<std::string> Stage::environment() const {
  std::vector<std::string> environment = ownEnvironment();
  if (!virtualDevice_.empty()) {
    // Preloaded too, for programs whose run path leads to NVIDIA's.
    prepend(environment, "LD_PRELOAD", folder_ / kRuntimes.back());
    std::erase_if(environment, [](const std::string& entry) {
      return entry.starts_with(std::string(kVirtualDeviceVariable) + "=");
    });
    prepend(environment, kVirtualDeviceVariable, virtualDevice_);
  }
  prepend(environment, "LD_PRELOAD", folder_ / "libcuda.so.1");
  prepend(environment, "LD_LIBRARY_PATH", folder_);
  prepend(environment, kCollectorVariable, socketPath());
  if (std::getenv(kNvtxVariable) == nullptr) prepend(environment, kNvtxVariable, folder_ / "libcuda.so.1");
  return environment;
}

}  // namespace gpurr
