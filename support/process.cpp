#include "support/process.h"

#include <link.h>
#include <unistd.h>

#include <fstream>
#include <iterator>

#include "support/text.h"

namespace gpurr {

std::vector<std::string> splitZeroTerminated(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '\0');
  return {parts.begin(), parts.end() - (parts.back().empty() ? 1 : 0)};
}

std::string joinZeroTerminated(const std::vector<std::string>& strings) {
  std::string text;
  for (const std::string& one : strings) text.append(one).push_back('\0');
  return text;
}

std::vector<std::string> ownCommandLine() {
  std::ifstream file("/proc/self/cmdline");
  return splitZeroTerminated(std::string(std::istreambuf_iterator<char>(file), {}));
}

std::vector<std::string> ownEnvironment() {
  std::vector<std::string> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) variables.emplace_back(*entry);
  return variables;
}

const char* loadedLibrary(std::string_view prefix) noexcept {
  struct Search {
    std::string_view prefix;
    const char* path = nullptr;
  } search{prefix};
  const auto look = [](dl_phdr_info* loaded, size_t /*size*/, void* data) {
    Search& wanted = *static_cast<Search*>(data);
    if (fileNameOf(loaded->dlpi_name).starts_with(wanted.prefix)) wanted.path = loaded->dlpi_name;
    return wanted.path != nullptr ? 1 : 0;
  };
  dl_iterate_phdr(look, &search);
  return search.path;
}

std::vector<char*> asArgv(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace gpurr
