// Keeps the traces of an earlier recording from being taken for those of a new one.
#pragma once

#include <filesystem>

#include "api/context.h"

namespace gpurr::api {

class OlderTraces {
 public:
  // Before recording: finds the traces under the names that a recording to `output` uses. `input` is left alone.
  OlderTraces(const std::string& output, const std::string& input);

  // After it: renames each one that is not among those `written`, and has not changed, and says so.
  void moveAside(const std::vector<std::string>& written, const Context& context) const;

 private:
  void addNumbered(const std::string& first, const std::string& input);

  std::vector<std::pair<std::filesystem::path, std::filesystem::file_time_type>> found_;
};

}  // namespace gpurr::api
