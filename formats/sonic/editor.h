// Changes a SONiC configuration in as few places as it can. A shared profile is edited in place
// where all its users want the change, since changing what a port refers to takes the port down.
#pragma once

#include <optional>

#include "weir/formats/sonic/config_db.h"

namespace weir::formats::sonic {

// SONiC writes numbers as text, but a file may have them bare. Nothing if the field has no number.
std::optional<int64_t> integer_in(const Json& row, const std::string& field);

// Through `field`, rows of `table` refer to rows of `target`.
struct Reference {
  std::string table;
  std::string field;
  std::string target;

  auto operator<=>(const Reference&) const = default;
};

struct RowRequest {
  Json fields;                    // a null removes one
  std::string name;               // for a new row
  Json initial = Json::object();  // the rest of it, where the cell refers to none
  bool starts_afresh = false;     // or as if it referred to none
};

class Editor {
 public:
  // `card` is the line card whose queues are edited, in a chassis.
  explicit Editor(Json config, std::string card = "");

  // A null removes the field.
  void set(const std::string& table, const Cell& cell, const std::string& field, Json value);
  void request(const Reference& reference, const Cell& cell, RowRequest request);
  // The cell has no use for the row that it refers to, so the other users may change it in place.
  void release(const Reference& reference, const Cell& cell);
  void set_row(const std::string& table, const std::string& key, const Json& fields);

  // As it was at the start. Empty if there is none.
  std::string field(const std::string& table, const Cell& cell, const std::string& field) const;
  const Json& row(const std::string& table, const std::string& key) const;
  // In the form that the configuration has for its others.
  std::string reference_to(const std::string& table, const std::string& key) const;

  Json finish();
  // "TABLE|name" of each row that finish() had to change, and that the configuration does not have.
  const std::set<std::string>& unseen_rows() const { return unseen_rows_; }
  // The shared rows that finish() could not edit in place, each with the ports that keep it.
  const std::map<std::string, std::set<std::string>>& split_rows() const { return split_rows_; }

 private:
  std::vector<Cell> cells_of(const std::string& key) const;
  std::string key_of(const std::string& table, const Cell& first, int last) const;
  // Of all the rows that name it.
  Json fields_of(const std::string& table, const Cell& cell) const;
  void apply(const Reference& reference, const std::map<Cell, RowRequest>& requests);
  std::string row_with(const std::string& table, const Json& content, const std::string& name);
  void rewrite(const std::string& table, const std::map<Cell, Json>& changes);

  Json config_;
  std::string card_;
  bool has_old_references_;
  std::map<std::string, std::map<Cell, std::vector<std::string>>> keys_;  // by table
  std::map<Reference, std::map<Cell, RowRequest>> requests_;
  std::map<Reference, std::set<Cell>> released_;
  std::map<std::string, std::map<Cell, Json>> changes_;  // by table
  std::set<std::string> unseen_rows_;
  std::map<std::string, std::set<std::string>> split_rows_;
};

}  // namespace weir::formats::sonic
