#include <fmt/format.h>

#include <set>

#include "weir/formats/scenario/rate_control.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

void check_distinct(const Field& section, const TrafficClass& added, const Policy& policy) {
  const auto clash = [&](std::string_view key, std::string_view with) {
    section.required(key, "").fail(
        fmt::format("{} already has this {}; give each one of its own", with, key));
  };
  double shares = added.share.value_or(0);
  for (const TrafficClass& other : policy.classes) {
    const std::string with = "class " + in_quotes(other.name);
    if (other.name == added.name) clash("name", "another class");
    if (other.dscp == added.dscp) clash("dscp", with);
    if (other.priority == added.priority) clash("priority", with);
    shares += other.share.value_or(0);
  }
  if (added.dscp == policy.cnp_dscp && added.priority != policy.cnp_priority) {
    clash("dscp", "policy.cnp");
  }
  if (shares > 1.000001)
    section.required("share", "").fail("the shares come to over 100%; lower one");
}

// In rising order; none for a policy that stands alone.
std::vector<Rate> link_rates(const Topology* topology) {
  std::set<Rate> rates;
  for (PortId port = 0; topology != nullptr && port < topology->port_count(); port += 2) {
    rates.insert(topology->port(port).link.rate);
  }
  return {rates.begin(), rates.end()};
}

std::optional<WatchdogSettings> read_watchdog(const Field& section) {
  WatchdogSettings out;
  if (section.is(Node::Kind::scalar)) return section.boolean() ? std::optional(out) : std::nullopt;
  section.allow_keys({"detect", "restore", "poll", "action"});
  out.restore = out.detect = section.quantity_or("detect", out.detect, 10_us, 60_s);
  section.update("restore", out.restore, 10_us, 60_s);
  out.poll = std::min(out.detect, out.restore) / 4;
  if (const std::optional<Field> poll = section.optional("poll")) {
    out.poll = poll->quantity(1_us, 60_s);
    if (out.poll > out.detect) {
      poll->fail("a storm could come and go between two polls; make this no longer than `detect`");
    }
  }
  out.action = static_cast<WatchdogSettings::Action>(
      section.with_default("action", "drop").choice({"drop", "forward", "alert"}));
  return out;
}

}  // namespace

Policy read_policy(const Field& section, const Topology* topology) {
  // First, because a later version may have keys that this one does not.
  if (const std::optional<Field> version = section.optional("version")) check_version(*version);
  section.allow_keys({"version", "classes", "cnp", "flow_control", "watchdog", "controller"});
  Policy policy;
  const Field cnp = section.section("cnp").allow_keys({"dscp", "priority", "scheduling"});
  policy.cnp_dscp = static_cast<uint8_t>(
      cnp.with_default("dscp", std::to_string(policy.cnp_dscp)).count(0, kHighestDscp));
  policy.cnp_priority = static_cast<Priority>(
      cnp.with_default("priority", std::to_string(policy.cnp_priority)).count(0, kPriorities - 1));
  if (const std::optional<Field> scheduling = cnp.optional("scheduling"))
    policy.cnp_is_strict = scheduling->choice({"ets", "strict"}) == 1;
  policy.pause_scope = static_cast<PauseScope>(
      section.with_default("flow_control", "pfc").choice({"pfc", "802.3x"}));
  policy.watchdog = read_watchdog(section.with_default("watchdog", "off"));
  const ClassDefaults defaults =
      read_controller(section.section("controller"), topology, policy.controller);
  const std::vector<Rate> rates = link_rates(topology);

  const Field classes = section.section("classes", "[{name: training}]");
  policy.classes.clear();
  size_t rules = 0;
  for (const Field& item : classes.items()) {
    TrafficClass added = read_class(item, policy.classes.empty(), rates, defaults);
    check_distinct(item, added, policy);
    check_rate_control(item, added, policy, topology);
    rules += added.rules.size();
    if (rules > kMostRules) {
      item.required("match", "")
          .fail(fmt::format(
              "a policy has at most {} rules; join some, as port ranges or wider subnets",
              kMostRules));
    }
    policy.classes.push_back(std::move(added));
  }
  if (policy.classes.empty()) classes.fail("the list is empty; add a class, or remove the key");
  if (policy.lossless_priorities() == 0) {
    const Field lossy = classes.items().front().required("lossless", "");
    if (policy.watchdog) section.refuse("watchdog", lossy, "without a lossless class");
    if (policy.pause_scope == PauseScope::link)
      section.refuse("flow_control", lossy, "without a lossless class");
  }
  return policy;
}

}  // namespace weir::formats
