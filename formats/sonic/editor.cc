#include "weir/formats/sonic/editor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <utility>

namespace weir::formats::sonic {
namespace {

Json patched(Json row, const Json& fields) {
  row.merge_patch(fields);
  return row;
}

std::string text_in(const Json& row, const std::string& field) {
  return text_of(row.value(field, Json()));
}

}  // namespace

std::optional<int64_t> integer_in(const Json& row, const std::string& field) {
  const std::string text = text_in(row, field);
  char* end = nullptr;
  const int64_t number = std::strtoll(text.c_str(), &end, 10);
  return end == text.c_str() ? std::nullopt : std::optional(number);
}

Editor::Editor(Json config, std::string card)
    : config_(std::move(config)),
      card_(std::move(card)),
      has_old_references_(config_.dump().find("\":\"[") != std::string::npos) {
  for (const char* table : {"PORT_QOS_MAP", "QUEUE", "BUFFER_PG", "BUFFER_QUEUE", "PFC_WD"}) {
    auto& keys = keys_[table];
    if (!config_.contains(table)) continue;
    for (const auto& item : config_[table].items()) {
      for (const Cell& cell : cells_of(item.key())) keys[cell].push_back(item.key());
    }
  }
}

// ConfigDb has refused bad keys already.
std::vector<Cell> Editor::cells_of(const std::string& key) const {
  return cells_of_key(key, card_, Location::of_argument(key));
}

std::string Editor::key_of(const std::string& table, const Cell& first, int last) const {
  if (first.index == kWholePort) return first.port;
  return fmt::format("{}{}|{}{}", card_.empty() || table == "BUFFER_PG" ? "" : card_ + '|',
                     first.port, first.index, last == first.index ? "" : fmt::format("-{}", last));
}

// The first row wins, as in ConfigDb.
Json Editor::fields_of(const std::string& table, const Cell& cell) const {
  Json fields = Json::object();
  const auto keys = keys_.at(table).find(cell);
  if (keys == keys_.at(table).end()) return fields;
  for (const std::string& key : keys->second)
    fields.insert(row(table, key).begin(), row(table, key).end());
  return fields;
}

void Editor::set(const std::string& table, const Cell& cell, const std::string& field, Json value) {
  changes_[table][cell][field] = std::move(value);
}

void Editor::request(const Reference& reference, const Cell& cell, RowRequest request) {
  const auto [entry, added] = requests_[reference].try_emplace(cell, request);
  if (!added) entry->second.fields.update(request.fields);
}

void Editor::release(const Reference& reference, const Cell& cell) {
  released_[reference].insert(cell);
}

void Editor::set_row(const std::string& table, const std::string& key, const Json& fields) {
  config_[table][key].merge_patch(fields);
}

const Json& Editor::row(const std::string& table, const std::string& key) const {
  static const Json none = Json::object();
  return config_.contains(table) && config_[table].contains(key) ? config_[table][key] : none;
}

std::string Editor::field(const std::string& table, const Cell& cell,
                          const std::string& field) const {
  return text_in(fields_of(table, cell), field);
}

std::string Editor::reference_to(const std::string& table, const std::string& key) const {
  return has_old_references_ ? fmt::format("[{}|{}]", table, key) : key;
}

std::string Editor::row_with(const std::string& table, const Json& content,
                             const std::string& name) {
  // A buffer profile's name tells its speed and cable, so one of another name will not do.
  for (const auto& item : config_[table].items()) {
    if (item.value() == content && (table != "BUFFER_PROFILE" || item.key() == name))
      return item.key();
  }
  std::string unused = name;
  for (int copy = 2; config_[table].contains(unused); ++copy)
    unused = fmt::format("w{}{}", copy, name.substr(name.find('_')));
  config_[table][unused] = content;
  return unused;
}

void Editor::apply(const Reference& reference, const std::map<Cell, RowRequest>& requests) {
  const auto target_of = [&](const Cell& cell) {
    const std::string own = field(reference.table, cell, reference.field);
    const bool inherits = own.empty() && reference.field == "dscp_to_tc_map";
    return referred_name(inherits ? field(reference.table, {"global"}, reference.field) : own);
  };
  struct Group {
    std::string from;
    Json content;
    std::vector<Cell> cells;
  };
  std::vector<Group> groups;
  std::map<std::string, std::set<Cell>> staying;  // the users of each row
  for (const auto& [cell, key] : keys_.at(reference.table)) {
    // The switch's own map serves only the ports that inherit it.
    if (cell.port != "global" && (requests.contains(cell) || !released_[reference].contains(cell)))
      staying[target_of(cell)].insert(cell);
  }
  for (const auto& [cell, request] : requests) {
    const std::string from = request.starts_afresh || row(reference.target, target_of(cell)).empty()
                                 ? ""
                                 : target_of(cell);
    if (from.empty() && !request.starts_afresh && !target_of(cell).empty())
      unseen_rows_.insert(reference.target + '|' + target_of(cell));
    const Json content =
        patched(from.empty() ? request.initial : row(reference.target, from), request.fields);
    if (!from.empty() && content == row(reference.target, from)) continue;
    staying[from].erase(cell);
    const std::string& name = request.name;
    const auto group = std::ranges::find_if(groups, [&](const Group& other) {
      return other.from == from && other.content == content &&
             (!from.empty() || requests.at(other.cells.front()).name == name);
    });
    (group == groups.end() ? groups.emplace_back(Group{from, content, {}}) : *group)
        .cells.push_back(cell);
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](const Group& group) { return group.cells.size(); });
  std::erase_if(groups, [&](const Group& group) {
    if (group.from.empty() || !staying[group.from].empty()) return false;
    staying[group.from].insert(group.cells.begin(), group.cells.end());
    config_[reference.target][group.from] = group.content;
    return true;
  });
  for (const Group& group : groups) {
    const std::string name =
        row_with(reference.target, group.content, requests.at(group.cells.front()).name);
    for (const Cell& cell : group.cells)
      set(reference.table, cell, reference.field, reference_to(reference.target, name));
    if (group.from.empty()) continue;
    for (const Cell& cell : staying[group.from])
      split_rows_[reference.target + '|' + group.from].insert(cell.port);
  }
}

// A row for several ports or queues is split only if they come to differ, or another overlaps it.
void Editor::rewrite(const std::string& table, const std::map<Cell, Json>& changes) {
  const auto& keys = keys_.at(table);
  std::map<Cell, Json> after;  // of each cell whose rows are touched
  std::set<std::string> touched;
  std::vector<Cell> pending;
  for (const auto& [cell, fields] : changes) {
    if (patched(fields_of(table, cell), fields) != fields_of(table, cell)) pending.push_back(cell);
  }
  while (!pending.empty()) {
    const Cell cell = pending.back();
    pending.pop_back();
    after[cell] =
        patched(fields_of(table, cell), changes.contains(cell) ? changes.at(cell) : Json::object());
    if (!keys.contains(cell)) continue;
    for (const std::string& key : keys.at(cell)) {
      if (touched.insert(key).second) std::ranges::copy(cells_of(key), std::back_inserter(pending));
    }
  }
  std::map<Cell, Json> apart = after;
  for (const std::string& key : touched) {
    const std::vector<Cell> own = cells_of(key);
    const Json& first = after.at(own.front());
    if (!first.empty() && std::ranges::all_of(own, [&](const Cell& cell) {
          return after.at(cell) == first && keys.at(cell).size() == 1;
        })) {
      config_[table][key] = first;
      for (const Cell& cell : own) apart.erase(cell);
    } else {
      config_[table].erase(key);
    }
  }
  for (auto next = apart.begin(); next != apart.end();) {
    const Cell& cell = next->first;
    const Json& content = next->second;
    int last = cell.index;
    // Only a buffer's rows are usually ranges.
    while (++next != apart.end() && table != "QUEUE" && next->first == Cell{cell.port, last + 1} &&
           next->second == content)
      ++last;
    if (!content.empty()) config_[table][key_of(table, cell, last)] = content;
  }
  // SONiC refuses an empty table.
  if (!after.empty() && config_[table].empty()) config_.erase(table);
}

Json Editor::finish() {
  for (const auto& [reference, requests] : requests_) apply(reference, requests);
  for (const auto& [table, changes] : changes_) rewrite(table, changes);
  return std::move(config_);
}

}  // namespace weir::formats::sonic
