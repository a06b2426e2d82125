#include "weir/formats/sonic/keys.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "weir/formats/convert/rows.h"
#include "weir/formats/sonic/fragment.h"

namespace weir::formats::sonic {
namespace {
constexpr uint32_t kHighestIndex = 63;
}

std::string_view card_of_key(std::string_view key) {
  return std::ranges::count(key, '|') == 3 ? key.substr(0, key.find('|', key.find('|') + 1)) : "";
}

std::vector<Cell> cells_of_key(std::string_view key, std::string_view own_card,
                               const Location& where) {
  if (const std::string_view card = card_of_key(key); !card.empty()) {
    if (!boost::iequals(card, own_card)) return {};
    key.remove_prefix(card.size() + 1);
  }
  const size_t bar = key.find('|');
  int first = kWholePort;
  int last = kWholePort;
  if (bar != std::string::npos) {
    const Row range(where, key.substr(bar + 1), "-");
    if (bar != key.rfind('|') || range.size() > 2)
      where.fail(in_quotes(key) +
                 " will not do as a key; write it like Ethernet0|3-4, or in a chassis like "
                 "card1|Asic0|Ethernet0|3-4");
    first = static_cast<int>(range.at(0, "the queue in this key").count(0, kHighestIndex));
    last = static_cast<int>(range.at(range.size() - 1, "the last queue in this key")
                                .count(static_cast<uint32_t>(first), kHighestIndex));
  }
  const Row ports(where, key.substr(0, bar), ", ");
  if (ports.size() > kMostPorts)
    where.fail("this key names over 4,096 ports; give one switch at a time");
  std::vector<Cell> cells;
  for (size_t i = 0; i < ports.size(); ++i) {
    for (int index = first; index <= last; ++index)
      cells.push_back({ports.at(i, "a port").name(), index});
  }
  return cells;
}

std::string referred_name(std::string_view reference) {
  if (reference.starts_with('[') && reference.ends_with(']')) {
    reference.remove_suffix(1);
    reference.remove_prefix(std::min(reference.find_first_of("|:"), reference.size() - 1) + 1);
  }
  return std::string(reference);
}

}  // namespace weir::formats::sonic
