#include "weir/formats/switch/port_list.h"

#include <algorithm>
#include <regex>

#include "weir/formats/convert/rows.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {
constexpr size_t kMostListedPorts = 4096;
constexpr size_t kLongestPortEntry = 100;
}  // namespace

std::vector<ListedPort> read_port_list(Flags& flags) {
  static const std::regex entry_form(R"(([A-Za-z][\w./*:-]*)(?:@(.+))?)");
  static const std::regex range_form(R"((.*\D)(\d{1,6})-(\d{1,6})(?::([1-9]\d{0,3}))?)");
  std::vector<ListedPort> ports;
  const std::optional<Field> given = flags.optional("ports");
  if (!given) return ports;
  for (const std::string& entry : flags.list("ports")) {
    std::smatch parts;
    if (entry.size() > kLongestPortEntry || !std::regex_match(entry, parts, entry_form))
      given->fail(in_quotes(entry) +
                  " is not a port; write ports like swp1,swp5-8 or Ethernet0-24:8@400G");
    ListedPort port{parts[1]};
    if (parts[2].matched)
      port.rate =
          Row(given->where(), "").field(parts[2].str(), "").quantity(kSlowestLink, kFastestLink);
    std::smatch range;
    if (!std::regex_match(port.name, range, range_form)) {
      ports.push_back(port);
      continue;
    }
    const int last = std::stoi(range[3]);
    if (std::stoi(range[2]) > last)
      given->fail(in_quotes(entry) + " runs backwards; put the lower port first");
    for (int number = std::stoi(range[2]); number <= last && ports.size() <= kMostListedPorts;
         number += range[4].matched ? std::stoi(range[4]) : 1) {
      ports.push_back({range[1].str() + std::to_string(number), port.rate});
    }
  }
  if (ports.size() > kMostListedPorts)
    given->fail("this names over 4,096 ports; give one switch at a time");
  std::set<std::string_view> seen;
  for (const ListedPort& port : ports) {
    if (!seen.insert(port.name).second) given->fail(port.name + " is listed twice; remove one");
  }
  return ports;
}

}  // namespace weir::formats
