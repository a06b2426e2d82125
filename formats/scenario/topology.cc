#include <fmt/format.h>

#include <array>

#include "weir/core/topology/shapes.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

constexpr uint32_t kMostHosts = 65'536;
constexpr uint32_t kMostSwitchesInTier = 4096;
constexpr uint64_t kMostLinks = 262'144;
constexpr Rate kSlowestLink = 1_Gbps;

void check_size(const Field& section, uint64_t hosts, uint64_t links) {
  if (hosts > kMostHosts || links > kMostLinks) {
    section.fail(fmt::format("{} hosts and {} links are too many; the limits are {} and {}", hosts,
                             links, kMostHosts, kMostLinks));
  }
}

Topology read_star(const Field& section, LinkSpec link) {
  return make_star(section.required("hosts", "8").count(2, kMostHosts), link);
}

// "2" or "2:1".
double read_ratio(const Field& field) {
  Node number{.kind = Node::Kind::scalar, .where = field.where(), .text = field.text()};
  if (number.text.ends_with(":1")) number.text.resize(number.text.size() - 2);
  return Field(number, "topology.oversubscription").number(0.01, 1000);
}

Rate read_uplink_rate(const Field& section, const LeafSpineShape& shape) {
  const std::optional<Field> ratio = section.optional("oversubscription");
  if (!ratio) {
    return section.quantity_or("uplink_rate", shape.host_link.rate, kSlowestLink, kFastestLink);
  }
  section.refuse("uplink_rate", *ratio, "beside oversubscription, which sets it");
  const Rate rate =
      (shape.host_link.rate * shape.hosts_per_leaf).scaled(1 / (read_ratio(*ratio) * shape.spines));
  if (rate < kSlowestLink || rate > kFastestLink) {
    ratio->fail(
        fmt::format("this makes uplinks of {}; change it or the number of spines so that "
                    "they are from {} to {}",
                    approximately(rate), to_string(kSlowestLink), to_string(kFastestLink)));
  }
  return rate;
}

Topology read_leaf_spine(const Field& section, LinkSpec link) {
  LeafSpineShape shape{
      .leaves = section.required("leaves", "2").count(1, kMostSwitchesInTier),
      .spines = section.required("spines", "2").count(1, kMostSwitchesInTier),
      .hosts_per_leaf = section.required("hosts_per_leaf", "4").count(1, kMostHosts),
      .host_link = link,
      .uplink = link};
  shape.uplink.rate = read_uplink_rate(section, shape);
  const uint64_t hosts = uint64_t{shape.leaves} * shape.hosts_per_leaf;
  check_size(section, hosts, hosts + uint64_t{shape.leaves} * shape.spines);
  return make_leaf_spine(shape);
}

struct TopologyKind {
  std::string_view name;
  Words keys;
  Topology (*read)(const Field& section, LinkSpec link);
};

const std::vector<TopologyKind>& topology_kinds() {
  static const std::vector<TopologyKind> kinds{
      {"star", {"hosts"}, read_star},
      {"leaf-spine",
       {"leaves", "spines", "hosts_per_leaf", "uplink_rate", "oversubscription"},
       read_leaf_spine},
  };
  return kinds;
}

Bytes read_mtu(const Field& field) {
  // An MTU is always given in bytes, so it alone needs no unit.
  const bool bare = field.text().find_first_not_of("0123456789") == std::string::npos;
  const Bytes mtu = bare ? Bytes(field.integer(256, 9000)) : field.quantity(256_B, 9000_B);
  if (mtu.count() % 4 != 0) field.fail("RoCE payloads are whole words; use a multiple of 4");
  return mtu;
}

}  // namespace

void read_topology(const Field& section, Scenario& scenario) {
  const TopologyKind& kind =
      section.required_kind(topology_kinds(), {"rate", "delay", "buffer", "mtu"});
  const LinkSpec defaults;
  const LinkSpec link{section.quantity_or("rate", defaults.rate, kSlowestLink, kFastestLink),
                      section.quantity_or("delay", defaults.delay, Time(), 10_ms)};
  scenario.topology = kind.read(section, link);
  scenario.switch_buffer =
      section.quantity_or("buffer", scenario.switch_buffer, 16_KB, kLargestBuffer);
  scenario.transport.mtu = read_mtu(section.with_default("mtu", "4096"));
}

void read_transport(const Field& section, Scenario& scenario) {
  section.allow_keys({"ack_every", "window", "timeout", "retries"});
  TransportSettings& transport = scenario.transport;
  transport.ack_every =
      section.with_default("ack_every", std::to_string(transport.ack_every)).count(1, 4096);
  if (const Field window = section.with_default("window", "none"); !window.is_word("none")) {
    transport.window = window.quantity(1_B, kLargestBuffer);
  }
  if (const Field timeout = section.with_default("timeout", "auto"); !timeout.is_word("auto")) {
    transport.timeout = timeout.quantity(1_us, 10_s);
  } else {
    // Longer than the wait in a full buffer at every hop, so that congestion is not taken for loss.
    constexpr int kHops = 4;
    const Time drain = time_to_send(scenario.switch_buffer, scenario.topology.slowest_rate());
    transport.timeout = std::max(1_ms, (drain + scenario.topology.port(0).link.delay * 4) * kHops);
  }
  transport.retries =
      section.with_default("retries", std::to_string(transport.retries)).count(0, 100);
}

}  // namespace weir::formats
