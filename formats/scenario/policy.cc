#include <fmt/format.h>

#include "weir/formats/scenario/sections.h"
#include "weir/formats/text.h"

namespace weir::formats {
namespace {

constexpr uint32_t kHighestDscp = 63;
constexpr uint32_t kDscpsPerPriority = 8;

double number_or(const Field& section, std::string_view key, double fallback, double least,
                 double most) {
  return section.with_default(key, fmt::to_string(fallback)).number(least, most);
}

std::optional<Bytes> size_or_auto(const Field& field) {
  if (field.is_word("auto")) return std::nullopt;
  return field.quantity(0_B, kLargestBuffer);
}

Match read_match(const Field& section) {
  section.allow_keys({"udp_port", "tcp_port"});
  const std::optional<Field> udp = section.optional("udp_port");
  const std::optional<Field> tcp = section.optional("tcp_port");
  if (udp.has_value() == tcp.has_value()) {
    section.fail("a class matches one port; give either udp_port or tcp_port");
  }
  return {udp ? IpProtocol::udp : IpProtocol::tcp,
          static_cast<uint16_t>((udp ? *udp : *tcp).count(1, UINT16_MAX))};
}

// Either gives the other, as the usual DSCP map does.
void read_dscp_and_priority(const Field& section, bool is_first, TrafficClass& out) {
  uint32_t dscp = out.dscp;
  if (const std::optional<Field> priority = section.optional("priority")) {
    const uint32_t value = priority->count(0, kPriorities - 1);
    if (value != out.priority) dscp = value * kDscpsPerPriority;
  } else if (!is_first) {
    section.required("dscp", "8");
  }
  dscp = section.with_default("dscp", std::to_string(dscp)).count(0, kHighestDscp);
  out.dscp = static_cast<uint8_t>(dscp);
  out.priority = static_cast<Priority>(
      section.with_default("priority", std::to_string(dscp / kDscpsPerPriority))
          .count(0, kPriorities - 1));
}

DcqcnSettings read_dcqcn(const Field& section) {
  section.allow_keys({"cnp_interval", "cut_period", "alpha_period", "gain", "increase_period",
                      "byte_counter", "fast_recovery_rounds", "additive_step", "hyper_step",
                      "min_rate", "clamp_target"});
  DcqcnSettings out;
  out.cnp_interval = section.quantity_or("cnp_interval", out.cnp_interval, Time(), 1_s);
  out.cut_period = section.quantity_or("cut_period", out.cut_period, Time(), 1_s);
  out.alpha_period = section.quantity_or("alpha_period", out.alpha_period, 100_ns, 1_s);
  out.gain = number_or(section, "gain", out.gain, 0.0001, 1);
  out.increase_period = section.quantity_or("increase_period", out.increase_period, 1_us, 1_s);
  out.byte_counter = section.quantity_or("byte_counter", out.byte_counter, 0_B, kLargestBuffer);
  out.fast_recovery_rounds = static_cast<int>(
      section.with_default("fast_recovery_rounds", std::to_string(out.fast_recovery_rounds))
          .count(0, WEIR_DCQCN_REPLAYED_ROUNDS - 2));
  out.additive_step = section.quantity_or("additive_step", out.additive_step, Rate(), kFastestLink);
  out.hyper_step = section.quantity_or("hyper_step", out.hyper_step, Rate(), kFastestLink);
  out.min_rate = section.quantity_or("min_rate", out.min_rate, 1_Mbps, kFastestLink);
  out.clamp_target =
      section.with_default("clamp_target", fmt::to_string(out.clamp_target)).boolean();
  return out;
}

void read_ecn(const Field& section, std::span<const Rate> link_rates, TrafficClass& out) {
  if (section.is(Node::Kind::scalar)) {
    if (section.boolean())
      section.fail("this takes thresholds or `off`; write {} for the defaults");
    out.ecn.reset();
    return;
  }
  section.allow_keys({"kmin", "kmax", "pmax"});
  const Field kmin = section.with_default("kmin", "auto");
  const Field kmax = section.with_default("kmax", "auto");
  out.ecn = {size_or_auto(kmin), size_or_auto(kmax),
             number_or(section, "pmax", out.ecn->pmax, 0, 1)};
  for (const Rate rate : link_rates) {
    const std::optional<std::string> defect = find_defect(initial_thresholds(out, rate));
    if (!defect) continue;
    const bool blame_kmax = !out.ecn->kmin || kmax.where().on_command_line();
    (blame_kmax ? kmax : kmin)
        .fail(out.ecn->kmin && out.ecn->kmax
                  ? *defect
                  : fmt::format("{} (the one left out follows the link rate, {})", *defect,
                                to_string(rate)));
  }
}

PfcSettings read_pfc(const Field& section, const Field& lossless) {
  section.allow_keys({"alpha", "headroom"});
  PfcSettings out;
  out.alpha = number_or(section, "alpha", out.alpha, kMinPfcAlpha, kMaxPfcAlpha);
  if (!lossless.boolean() && !section.with_default("headroom", "auto").is_word("auto")) {
    section.refuse("headroom", lossless, "in a class that is not lossless");
  }
  out.headroom = size_or_auto(section.with_default("headroom", "auto"));
  return out;
}

Objective read_objective(const Field& section, Objective out) {
  section.allow_keys({"queue_delay_p99", "pause_share"});
  out.queue_delay_p99 = section.quantity_or("queue_delay_p99", out.queue_delay_p99, 1_ns, 10_s);
  out.pause_share = number_or(section, "pause_share", out.pause_share, 0, 1);
  return out;
}

TrafficClass read_class(const Field& section, bool is_first, std::span<const Rate> link_rates,
                        const std::optional<Objective>& common_objective) {
  section.allow_keys({"name", "match", "dscp", "priority", "lossless", "cc", "dcqcn", "ecn", "pfc",
                      "max_rate", "objective"});
  TrafficClass out;
  out.name = section.required("name", "training").name();
  out.match = read_match(section.section("match", "{udp_port: 4791}"));
  read_dscp_and_priority(section, is_first, out);

  const bool is_roce = out.match == Match{};
  const Field lossless = section.with_default("lossless", is_roce ? "true" : "false");
  out.lossless = lossless.boolean();
  const Field cc = section.with_default("cc", is_roce ? "dcqcn" : "none");
  out.cc = static_cast<RateControl>(cc.choice({"none", "dcqcn"}));
  if (out.cc == RateControl::dcqcn) {
    out.dcqcn = read_dcqcn(section.section("dcqcn"));
  } else {
    section.refuse("dcqcn", cc, "unless cc is dcqcn");
  }
  out.pfc = read_pfc(section.section("pfc"), lossless);
  read_ecn(section.section("ecn", out.cc == RateControl::none ? "off" : "{}"), link_rates, out);

  if (const std::optional<Field> cap = section.optional("max_rate")) {
    out.max_rate = cap->quantity(1_Mbps, kFastestLink);
  }
  out.objective = common_objective;
  if (const std::optional<Field> own = section.optional("objective")) {
    out.objective = read_objective(*own, common_objective.value_or(Objective{}));
  }
  return out;
}

void check_distinct(const Field& section, const TrafficClass& added, const Policy& policy) {
  const auto clash = [&](std::string_view key, std::string_view with) {
    section.required(key, "").fail(
        fmt::format("{} already has this {}; give each one of its own", with, key));
  };
  for (const TrafficClass& other : policy.classes) {
    const std::string with = "class " + in_quotes(other.name);
    if (other.name == added.name) clash("name", "another class");
    if (other.dscp == added.dscp) clash("dscp", with);
    if (other.priority == added.priority) clash("priority", with);
  }
  if (added.dscp == policy.cnp_dscp && added.priority != policy.cnp_priority) {
    clash("dscp", "policy.cnp");
  }
}

// Returns the objective of the classes that have none of their own.
std::optional<Objective> read_controller(const Field& section, ControllerSettings& out) {
  section.allow_keys({"kind", "interval", "delay", "objective"});
  const Field kind = section.with_default("kind", "static");
  out.kind = static_cast<ControllerKind>(kind.choice({"static", "adaptive"}));
  out.interval = section.quantity_or("interval", out.interval, 1_us, 10_s);
  if (out.kind == ControllerKind::fixed) {
    section.refuse("delay", kind, "under a static controller, which changes nothing");
    if (!section.optional("objective")) return std::nullopt;
  } else {
    out.delay = section.quantity_or("delay", out.interval, Time(), 10_s);
  }
  return read_objective(section.section("objective"), {});
}

}  // namespace

Policy read_policy(const Field& section, std::span<const Rate> link_rates) {
  section.allow_keys({"version", "classes", "cnp", "controller"});
  if (const std::optional<Field> version = section.optional("version")) check_version(*version);
  Policy policy;
  const Field cnp = section.section("cnp").allow_keys({"dscp", "priority"});
  policy.cnp_dscp = static_cast<uint8_t>(
      cnp.with_default("dscp", std::to_string(policy.cnp_dscp)).count(0, kHighestDscp));
  policy.cnp_priority = static_cast<Priority>(
      cnp.with_default("priority", std::to_string(policy.cnp_priority)).count(0, kPriorities - 1));
  const std::optional<Objective> objective =
      read_controller(section.section("controller"), policy.controller);

  const Field classes = section.section("classes", "[{name: training}]");
  policy.classes.clear();
  for (const Field& item : classes.items()) {
    TrafficClass added = read_class(item, policy.classes.empty(), link_rates, objective);
    check_distinct(item, added, policy);
    policy.classes.push_back(std::move(added));
  }
  if (policy.classes.empty()) classes.fail("the list is empty; add a class, or remove the key");
  return policy;
}

}  // namespace weir::formats
