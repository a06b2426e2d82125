// SONiC's Redis databases, live or saved.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "weir/core/parse_number.h"

namespace weir::formats::dumps {

enum class Db : uint8_t { appl = 0, asic = 1, counters = 2, config = 4, state = 6 };

// A hash. One that does not exist is empty.
using Hash = std::map<std::string, std::string, std::less<>>;

inline std::string text_in(const Hash& hash, std::string_view field) {
  const auto found = hash.find(field);
  return found == hash.end() ? "" : found->second;
}

// Nothing also for "N/A".
template <class Number = uint64_t>
std::optional<Number> number_in(const Hash& hash, std::string_view field) {
  const auto found = hash.find(field);
  return found == hash.end() ? std::nullopt : parse_number<Number>(found->second);
}

// Each call throws RunError if the databases cannot be reached.
class Databases {
 public:
  virtual ~Databases() = default;
  virtual std::vector<Hash> hashes(Db db, std::span<const std::string> keys) = 0;
  virtual std::vector<std::string> keys(Db db, const std::string& prefix) = 0;

  Hash hash(Db db, const std::string& key) { return std::move(hashes(db, {&key, 1}).front()); }
  // By what follows the prefix.
  std::map<std::string, Hash> table(Db db, const std::string& prefix) {
    return table(db, prefix, keys(db, prefix));
  }
  // The same, of keys that are already listed.
  std::map<std::string, Hash> table(Db db, const std::string& prefix,
                                    std::span<const std::string> names) {
    std::vector<Hash> rows = hashes(db, names);
    std::map<std::string, Hash> all;
    for (size_t i = 0; i < names.size(); ++i)
      all[names[i].substr(prefix.size())] = std::move(rows[i]);
    return all;
  }
};

}  // namespace weir::formats::dumps
