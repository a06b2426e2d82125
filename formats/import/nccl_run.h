// One run of a program of nccl-tests, as its log or its JSON output gives it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/formats/convert/ledger.h"

namespace weir::formats::nccl {

// What a run's rows have in common until the sizes start again.
struct Operands {
  std::string type;
  std::string redop;  // empty if it does not reduce
  std::optional<uint32_t> root;

  bool operator==(const Operands&) const = default;
};

// Out of place.
struct Result {
  Operands operands;
  Bytes size;
  double algbw;
  double busbw;
  // Nothing if the run did not check its values out of place either.
  std::optional<bool> is_checked_in_place;
};

struct Series {
  std::map<Bytes, double> busbw;
  Result largest;
};

struct Run {
  struct Rank {
    std::string host;
    uint32_t group = 0;
  };

  // Returns why the result is left out, or else nothing.
  std::optional<std::string> add(const Result& result);
  // From "NCCL_ALGO" and "Tree".
  void set(std::string_view name, std::string_view value, const Location& line);

  Location where;
  std::string binary{};  // older logs do not name it
  std::map<uint32_t, Rank> ranks{};
  std::map<std::string, Node> settings{};
  std::vector<Series> series{};
};

// One or more, each with a result. These throw InputError.
std::vector<Run> read_log(const SourceFile& file, Ledger& ledger, Draft& notes);
Run read_json(const SourceFile& file, Ledger& ledger, Draft& notes);

}  // namespace weir::formats::nccl
