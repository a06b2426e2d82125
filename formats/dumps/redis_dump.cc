#include "weir/formats/dumps/redis_dump.h"

#include "weir/formats/dumps/sonic_names.h"
#include "weir/formats/sonic/json_tree.h"
#include "weir/json/json.h"

namespace weir::formats::dumps {
namespace {

Hash hash_from(const Json& object) {
  Hash hash;
  for (const auto& [field, value] : object.items()) {
    if (value.is_primitive())
      hash[field] = value.is_string() ? value.get<std::string>() : dump(value);
  }
  return hash;
}

void add_database(const Json& database, std::map<std::string, Hash>& hashes) {
  if (!database.is_object()) return;
  for (const auto& [key, entry] : database.items()) {
    if (!entry.is_object()) continue;
    if (entry.contains("type") && entry.contains("value") && entry["value"].is_object()) {
      hashes[key] = hash_from(entry["value"]);
      continue;
    }
    hashes[key] = hash_from(entry);
    for (const auto& [row, fields] : entry.items()) {
      if (fields.is_object()) hashes[fmt::format("{}|{}", key, row)] = hash_from(fields);
    }
  }
}

}  // namespace

RedisDump::RedisDump(const SourceFile& file) {
  const Json whole = parse_message(file.text);
  if (whole.is_discarded()) {
    // This reader is slower, and says where.
    sonic::read_json_tree(file, [](std::span<const std::string_view> /*path*/) { return false; });
    start_of(file).fail(
        "this is not whole JSON; save it again with `sonic-db-dump -n COUNTERS_DB -y`");
  }
  if (!whole.is_array()) add_database(whole, hashes_);
  for (size_t i = 0; whole.is_array() && i < whole.size(); ++i) add_database(whole[i], hashes_);
}

bool RedisDump::absorb(RedisDump& other) {
  for (const char* one_of_a_switch : {kPortOids, kMetadata}) {
    if (hashes_.contains(one_of_a_switch) && other.hashes_.contains(one_of_a_switch)) return false;
  }
  hashes_.merge(other.hashes_);
  return true;
}

std::vector<Hash> RedisDump::hashes(Db /*db*/, std::span<const std::string> keys) {
  std::vector<Hash> found;
  for (const std::string& key : keys)
    found.push_back(hashes_.contains(key) ? hashes_.at(key) : Hash());
  return found;
}

std::vector<std::string> RedisDump::keys(Db /*db*/, const std::string& prefix) {
  std::vector<std::string> found;
  for (auto next = hashes_.lower_bound(prefix);
       next != hashes_.end() && next->first.starts_with(prefix); ++next)
    found.push_back(next->first);
  return found;
}

}  // namespace weir::formats::dumps
