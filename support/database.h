// Reads the tables of an SQLite file that anyone may have written.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>

#include "support/mapping.h"

struct sqlite3;
struct sqlite3_stmt;

namespace gpurr {

class Database : Immovable {
 public:
  // A column that the table lacks reads as null. Reading a value as another type throws.
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement);

    bool hasColumn(std::string_view column) const { return columns_.contains(column); }
    std::optional<int64_t> integer(std::string_view column) const;
    // Throws if it is null.
    int64_t at(std::string_view column) const;
    // Empty if it is null. It lasts until the next row.
    std::string_view text(std::string_view column) const;

   private:
    sqlite3_stmt* statement_;
    std::unordered_map<std::string_view, int> columns_;
    std::vector<std::string> names_;
  };

  // Writes nothing, neither to the file nor beside it.
  explicit Database(const File& file);

  bool hasTable(std::string_view table) const;
  // A table that is absent has no rows. An error is told with the table and the row's position.
  void forEachRow(std::string_view table, const std::function<void(const Row&)>& visit) const;

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  Statement prepare(const std::string& sql) const;
  bool step(const Statement& statement) const;

  Mapping mapping_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace gpurr
