#include "weir/formats/switch/dialect.h"

#include <algorithm>
#include <cmath>

#include "weir/formats/convert/cable.h"
#include "weir/formats/switch/of_policy.h"
#include "weir/formats/switch/port_list.h"

namespace weir::formats {
namespace {

constexpr double kUsualMetres = 100;

// The first is that of a port with no rate of its own.
std::vector<Rate> rates_of(const Document& document, Flags& flags) {
  if (const std::optional<Rate> given = flags.rate()) return {*given};
  std::vector<Rate> rates;
  const auto add = [&](Rate rate) {
    if (std::ranges::count(rates, rate) == 0) rates.push_back(rate);
  };
  if (document.has_topology()) {
    for (const PortId port : document.scenario.topology.switch_ports())
      add(document.scenario.topology.port(port).link.rate);
    return rates;
  }
  for (const TrafficClass& traffic_class : document.scenario.policy.classes) {
    for (const auto& [rate, tuning] : traffic_class.tuning_by_rate) add(rate);
  }
  Rate other = LinkSpec().rate;
  while (std::ranges::count(rates, other) != 0) other = other * 2;
  rates.insert(rates.begin(), other);
  return rates;
}

void note_if_unlike(const PfcSettings& written, const Policy& policy,
                    const TrafficClass& traffic_class, Rate rate, Draft& out) {
  if (traffic_class.tuning_at(rate).pfc == written) return;
  out.omitted(setting_of(
      policy, traffic_class.priority,
      fmt::format("its own pfc at {}, since the switch has one for all", to_string(rate))));
}

}  // namespace

std::vector<PortGroup> port_groups(const Document& policy, Flags& flags,
                                   std::string (*example)(size_t), Draft& out) {
  std::vector<ListedPort> ports = read_port_list(flags);
  const bool needs_rate = ports.empty() || std::ranges::any_of(ports, [](const ListedPort& port) {
                            return !port.rate;
                          });
  const std::vector<Rate> rates =
      needs_rate ? rates_of(policy, flags) : std::vector{ports.front().rate.value_or(Rate())};
  const bool is_assumed = needs_rate && !flags.rate() && !policy.has_topology();
  const Rate usual = is_assumed && !ports.empty() ? LinkSpec().rate : rates.front();
  if (is_assumed)
    out.assumed(
        fmt::format("links of {}; --rate, or --ports NAME@RATE, says otherwise", to_string(usual)));
  if (ports.empty()) {
    std::vector<std::string> names;
    for (const Rate rate : rates) {
      ports.push_back({example(ports.size()), rate});
      names.push_back(fmt::format("{}@{}", ports.back().name, to_string(rate)));
    }
    out.assumed(fmt::format("the ports are {}; --ports names yours", some_of(names)));
  }
  std::vector<PortGroup> groups;
  for (const ListedPort& port : ports) {
    const Rate rate = port.rate.value_or(usual);
    if (std::ranges::count(groups, rate, &PortGroup::rate) == 0)
      groups.push_back({{},
                        rate,
                        port_settings_of(policy, rate),
                        groups.empty() ? "weir" : "weir-" + to_string(rate)});
    std::ranges::find(groups, rate, &PortGroup::rate)->names.push_back(port.name);
  }
  return groups;
}

Time longest_cable(const Document& policy, Flags& flags, Draft& out) {
  const std::optional<Time> given = flags.cable();
  Time longest = given.value_or(policy.has_topology() ? Time() : time_of_cable(kUsualMetres));
  for (PortId port = 0;
       !given && policy.has_topology() && port < policy.scenario.topology.port_count(); ++port)
    longest = std::max(longest, policy.scenario.topology.port(port).link.delay);
  const double metres = std::clamp(std::ceil(metres_of(longest)), 1.0, 99'999.0);
  if (!given)
    out.assumed(fmt::format("cables of up to {} m, for headroom; --cable says otherwise", metres));
  return time_of_cable(metres);
}

void note_what_switches_lack(const Policy& policy, Draft& out) {
  out.omitted("what hosts do: the classes' match, DCQCN and rate caps; `weir agent` applies those");
  for (const TrafficClass& own : policy.classes) {
    if (!own.acts_on_acks()) continue;
    out.omitted(
        setting_of(policy, own.priority,
                   fmt::format("cc {}{}, which only the simulator and the lab run", own.cc_name(),
                               own.uses_telemetry() ? " and its in-band telemetry" : "")));
  }
  if (policy.controller.acts())
    out.omitted("the controller: these are the thresholds that it starts from");
}

void note_port_exceptions(const Policy& policy, Draft& out) {
  if (!policy.by_port.empty()) out.omitted("by_port: these are the settings of the other ports");
}

void note_disturbance(std::string_view step, std::string_view effect, Draft& out) {
  out.warning(fmt::format("{}: {}. Drain the traffic first", step, effect));
}

void note_what_is_not_undone(std::string_view others, Draft& out) {
  out.omitted(fmt::format("turning off what the switch has and the policy lacks: {}", others));
}

std::map<Priority, std::vector<int>> dscps_by_priority(const Policy& policy, Draft& out) {
  std::map<Priority, std::vector<int>> dscps;
  for (uint8_t dscp = 0; dscp <= kHighestDscp; ++dscp) {
    if (dscp == policy.cnp_dscp ||
        std::ranges::count(policy.classes, dscp, &TrafficClass::dscp) != 0)
      dscps[policy.priority_of_dscp(dscp)].push_back(dscp);
  }
  out.omitted(
      "the DSCPs of no class, which keep the switch's mapping; any that lead to a class's priority "
      "share its queue");
  return dscps;
}

std::string setting_of(const Policy& policy, Priority priority, std::string_view key) {
  const auto named = std::ranges::find(policy.classes, priority, &TrafficClass::priority);
  return named == policy.classes.end() ? fmt::format("priority {}: {}", priority, key)
                                       : fmt::format("class {}: {}", in_quotes(named->name), key);
}

int64_t whole_percent(double share, int64_t least, const std::string& what, Draft& out) {
  const int64_t percent = std::clamp<int64_t>(std::llround(share * 100), least, 100);
  if (std::abs(share * 100 - static_cast<double>(percent)) > 0.005)
    out.rounded(fmt::format("{} from {:.4g}% to {}%", what, share * 100, percent));
  return percent;
}

int exponent_of_alpha(double alpha, int least, int most, const std::string& what, Draft& out) {
  const int exponent = std::clamp(static_cast<int>(std::lround(std::log2(alpha))), least, most);
  if (std::exp2(exponent) != alpha)
    out.rounded(fmt::format("{} from {} to {}", what, alpha, std::exp2(exponent)));
  return exponent;
}

Time in_steps(Time time, Time step, Time least, Time most, const std::string& what, Draft& out) {
  const Time rounded = std::clamp(step * std::llround(time.over(step)), least, most);
  if (rounded != time)
    out.rounded(fmt::format("{} from {} to {}", what, to_string(time), to_string(rounded)));
  return rounded;
}

std::map<Priority, int64_t> rounded_shares(const Policy& policy, Unclassed unclassed, Draft& out) {
  std::map<Priority, int64_t> percentages = link_percentages(policy, unclassed);
  for (const TrafficClass& traffic_class : policy.classes) {
    const auto percent = percentages.find(traffic_class.priority);
    if (!traffic_class.share || percent == percentages.end()) continue;
    if (std::abs(*traffic_class.share * 100 - static_cast<double>(percent->second)) < 1e-6)
      continue;
    out.rounded(fmt::format("{} from {:.4g}% to {}%, so that whole percentages come to 100",
                            setting_of(policy, traffic_class.priority, "share"),
                            *traffic_class.share * 100, percent->second));
  }
  return percentages;
}

const WatchdogSettings* dropping_watchdog(const Policy& policy, Draft& out) {
  if (!policy.watchdog) return nullptr;
  if (policy.watchdog->action == WatchdogSettings::Action::drop) return &*policy.watchdog;
  out.omitted(fmt::format("the watchdog, since it would drop and not {}",
                          name_of(policy.watchdog->action)));
  return nullptr;
}

std::map<Priority, double> lossy_alphas(const Policy& policy, const std::vector<PortGroup>& groups,
                                        Draft& out) {
  std::map<Priority, double> alphas;
  for (const TrafficClass& traffic_class : policy.classes) {
    if (traffic_class.lossless) continue;
    const PfcSettings& first = traffic_class.tuning_at(groups.front().rate).pfc;
    for (const PortGroup& group : groups)
      note_if_unlike(first, policy, traffic_class, group.rate, out);
    if (first.threshold) {
      out.omitted(setting_of(policy, traffic_class.priority,
                             "pfc.threshold, since thresholds are dynamic"));
    } else {
      alphas[traffic_class.priority] = first.alpha;
    }
  }
  return alphas;
}

std::optional<PfcSettings> common_lossless_buffer(const Policy& policy,
                                                  const std::vector<PortGroup>& groups,
                                                  Draft& out) {
  std::optional<PfcSettings> first;
  for (const TrafficClass& traffic_class : policy.classes) {
    for (const PortGroup& group : groups) {
      if (!traffic_class.lossless) continue;
      if (!first) first = traffic_class.tuning_at(group.rate).pfc;
      note_if_unlike(*first, policy, traffic_class, group.rate, out);
    }
  }
  return first;
}

}  // namespace weir::formats
