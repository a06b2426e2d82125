#include "weir/formats/convert/cable.h"

#include <cmath>

namespace weir::formats {

namespace {

constexpr double kMetresInASecond = 1.98e8;

}  // namespace

Time read_cable(const Field& length) {
  Node metres{.kind = Node::Kind::scalar, .where = length.where(), .text = length.text()};
  if (metres.text.ends_with('m')) metres.text.pop_back();
  if (metres.text.ends_with(' ')) metres.text.pop_back();
  return time_of_cable(Field(metres, "a cable's length in metres").number(0, 1e6));
}

Time time_of_cable(double metres) { return (1_s).scaled(metres / kMetresInASecond); }

double metres_of(Time one_way) {
  return std::round(one_way.over(1_s) * kMetresInASecond * 10) / 10;
}

}  // namespace weir::formats
