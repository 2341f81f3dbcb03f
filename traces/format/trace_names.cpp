#include "traces/format/trace_names.h"

#include <filesystem>

#include "support/format.h"

namespace gpurr::inline traces {

namespace fs = std::filesystem;

std::string numberedPath(const std::string& path, uint32_t count) {
  fs::path numbered = path;
  return count == 1 ? numbered : numbered.replace_extension(format(".{}{}", count, numbered.extension().string()));
}

std::optional<std::string> TraceNames::link() const {
  if (plain.empty()) return std::nullopt;
  std::error_code error;
  std::error_code ignored;
  const std::string passing = path + ".link";
  fs::create_hard_link(path, passing, error);
  if (!error) {
    fs::rename(passing, plain, error);
    fs::remove(passing, ignored);  // it stays if both were names of the file already
  }
  if (!error) return std::nullopt;
  return format("{} could not be made a second name of {}: {}", plain, path, error.message());
}

}  // namespace gpurr::inline traces
