#include "weir/experiments/sweep/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include "weir/core/error.h"
#include "weir/os/trust.h"

namespace weir::experiments {

Database::Database(std::filesystem::path file, bool may_write)
    : file_(std::move(file)), connection_(nullptr, sqlite3_close) {
  constexpr int kLongestWaitMs = 60'000;
  os::require_no_special_file(file_);
  sqlite3* opened = nullptr;
  // Even a reader writes if it can, to undo what a killed sweep left half done.
  const int status =
      sqlite3_open_v2(std::filesystem::absolute(file_).c_str(), &opened,
                      SQLITE_OPEN_READWRITE | (may_write ? SQLITE_OPEN_CREATE : 0), nullptr);
  connection_.reset(opened);
  check(status);
  sqlite3_busy_timeout(opened, kLongestWaitMs);
  // The file may be from elsewhere, and a view or a trigger in it could run for ever.
  for (const int feature : {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER})
    check(sqlite3_db_config(opened, feature, 0, nullptr));
}

int Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return status;
  const char* why = sqlite3_errmsg(connection_.get());
  if (status == SQLITE_NOTADB || status == SQLITE_CORRUPT || status == SQLITE_ERROR) {
    throw InputError(
        fmt::format("{} is damaged ({}); remove it, and the same sweep will index its runs again",
                    file_.string(), why));
  }
  throw RunError(
      fmt::format("cannot use {}: {}", file_.string(),
                  status == SQLITE_BUSY ? "another program has held it for a minute" : why));
}

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Database::Statement::Statement(const Database& database, const char* sql)
    : database_(database), statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  database.check(sqlite3_prepare_v2(database.connection_.get(), sql, -1, &prepared, nullptr));
  statement_.reset(prepared);
}

void Database::Statement::run(const std::vector<Value>& values) {
  sqlite3_stmt* statement = statement_.get();
  sqlite3_reset(statement);
  int place = 0;
  for (const Value& value : values) {
    ++place;
    if (const auto* text = std::get_if<std::string>(&value)) {
      database_.check(
          sqlite3_bind_text64(statement, place, text->data(), text->size(), nullptr, SQLITE_UTF8));
    } else if (const auto* whole = std::get_if<int64_t>(&value)) {
      sqlite3_bind_int64(statement, place, *whole);
    } else {
      sqlite3_bind_double(statement, place, std::get<double>(value));
    }
  }
  next();
}

bool Database::Statement::next() {
  return database_.check(sqlite3_step(statement_.get())) == SQLITE_ROW;
}

int64_t Database::Statement::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::string Database::Statement::text(int column) const {
  const unsigned char* text = sqlite3_column_text(statement_.get(), column);
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

}  // namespace weir::experiments
