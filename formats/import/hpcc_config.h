// The configuration of the HPCC simulator, of ns3-rdma before it, and of those that grew out of it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "weir/formats/convert/rows.h"

namespace weir::formats::hpcc {

enum class Dialect : uint8_t { hpcc, conweave, simai, ns3_rdma };

// As ns-3 reads them: a bare rate is bits a second, "MB/s" is bytes, and a bare time is seconds.
Rate read_ns3_rate(const Field& field, Rate least, Rate most);
Time read_ns3_time(const Field& field, Time most);

// It points into its file's text.
class Config {
 public:
  Config(const SourceFile& file, Ledger& ledger);

  bool has(const std::string& key) const { return rows_.contains(key); }
  // ns3-rdma has one pair of thresholds, and no choice of rate control.
  bool is_ns3_rdmas() const { return !has("CC_MODE") && (has("KMIN") || has("DCTCP_GAIN")); }

  // These note that the key was used.
  const Row* find(const std::string& key);
  std::optional<Field> value(const std::string& key);
  Field required(const std::string& key);
  bool flag(const std::string& key, bool fallback);
  // Nothing if the file that the key names is not there.
  std::optional<std::filesystem::path> locate(const std::string& key);

  // Names each key that was not used, and why.
  void leave_out_the_rest(Draft& out) const;

 private:
  std::filesystem::path path_;
  std::map<std::string, Row> rows_;
  std::set<std::string> used_;
};

}  // namespace weir::formats::hpcc
