#include "api/older_traces.h"

#include <algorithm>

#include "support/diagnostics.h"
#include "support/error.h"
#include "support/job_rank.h"
#include "traces/format/is_trace.h"
#include "traces/format/trace_names.h"

namespace gpurr::api {

namespace fs = std::filesystem;

OlderTraces::OlderTraces(const std::string& output, const std::string& input) {
  addNumbered(output, input);
  // Where each rank has a recorder of its own, the other ranks' traces are theirs to replace.
  if (const std::optional<JobRank> own = rankInEnvironment()) {
    addNumbered(pathForRank(output, own->rank), input);
    return;
  }
  for (uint32_t rank = 0; isTrace(pathForRank(output, rank)); ++rank) addNumbered(pathForRank(output, rank), input);
}

void OlderTraces::addNumbered(const std::string& first, const std::string& input) {
  std::error_code ignored;
  for (uint32_t count = 1;; ++count) {
    const fs::path path = numberedPath(first, count);
    if (!isTrace(path) && count > 1) return;
    if (isTrace(path) && !fs::equivalent(path, input, ignored))
      found_.emplace_back(path, fs::last_write_time(path, ignored));
  }
}

void OlderTraces::moveAside(const std::vector<std::string>& written, const Context& context) const {
  for (const auto& [path, modified] : found_) {
    std::error_code error;
    if (std::ranges::count(written, path.string()) > 0 || fs::last_write_time(path, error) != modified) continue;
    std::string aside = path.string() + ".old";
    for (uint32_t count = 2; fs::exists(fs::symlink_status(aside, error)); ++count)
      aside = format("{}.old{}", path.string(), count);
    fs::rename(path, aside, error);
    if (error)
      throw badInput("{} is from an earlier recording, and cannot be renamed: {}", path.string(), error.message());
    context.note(diagnostics::olderTraceMoved(path.string(), aside));
  }
}

}  // namespace gpurr::api
