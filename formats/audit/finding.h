#pragma once

#include <array>
#include <set>
#include <vector>

#include "weir/formats/yaml/node.h"

namespace weir::formats {

enum class Rule : uint8_t {
  lossy_roce,
  cnp_queue,
  pause_before_mark,
  headroom,
  pools,
  watchdog,
  mismatch,
  deadlock,
  reference,
  unknown_field,
  link,
  class_path,
  neighbour,
  outlier
};
inline constexpr auto kRuleNames = std::to_array<std::string_view>(
    {"lossy-roce", "cnp-queue", "pause-before-mark", "headroom", "pools", "watchdog", "mismatch",
     "deadlock", "reference", "unknown-field", "link", "class-path", "neighbour", "outlier"});

enum class Severity : uint8_t { warning, error };

struct Finding {
  std::string_view rule_name() const { return kRuleNames[static_cast<size_t>(rule)]; }
  std::string_view severity_name() const {
    return severity == Severity::error ? "error" : "warning";
  }

  Rule rule;
  Severity severity;
  Location where;
  std::string problem;
  std::string arithmetic;
  std::string fix;
  std::vector<std::string> ports{};
  std::vector<std::string> variants{};  // that have it, where the scenario itself does not
  // The rest are for a fabric's findings.
  std::vector<std::string> switches{};
  std::string key{};  // of SONiC's row or field at `where`
  std::string consequence{};
};

class Findings {
 public:
  // One that has been made for another port gains this one. A policy's ports have no name.
  void add(Finding finding, const std::string& port = "");
  // After the scenario's own, which are not repeated.
  void add_variant(const std::string& name, const Findings& its);
  const std::vector<Finding>& all() const { return findings_; }
  // The rules that had more findings than are kept.
  const std::set<Rule>& cut_short() const { return cut_short_; }

 private:
  std::vector<Finding> findings_;
  std::set<Rule> cut_short_;
};

}  // namespace weir::formats
