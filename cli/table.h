// Aligned columns on the terminal.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gpurr::cli {

// What a table shows unless it is asked for all.
constexpr size_t kUsualRows = 12;

// Figures are aligned to the right. The last column is a name, which is as long as it is.
class Table {
 public:
  explicit Table(std::vector<std::string> headings) : rows_{std::move(headings)} {}

  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  // The short form of a kernel's name, numbered if another in this table shortens to the same.
  std::string nameOfKernel(const std::string& symbol);
  // The same in two steps, for those who shorten many names at once.
  static std::string shorten(const std::string& symbol);
  std::string numbered(const std::string& name);
  // Says how many rows it left out.
  void print(size_t mostRows = SIZE_MAX, const std::string& howToSeeAll = {}) const;

 private:
  std::vector<std::vector<std::string>> rows_;
  std::map<std::string, int> timesNamed_;
};

}  // namespace gpurr::cli
