#include "recorder/collector/stage.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "gpu/fence.h"
#include "recorder/channel/settings.h"
#include "recorder/channel/socket.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/process.h"

namespace gpurr::inline recorder {
namespace {

namespace fs = std::filesystem;

constexpr std::array kRuntimes = {"libcudart.so", "libcudart.so.12", "libcudart.so.13"};
constexpr const char* kNcclPluginVariable = "NCCL_PROFILER_PLUGIN";
constexpr const char* kCollectorSocket = "collector";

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

bool othersCanRead(const fs::path& file) {
  const auto allows = [](const fs::path& path, fs::perms wanted) {
    return (fs::status(path).permissions() & wanted) == wanted;
  };
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (!allows(folder, fs::perms::others_exec)) return false;
  }
  return allows(file, fs::perms::others_read);
}

bool allowsCode(const fs::path& folder) {
  struct statvfs fileSystem{};
  return statvfs(folder.c_str(), &fileSystem) == 0 && (fileSystem.f_flag & ST_NOEXEC) == 0;
}

}  // namespace

Stage::Stage(const std::string& realDriver, std::string virtualDevice, uint32_t virtualGpus)
    : folder_(temporaryFolder()), virtualDevice_(std::move(virtualDevice)), virtualGpus_(virtualGpus) {
  const bool isDryRun = !virtualDevice_.empty();
  const std::string recorder = installedFile("lib/libgpurr-recorder.so");
  const std::string driver = isDryRun ? installedFile("lib/virtual/libgpurr-virtual-driver.so") : realDriver;
  const std::string runtime = installedFile("lib/virtual/libgpurr-virtual-runtime.so");
  for (const std::string& library : {recorder, driver, isDryRun ? runtime : driver}) {
    if (!fs::exists(library)) throw unavailable("a library is missing from this installation: {}", library);
  }
  // A child that runs as another user must be able to load the libraries too.
  fs::permissions(folder_.path(), fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);

  offer(recorder, "libcuda.so.1");
  fs::create_symlink("libcuda.so.1", folder_.path() / "libcuda.so");  // for programs that open the driver by this name
  offer(driver, kRealDriver);
  if (!isDryRun) return;
  offer(runtime, kRuntimes.back());
  for (const char* name : std::span(kRuntimes).first(kRuntimes.size() - 1))
    fs::create_symlink(kRuntimes.back(), folder_.path() / name);
}

// A child that gives up root could not follow a link into a folder such as /root, so it gets a copy.
void Stage::offer(const fs::path& library, const std::string& name) const {
  std::error_code failure;
  if (geteuid() == 0 && !othersCanRead(fs::canonical(library)) && allowsCode(folder_.path()) &&
      fs::copy_file(library, folder_.path() / name, failure))
    return fs::permissions(folder_.path() / name, fs::perms::group_read | fs::perms::others_read,
                           fs::perm_options::add);
  fs::remove(folder_.path() / name, failure);  // what a failed copy left
  fs::create_symlink(fs::canonical(library), folder_.path() / name);
}

File Stage::listen() const {
  const fs::path path = folder_.path() / kCollectorSocket;
  File listener = listenAt(path);
  fs::permissions(path, fs::perms::group_write | fs::perms::others_write, fs::perm_options::add);
  return listener;
}

std::vector<std::string> Stage::environment() const {
  std::vector<std::string> environment = ownEnvironment();
  if (!virtualDevice_.empty()) {
    // Preloaded too, for programs whose run path leads to NVIDIA's.
    prepend(environment, "LD_PRELOAD", folder_.path() / kRuntimes.back());
    std::erase_if(environment, [](const std::string& entry) {
      return entry.starts_with(std::string(kVirtualDeviceVariable) + "=") ||
             entry.starts_with(std::string(kVirtualGpusVariable) + "=");
    });
    prepend(environment, kVirtualDeviceVariable, virtualDevice_);
    prepend(environment, kVirtualGpusVariable, std::to_string(virtualGpus_));
  }
  prepend(environment, "LD_PRELOAD", folder_.path() / "libcuda.so.1");
  prepend(environment, "LD_LIBRARY_PATH", folder_.path());
  prepend(environment, kCollectorVariable, folder_.path() / kCollectorSocket);
  // AddressSanitizer otherwise refuses to start after a preloaded library. The recorder replaces nothing that it
  // watches.
  prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
  for (const char* slot : {kNvtxVariable, kNcclPluginVariable}) {
    if (std::getenv(slot) == nullptr) prepend(environment, slot, folder_.path() / "libcuda.so.1");
  }
  return environment;
}

}  // namespace gpurr::inline recorder
