// Aligned columns of text.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/sink.h"

namespace gpurr::reports {

// How many rows a table shows by default.
constexpr size_t kUsualRows = 12;

// Figures are aligned to the right. The last column holds names, and is not padded.
class Table {
 public:
  explicit Table(std::vector<std::string> headings) : rows_{std::move(headings)} {}

  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  // The short form of a kernel's name, numbered if another in this table shortens to the same.
  std::string nameOfKernel(const std::string& symbol);
  // The same in two steps, for callers that shorten many names at once.
  static std::string shorten(const std::string& symbol);
  std::string numbered(const std::string& name);
  // Says how many rows it left out.
  void write(Sink& out, size_t mostRows = SIZE_MAX, const Phrase& howToSeeAll = {}) const;

 private:
  std::vector<std::vector<std::string>> rows_;
  std::map<std::string, int> timesNamed_;
};

}  // namespace gpurr::reports
