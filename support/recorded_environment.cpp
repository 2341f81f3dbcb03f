#include "support/recorded_environment.h"

#include <algorithm>

#include "support/text.h"

namespace gpurr {

std::vector<std::string> withoutRecorder(const std::vector<std::string>& environment) {
  const std::string prefix = std::string(kCollectorVariable) + "=";
  const auto socket = std::ranges::find_if(environment, [&](const auto& entry) { return entry.starts_with(prefix); });
  if (socket == environment.end() || !socket->starts_with(prefix + "/")) return environment;
  const std::string folder = socket->substr(prefix.size(), socket->rfind('/') + 1 - prefix.size());

  std::vector<std::string> cleaned;
  for (const std::string& entry : environment) {
    const size_t start = entry.find('=') + 1;
    const std::vector<std::string_view> parts = split(std::string_view(entry).substr(start), ':');
    std::vector<std::string> paths(parts.begin(), parts.end());
    if (std::erase_if(paths, [&](const std::string& path) { return (path + "/").starts_with(folder); }) == 0) {
      cleaned.push_back(entry);
    } else if (!paths.empty()) {
      cleaned.push_back(entry.substr(0, start) + joined(paths, ":"));
    }
  }
  return cleaned;
}

}  // namespace gpurr
