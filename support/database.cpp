#include "support/database.h"

#include <sqlite3.h>

#include "support/error.h"
#include "support/text.h"

namespace gpurr {
namespace {

Error unreadable(sqlite3* connection) {
  return badInput("SQLite cannot read it: {}", printable(sqlite3_errmsg(connection)));
}

}  // namespace

Database::Row::Row(sqlite3_stmt* statement) : statement_(statement) {
  for (int index = 0; index < sqlite3_column_count(statement); ++index)
    names_.emplace_back(sqlite3_column_name(statement, index));
  for (const std::string& name : names_) columns_.try_emplace(name, &name - names_.data());
}

std::optional<int64_t> Database::Row::integer(std::string_view column) const {
  const auto found = columns_.find(column);
  const int type = found == columns_.end() ? SQLITE_NULL : sqlite3_column_type(statement_, found->second);
  if (type == SQLITE_NULL) return std::nullopt;
  if (type != SQLITE_INTEGER) throw badInput("its '{}' is not a whole number", column);
  return sqlite3_column_int64(statement_, found->second);
}

int64_t Database::Row::at(std::string_view column) const {
  const std::optional<int64_t> value = integer(column);
  if (!value) throw badInput("it has no '{}'", column);
  return *value;
}

std::string_view Database::Row::text(std::string_view column) const {
  const auto found = columns_.find(column);
  const unsigned char* text = found == columns_.end() ? nullptr : sqlite3_column_text(statement_, found->second);
  if (text == nullptr) return {};
  return {reinterpret_cast<const char*>(text), static_cast<size_t>(sqlite3_column_bytes(statement_, found->second))};
}

// SQLite is given the bytes and not the path, since the file may have come through a pipe.
Database::Database(const File& file) : mapping_(Mapping::readOnly(file)), connection_(nullptr, sqlite3_close) {
  constexpr size_t kReadVersion = 19;
  const MutableBytes bytes = mapping_.bytes();
  if (bytes.size() > kReadVersion && bytes[kReadVersion] == std::byte{2}) {
    throw badInput("it is an SQLite file in WAL mode, so a part of it may be in another file")
        .advising("sqlite3 FILE 'PRAGMA journal_mode=DELETE', which makes it whole");
  }
  sqlite3* connection = nullptr;
  const int opened = sqlite3_open_v2(":memory:", &connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  if (opened != SQLITE_OK) throw unreadable(connection);
  // What SQLite's manual asks for when the file is not trusted.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_drop_modules(connection, nullptr);
  sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, 64 * kMiB);
  const auto size = static_cast<sqlite3_int64>(bytes.size());
  if (sqlite3_deserialize(connection, "main", reinterpret_cast<unsigned char*>(bytes.data()), size, size,
                          SQLITE_DESERIALIZE_READONLY) != SQLITE_OK) {
    throw unreadable(connection);
  }
  step(prepare("PRAGMA cell_size_check = ON"));
}

bool Database::hasTable(std::string_view table) const {
  return step(prepare(format("SELECT 1 FROM sqlite_master WHERE name = '{}' COLLATE NOCASE", table)));
}

void Database::forEachRow(std::string_view table, const std::function<void(const Row&)>& visit) const {
  if (!hasTable(table)) return;
  const Statement statement = prepare(format("SELECT * FROM {}", table));
  const Row row(statement.get());
  for (uint64_t position = 1; step(statement); ++position) {
    try {
      // Damaged pages can lead to the same rows again and again.
      if (position > mapping_.bytes().size()) throw badInput("the file is damaged");
      visit(row);
    } catch (const Error& error) {
      throw error.within(format("row {} of {}", position, table));
    }
  }
}

Database::Statement Database::prepare(const std::string& sql) const {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK)
    throw unreadable(connection_.get());
  return {statement, sqlite3_finalize};
}

bool Database::step(const Statement& statement) const {
  const int status = sqlite3_step(statement.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) throw unreadable(connection_.get());
  return status == SQLITE_ROW;
}

}  // namespace gpurr
