// What a distribution's headings and remarks say of its columns.
#pragma once

#include <optional>

#include "weir/formats/convert/conversion.h"
#include "weir/formats/convert/rows.h"

namespace weir::formats {

class DistributionHeading {
 public:
  // A line before the first point.
  void read(const Row& line);
  // A remark among the points, or after them.
  void read_footnote(const Row& line);

  bool has_share_first() const { return has_share_first_; }
  // Of a size that has none of its own. Asks for --size-unit unless it is plain.
  Bytes unit(Flags& flags, Draft& out) const;

  // What one line says.
  struct Claim {
    std::optional<Bytes> unit{};  // 0 if it may be a unit or a scale, and gives no number of bytes
    bool is_stated = false;       // and not just mentioned
    bool is_logarithm = false;
  };

 private:
  void weigh(const Claim& claim, const Location& where);

  Claim claim_;
  Location where_;
  bool has_share_first_ = false;
};

}  // namespace weir::formats
