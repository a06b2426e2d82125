#include "weir/formats/import/hpcc_files.h"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <cmath>

#include <sstream>

#include "weir/core/error.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/text.h"

namespace weir::formats::hpcc {
namespace fs = std::filesystem;
namespace {

constexpr uint32_t kMostNodes = kMostHosts + kMostSwitches;

// The lines of a file that are neither empty nor comments.
class Rows {
 public:
  explicit Rows(const fs::path& path)
      : text_(read_text_file(path)), where_{std::make_shared<std::string>(path.string()), 0} {}

  std::optional<Row> next() {
    for (std::string line; std::getline(text_, line);) {
      ++where_.line;
      std::vector<std::string> words;
      line.resize(std::min(line.size(), line.find('#')));
      boost::split(words, boost::trim_copy(line), boost::is_space(), boost::token_compress_on);
      if (!words.front().empty()) return Row(where_, words);
    }
    return std::nullopt;
  }

  Row expect(std::string_view what) {
    if (std::optional<Row> row = next()) return *row;
    where_.line = std::max(1, where_.line);
    where_.fail(
        fmt::format("the file ends where {} should be; correct the count in its first line", what));
  }

  void note_surplus(std::vector<std::string>& notes) {
    size_t count = 0;
    while (next()) ++count;
    if (count > 0)
      notes.push_back(fmt::format("{}: {} lines after the declared count", *where_.source, count));
  }

 private:
  std::istringstream text_;
  Location where_;
};

}  // namespace

Row::Row(const Location& where, const std::vector<std::string>& words) : where_(where) {
  for (const std::string& word : words)
    words_.push_back({.kind = Node::Kind::scalar, .where = where, .text = word});
}

Field Row::at(size_t index, const std::string& what) {
  if (index >= words_.size()) where_.fail(fmt::format("{} is missing; add it to this line", what));
  return {words_[index], what};
}

Config::Config(const fs::path& path) : path_(path) {
  Rows rows(path);
  while (std::optional<Row> row = rows.next()) {
    // HPCC takes the last of two.
    rows_.insert_or_assign(row->at(0, "the key").text(), *row);
  }
}

Row* Config::find(const std::string& key) {
  used_.insert(key);
  const auto found = rows_.find(key);
  return found == rows_.end() ? nullptr : &found->second;
}

std::optional<Field> Config::value(const std::string& key) {
  Row* row = find(key);
  if (row == nullptr) return std::nullopt;
  return row->at(1, key);
}

Field Config::required(const std::string& key) {
  if (std::optional<Field> field = value(key)) return *field;
  throw InputError(fmt::format(
      "{}:1: {} is missing; add it, or check that this is HPCC's config.txt", path_.string(), key));
}

fs::path Config::file(const std::string& key) {
  const Field field = required(key);
  const fs::path named = field.text();
  const fs::path folder = path_.parent_path();
  for (const fs::path& candidate :
       {folder / named, folder / ".." / named, folder / named.filename(), named}) {
    if (std::error_code absent; fs::is_regular_file(candidate, absent))
      return candidate.lexically_normal();
  }
  field.fail(fmt::format("{} was not found; put it beside this file", in_quotes(field.text())));
}

std::vector<std::string> Config::unused_keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, row] : rows_) {
    if (!used_.contains(key)) keys.push_back(key);
  }
  return keys;
}

Network read_network(const fs::path& path, std::vector<std::string>& notes) {
  Rows rows(path);
  Row counts = rows.expect("the counts");
  const uint32_t nodes = counts.at(0, "the number of nodes").count(3, kMostNodes);
  Network network{std::vector<bool>(nodes), {}};
  for (uint32_t left = counts.at(1, "the number of switches").count(1, nodes - 2); left > 0;) {
    Row ids = rows.expect("a switch");
    for (size_t i = 0; i < ids.size() && left > 0; ++i, --left) {
      network.is_switch[ids.at(i, "a switch").count(0, nodes - 1)] = true;
    }
  }
  for (uint32_t left = counts.at(2, "the number of links").count(2, kMostLinks); left > 0; --left) {
    Row row = rows.expect("a link");
    network.links.push_back({row.at(0, "a node").count(0, nodes - 1),
                             row.at(1, "a node").count(0, nodes - 1),
                             {row.at(2, "the rate").quantity(kSlowestLink, kFastestLink),
                              row.at(3, "the delay").quantity(Time(), 10_ms)},
                             row.at(4, "the error rate").number(0, 1)});
  }
  rows.note_surplus(notes);
  return network;
}

std::vector<Flow> read_flows(const fs::path& path, const Network& network,
                             std::vector<std::string>& notes) {
  const auto host = [&](const Field& field) {
    const uint32_t node = field.count(0, static_cast<uint32_t>(network.is_switch.size()) - 1);
    if (network.is_switch[node]) field.fail("this node is a switch; name a host");
    return node;
  };
  Rows rows(path);
  std::vector<Flow> flows;
  for (uint32_t left = rows.expect("the count").at(0, "the number of flows").count(1, 1'000'000);
       left > 0; --left) {
    Row row = rows.expect("a flow");
    flows.push_back({host(row.at(0, "the source")), host(row.at(1, "the destination")),
                     static_cast<Priority>(row.at(2, "the priority").count(0, kPriorities - 1)),
                     Bytes(row.at(4, "the size").integer(1, (1000_GB).count())),
                     1_ns * std::llround(row.at(5, "the start").number(0, 3600) * 1e9)});
    if (flows.back().source == flows.back().destination) {
      row.where().fail("this flow goes from a host to itself; remove it");
    }
  }
  rows.note_surplus(notes);
  return flows;
}

}  // namespace weir::formats::hpcc
