#pragma once

#include "weir/formats/dumps/databases.h"
#include "weir/formats/text/text.h"

namespace weir::formats::dumps {

// A switch's databases as JSON: from sonic-db-dump, as plain hashes, as a list of either for each
// database, or as config_db.json. Their keys do not clash, so all are kept as one.
class RedisDump final : public Databases {
 public:
  // Throws InputError.
  explicit RedisDump(const SourceFile& file);

  // False, with nothing taken, if the other is plainly another switch's.
  bool absorb(RedisDump& other);

  std::vector<Hash> hashes(Db db, std::span<const std::string> keys) override;
  std::vector<std::string> keys(Db db, const std::string& prefix) override;

 private:
  std::map<std::string, Hash> hashes_;
};

}  // namespace weir::formats::dumps
