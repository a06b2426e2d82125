#include <fmt/format.h>

#include <set>

#include "weir/formats/keys/policy.h"
#include "weir/formats/scenario/rate_control.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

void check_distinct(const Setting& section, const TrafficClass& added, const Policy& policy) {
  const auto& key = keys::of<keys::Class>();
  const auto clash = [&](const keys::Row& row, std::string_view with) {
    section.at(row).fail(
        fmt::format("{} already has this {}; give each one of its own", with, row.name));
  };
  double shares = added.share.value_or(0);
  for (const TrafficClass& other : policy.classes) {
    const std::string with = "class " + in_quotes(other.name);
    if (other.name == added.name) clash(key.name, "another class");
    if (other.dscp == added.dscp) clash(key.dscp, with);
    if (other.priority == added.priority) clash(key.priority, with);
    shares += other.share.value_or(0);
  }
  if (added.dscp == policy.cnp_dscp && added.priority != policy.cnp_priority) {
    clash(key.dscp, "policy.cnp");
  }
  if (shares > 1.000001) section.at(key.link_share).fail("the shares come to over 100%; lower one");
}

// In rising order; none for a policy that stands alone.
std::vector<Rate> link_rates(const Topology* topology) {
  std::set<Rate> rates;
  for (PortId port = 0; topology != nullptr && port < topology->port_count(); port += 2) {
    rates.insert(topology->port(port).link.rate);
  }
  return {rates.begin(), rates.end()};
}

std::optional<WatchdogSettings> read_watchdog(const Setting& section) {
  WatchdogSettings out;
  if (section.is(Node::Kind::scalar)) return section.boolean() ? std::optional(out) : std::nullopt;
  const auto& key = section.allow<keys::Watchdog>();
  out.detect = section.get(key.detect);
  out.restore = section.given(key.restore).value_or(out.detect);
  out.poll = section.given(key.poll).value_or(std::min(out.detect, out.restore) / 4);
  if (out.poll > out.detect) {
    section.at(key.poll).fail(
        "a storm could come and go between two polls; make this no longer than `detect`");
  }
  out.action = section.get(key.action);
  return out;
}

void read_cnp(const Setting& section, Policy& policy) {
  const auto& key = section.allow<keys::Cnp>();
  policy.cnp_dscp = section.get(key.dscp);
  policy.cnp_priority = section.get(key.priority);
  policy.cnp_is_strict = section.get(key.scheduling) == keys::Scheduling::strict;
}

}  // namespace

Policy read_policy(const Setting& section, const Topology* topology, const NicProfile& nic) {
  // First, because a later version may have keys that this one does not.
  if (const auto version = section.optional(keys::of<keys::PolicyFile>().version))
    check_version(*version);
  const auto& key = section.allow<keys::PolicyFile>();
  Policy policy;
  read_cnp(section.at(key.cnp), policy);
  policy.pause_scope = section.get(key.flow_control);
  policy.watchdog = read_watchdog(section.at(key.watchdog));
  ClassDefaults defaults = read_controller(section.at(key.controller), topology, policy.controller);
  defaults.follows_paper = nic.follows_paper;
  const std::vector<Rate> rates = link_rates(topology);

  const Setting classes = section.at(key.classes);
  policy.classes.clear();
  size_t rules = 0;
  for (const Setting& item : classes.items()) {
    TrafficClass added = read_class(item, policy.classes.empty(), rates, defaults);
    check_distinct(item, added, policy);
    check_rate_control(item, added, policy, topology);
    rules += added.rules.size();
    if (rules > kMostRules) {
      item.at(keys::of<keys::Class>().match)
          .fail(fmt::format(
              "a policy has at most {} rules; join some, as port ranges or wider subnets",
              kMostRules));
    }
    policy.classes.push_back(std::move(added));
  }
  if (policy.classes.empty()) classes.fail("the list is empty; add a class, or remove the key");
  if (const std::optional<Setting> list = section.optional(key.by_port))
    read_port_exceptions(*list, topology, rates, policy);
  if (policy.controller.nic_tuning &&
      std::ranges::count(policy.classes, RateControl::dcqcn, &TrafficClass::cc) == 0) {
    section.at(key.controller)
        .refuse(keys::of<keys::Controller>().nic_tuning,
                classes.items().front().at(keys::of<keys::Class>().cc), "unless a class has dcqcn");
    policy.controller.nic_tuning = false;
  }
  if (policy.lossless_priorities() == 0) {
    const Setting lossy = classes.items().front().at(keys::of<keys::Class>().lossless);
    if (policy.watchdog) section.refuse(key.watchdog, lossy, "without a lossless class");
    if (policy.pause_scope == PauseScope::link)
      section.refuse(key.flow_control, lossy, "without a lossless class");
  }
  return policy;
}

}  // namespace weir::formats
