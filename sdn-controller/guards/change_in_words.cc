#include "weir/sdn-controller/guards/change_in_words.h"

#include <fmt/format.h>

#include <string_view>

namespace weir::sdn {

std::string change_in_words(const Thresholds& before, const Thresholds& after) {
  std::string text;
  const auto add = [&](std::string_view name, const std::string& from, const std::string& to) {
    text += text.empty() ? fmt::format("{} goes", name) : fmt::format(" and {}", name);
    text += fmt::format(" from {} to {}", from, to);
  };
  const auto add_depth = [&](std::string_view name, Bytes from, Bytes to) {
    if (from == to) return;
    if (approximately(from) != approximately(to))
      return add(name, approximately(from), approximately(to));
    add(name, fmt::format("{} B", from.count()), fmt::format("{} B", to.count()));
  };
  const auto add_number = [&](std::string_view name, double from, double to) {
    if (from != to) add(name, fmt::format("{:g}", from), fmt::format("{:g}", to));
  };
  add_depth("Kmax", before.kmax, after.kmax);
  if (before.kmax == after.kmax) {
    add_depth("Kmin", before.kmin, after.kmin);
    add_number("Pmax", before.pmax, after.pmax);
  }
  add_number("alpha", before.pfc_alpha, after.pfc_alpha);
  return text;
}

}  // namespace weir::sdn
