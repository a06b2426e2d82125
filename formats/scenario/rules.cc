// A class's `match`.
#include <fmt/format.h>

#include <boost/algorithm/string.hpp>

#include "weir/core/parse_number.h"
#include "weir/formats/keys/policy.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

IpProtocol read_protocol(const Setting& field) {
  const bool is_number = field.text().find_first_of("0123456789") == 0;
  return is_number ? static_cast<IpProtocol>(keys::kProtocolNumber.read(field))
                   : field.row_of(keys::kProtocols).number;
}

PortRange read_ports(const Setting& field) {
  if (field.is(Node::Kind::list))
    field.fail("a rule has one port or range; make `match` a list, with a rule for each");
  const std::string& text = field.text();
  const size_t dash = text.find('-', 1);
  if (dash == std::string::npos) {
    const uint16_t port = keys::kPort.read(field);
    return {port, port};
  }
  const auto number = [](std::string digits) {
    boost::trim(digits);
    return parse_number<uint16_t>(digits).value_or(0);
  };
  const PortRange range{number(text.substr(0, dash)), number(text.substr(dash + 1))};
  if (range.first == 0 || range.first > range.last) {
    field.fail(in_quotes(text) + " is not a range of ports; write it like 5000-5100, lowest first");
  }
  return range;
}

std::optional<Subnet> read_subnet(const std::optional<Setting>& field) {
  if (!field) return std::nullopt;
  const std::optional<Subnet> subnet = Subnet::parse(field->text());
  if (!subnet) {
    field->fail(in_quotes(field->text()) +
                " is not a subnet; write it like 10.1.0.0/16, 10.1.2.3 or 'fd00::/8'");
  }
  if (subnet->has_host_bits()) {
    field->fail(in_quotes(field->text()) +
                " has bits set beyond its prefix; clear them, or leave out the prefix length");
  }
  return subnet;
}

std::string read_cgroup(const Setting& field) {
  std::string path = field.text();
  boost::erase_head(path, path.starts_with("/sys/fs/cgroup/") ? sizeof("/sys/fs/cgroup") : 0);
  boost::trim_if(path, boost::is_any_of("/"));
  const std::string steps = '/' + path + '/';
  if (boost::contains(steps, "//") || boost::contains(steps, "/./") ||
      boost::contains(steps, "/../") || std::ranges::count(path, '/') >= kDeepestCgroup) {
    field.fail(
        fmt::format("this is not a cgroup within {} levels of the root; write it like "
                    "system.slice/backup.service",
                    kDeepestCgroup));
  }
  return path;
}

void read_addresses(const Setting& section, const keys::Rule& key, Match& out) {
  out.subnet = read_subnet(section.optional(key.subnet));
  out.source = read_subnet(section.optional(key.source));
  out.destination = read_subnet(section.optional(key.destination));
  if (out.subnet && (out.source || out.destination)) {
    section.fail("`subnet` is for either end; give it alone, or give `source` and `destination`");
  }
  if (out.source && out.destination &&
      out.source->address.is_v4() != out.destination->address.is_v4()) {
    section.fail("no packet is both IPv4 and IPv6; make two rules of this");
  }
}

Match read_rule(const Setting& section) {
  Match out;
  if (section.is_word("any")) return out;
  const auto& key = section.allow<keys::Rule>();
  const std::optional<Setting> udp = section.optional(key.udp_port);
  const std::optional<Setting> tcp = section.optional(key.tcp_port);
  if (udp && tcp) {
    section.fail("a rule takes either udp_port or tcp_port; make `match` a list of two rules");
  }
  if (udp || tcp) {
    out.protocol = udp ? IpProtocol::udp : IpProtocol::tcp;
    out.ports = read_ports(udp ? *udp : *tcp);
  }
  if (const std::optional<Setting> field = section.optional(key.protocol)) {
    const IpProtocol protocol = read_protocol(*field);
    if (out.protocol.value_or(protocol) != protocol)
      field->fail("the port beside it is of another protocol; remove one of them");
    out.protocol = protocol;
  }
  read_addresses(section, key, out);
  out.dscp = section.given(key.dscp);
  out.vlan = section.given(key.vlan);
  if (const std::optional<Setting> cgroup = section.optional(key.cgroup))
    out.cgroup = read_cgroup(*cgroup);
  if (out == Match{}) {
    section.fail("this rule names nothing; give a key such as tcp_port, or write `any` for all IP");
  }
  return out;
}

}  // namespace

std::vector<Match> read_rules(const Setting& match) {
  if (!match.is(Node::Kind::list)) return {read_rule(match)};
  std::vector<Match> rules;
  for (const Setting& item : match.items()) rules.push_back(read_rule(item));
  if (rules.empty()) match.fail("the list is empty; add a rule, such as {tcp_port: 5201}");
  return rules;
}

}  // namespace weir::formats
