#pragma once

#include <string>
#include <vector>

#include "weir/formats/keys/program.h"
#include "weir/formats/scenario/patterns.h"

namespace weir::formats {

// What a program calls its ranks: GPUs by name, as h0.3, or numbers, which `hosts` and `placement`
// put on GPUs. A host whose name is a number keeps it.
class ProgramRanks {
 public:
  ProgramRanks(const WorkloadSource& source, const keys::RankPrograms& key);

  // Ranks and ranges, with commas between: "h1", "h0-h3", "0-7, 16". `field` is where they stand.
  std::vector<RankId> read_set(const Field& field, const std::string& text) const;
  // One rank, or a distance in numbers from `own`, as +1 or -8.
  RankId read_peer(const Field& field, RankId own) const;
  // By number, or else by their place in the topology.
  void sort(std::vector<RankId>& ranks) const;
  // As the program would call it.
  std::string name(RankId rank) const;

 private:
  RankId numbered(const Field& field, int64_t number) const;

  const Topology& topology_;
  bool has_numbers_ = false;
  std::vector<RankId> by_number_;
  std::vector<uint32_t> number_of_;  // by rank
};

}  // namespace weir::formats
