// The HPCC simulator's input files, which are words separated by white space.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "weir/core/topology/topology.h"
#include "weir/formats/yaml/field.h"

namespace weir::formats::hpcc {

// The words of one line. Each is read through Field, and so has its errors.
class Row {
 public:
  Row(const Location& where, const std::vector<std::string>& words);

  size_t size() const { return words_.size(); }
  const Location& where() const { return where_; }
  // `what` names it in messages.
  Field at(size_t index, const std::string& what);

 private:
  Location where_;
  std::vector<Node> words_;
};

class Config {
 public:
  explicit Config(const std::filesystem::path& path);

  // These note that the key was used.
  Row* find(const std::string& key);
  std::optional<Field> value(const std::string& key);
  Field required(const std::string& key);
  // HPCC runs from the folder above its files, so that is searched too.
  std::filesystem::path file(const std::string& key);
  std::vector<std::string> unused_keys() const;

 private:
  std::filesystem::path path_;
  std::map<std::string, Row> rows_;
  std::set<std::string> used_;
};

struct Link {
  uint32_t a;
  uint32_t b;
  LinkSpec spec;
  double error_rate;
};

struct Network {
  std::vector<bool> is_switch;
  std::vector<Link> links;

  // h or sw, and HPCC's number.
  std::string name(uint32_t node) const {
    return (is_switch[node] ? "sw" : "h") + std::to_string(node);
  }
};

struct Flow {
  uint32_t source;
  uint32_t destination;
  Priority priority;
  Bytes size;
  Time start;
};

// Rows beyond the declared count are left out, as HPCC leaves them, and `notes` says so.
Network read_network(const std::filesystem::path& path, std::vector<std::string>& notes);
std::vector<Flow> read_flows(const std::filesystem::path& path, const Network& network,
                             std::vector<std::string>& notes);

}  // namespace weir::formats::hpcc
