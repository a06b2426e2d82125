#include <algorithm>

#include "weir/formats/audit/audit.h"
#include "weir/formats/audit/sonic_rows.h"
#include "weir/formats/audit/switch_rules.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/sonic/accounts.h"
#include "weir/formats/sonic/read_switch.h"
#include "weir/formats/sonic/typical_port.h"
#include "weir/formats/switch/of_policy.h"

namespace weir::formats {
namespace {

using sonic::bytes_in;
using sonic::ConfigDb;

Bytes reserved_for_groups(ConfigDb& config) {
  Bytes reserved;
  for (const std::string& port : config.ports()) {
    for (Priority group = 0; group < kPriorities; ++group) {
      if (const auto profile = config.follow(
              config.port_field("BUFFER_PG", {port, group}, "profile"), "BUFFER_PROFILE"))
        reserved += bytes_in(profile, "size");
    }
  }
  return reserved;
}

// Stock configurations give the largest egress pool the whole memory, since egress does not limit
// lossless traffic. So that stands in for --buffer.
void check_pools(ConfigDb& config, Flags& flags, Findings& out, Draft& notes) {
  Bytes ingress;
  Bytes largest_egress;
  std::vector<std::string> terms;
  Location where = config.start();
  Location where_egress = where;
  for (auto& [name, node] : config.table("BUFFER_POOL")) {
    const Field pool(node, "BUFFER_POOL|" + name);
    const std::optional<Field> type = pool.optional("type");
    const Bytes size = bytes_in(pool, "size");
    const Bytes headroom = bytes_in(pool, "xoff");
    if (type && type->is_word("egress")) {
      if (size > largest_egress) where_egress = pool.where();
      largest_egress = std::max(largest_egress, size);
    } else if (size > 0_B) {
      terms.push_back(fmt::format("{} of {}", approximately(size), in_quotes(name)));
      if (headroom > 0_B)
        terms.push_back(fmt::format("{} of shared headroom", approximately(headroom)));
      ingress = std::min(kLargestSize, ingress + size + headroom);
      where = pool.where();
    }
  }
  const std::optional<Field> given = flags.optional("buffer");
  const Bytes memory = given ? given->quantity(16_KB, kLargestBuffer) : largest_egress;
  if (largest_egress > memory) {
    out.add({Rule::pools, Severity::error, where_egress,
             "an egress pool does not fit the switch's memory",
             fmt::format("it is {}, and the memory is {}", approximately(largest_egress),
                         approximately(memory)),
             "lower its size"});
  }
  if (terms.empty() || memory == 0_B)
    return notes.omitted(
        "the ingress pools against the switch's memory, for want of their sizes or of --buffer");
  if (const Bytes reserved = given ? reserved_for_groups(config) : 0_B; reserved > 0_B) {
    terms.push_back(approximately(reserved) + " reserved for priority groups");
    ingress += reserved;
  }
  if (ingress <= memory) return;
  out.add({Rule::pools, given ? Severity::error : Severity::warning, where,
           "the ingress pools do not fit the switch's memory",
           fmt::format("{} = {}, and {} is {}", fmt::join(terms, " + "), approximately(ingress),
                       given ? "the memory" : "the largest egress pool", approximately(memory)),
           fmt::format("take {} bytes off the pools{}", (ingress - memory).count(),
                       given ? "" : ", or give the memory's real size with --buffer")});
}

// Headroom is either in a profile's own size, or in its pool's xoff.
void check_profiles(ConfigDb& config, Findings& out) {
  for (auto& [name, node] : config.table("BUFFER_PROFILE")) {
    const Field profile(node, "BUFFER_PROFILE|" + name);
    const std::optional<Field> pool = config.follow(profile.optional("pool"), "BUFFER_POOL");
    const Bytes headroom = bytes_in(profile, "xoff");
    if (!pool || headroom == 0_B || (!pool->optional("size") && !pool->optional("xoff"))) continue;
    const Bytes shared = bytes_in(pool, "xoff");
    const Bytes room = shared + std::max(0_B, bytes_in(profile, "size") - bytes_in(profile, "xon"));
    if (headroom <= room) continue;
    out.add({Rule::pools, Severity::error, profile.where(),
             fmt::format("the headroom of {} has nowhere to go", in_quotes(name)),
             fmt::format("xoff is {}, and its size beyond xon and the pool's shared headroom come "
                         "to {} + {} = {}",
                         approximately(headroom), approximately(room - shared),
                         approximately(shared), approximately(room)),
             shared > 0_B ? "raise the pool's xoff"
                          : "raise the profile's size to xon + xoff, or give its pool an xoff"});
  }
}

void check_agreement(const Document& hosts, const SwitchSettings& device,
                     const PlaceOfPort& place_of, Findings& out) {
  const Policy& policy = hosts.scenario.policy;
  const PortSettings& usual = *sonic::typical_port(device);
  std::map<std::optional<Rate>, const PortSettings*> typical;
  for (const PortSettings* each : device.fabric_ports()) {
    const PortSettings& port = *each;
    const PortPlace place = place_of(port.name);
    const PortSettings under_policy =
        port_settings_of(hosts, port.rate.value_or(LinkSpec().rate), place);
    // A patch for the whole switch leaves a port that is unlike the rest as it is.
    if (!typical.contains(port.rate)) typical[port.rate] = sonic::typical_port(device, port.rate);
    const bool is_odd = !sonic::are_alike(port, usual) || port.queues != typical[port.rate]->queues;
    const auto differ = [&](Severity severity, const Location& own, const Location& theirs,
                            const std::string& subject, const std::string& of_hosts,
                            const std::string& of_switch) {
      out.add(
          {Rule::mismatch, severity, theirs, "hosts and switch disagree on " + subject,
           fmt::format("{} has {}, and the switch has {}", own.text(), of_hosts, of_switch),
           is_odd
               ? "these ports are unlike the switch's others; patch them with `weir export sonic "
                 "POLICY --from CONFIG --ports PORTS`"
               : "change the policy; or the switch, with `weir export sonic POLICY --from CONFIG`"},
          port.name);
    };
    const auto compare_priority = [&](Severity severity, uint8_t dscp, Priority wanted,
                                      const Location& own) {
      const Priority present = port.priority_of[dscp].value.value_or(0);
      if (present != wanted)
        differ(severity, own, port.priority_of[dscp].where, fmt::format("DSCP {}", dscp),
               fmt::format("priority {}", wanted), fmt::format("priority {}", present));
      return present == wanted;
    };
    compare_priority(Severity::warning, policy.cnp_dscp, policy.cnp_priority_at(place),
                     location_of(hosts, {"policy", "cnp"}));
    for (ClassId id = 0; id < policy.class_count(); ++id) {
      const TrafficClass own = policy.variant_at(policy.classes[id], place);
      const QueueSettings& queue = port.queue_of_dscp(own.dscp);
      const Severity severity =
          own.lossless || queue.lossless.value ? Severity::error : Severity::warning;
      if (!compare_priority(severity, own.dscp, own.priority,
                            location_of_class(hosts, id, {"dscp"})) ||
          own.priority != policy.classes[id].priority)
        continue;
      const std::string subject = fmt::format("class {}", in_quotes(own.name));
      if (device.has_pfc && own.lossless != queue.lossless.value) {
        differ(Severity::error, location_of_class(hosts, id, {"lossless"}), queue.lossless.where,
               "PFC for " + subject, own.lossless ? "it on" : "it off",
               own.lossless ? "it off" : "it on");
      }
      if (!device.has_ecn) continue;
      const std::optional<Marking>& wanted = under_policy.queues[own.priority].ecn.value;
      const auto describe = [](const std::optional<Marking>& ecn) {
        return ecn ? fmt::format("{} to {} at {:.0f}%", approximately(ecn->kmin),
                                 approximately(ecn->kmax), ecn->pmax * 100)
                   : "none";
      };
      if (describe(wanted) != describe(queue.ecn.value)) {
        differ(own.reacts_to_marks() && !queue.ecn.value ? Severity::error : Severity::warning,
               location_of_class(hosts, id, {"ecn"}), queue.ecn.where, "ECN for " + subject,
               describe(wanted), describe(queue.ecn.value));
      }
    }
  }
}

void note_gaps(const SwitchSettings& device, Draft& notes) {
  if (!device.has_dscp_map || !device.has_pfc || !device.has_ecn)
    notes.omitted(
        "classes, marking or the watchdog, for want of DSCP_TO_TC_MAP, QUEUE or PORT_QOS_MAP");
  const std::vector<const PortSettings*> in_fabric = device.fabric_ports();
  std::vector<std::string> skipped;
  std::vector<std::string> without_profile;
  for (const PortSettings& port : device.ports) {
    if (!std::ranges::binary_search(in_fabric, &port)) skipped.push_back(port.name);
    const auto has_profile = [](const QueueSettings& queue) {
      return !queue.lossless.value || queue.buffer.value;
    };
    const auto has_headroom = [](const QueueSettings& queue) {
      return queue.buffer.value && queue.buffer.value->headroom;
    };
    if (!std::ranges::all_of(port.queues, has_profile)) {
      without_profile.push_back(port.name);
    } else if (port.has_pfc() && !device.pool) {
      notes.omitted("the pause point, for want of the pool's size; give --buffer");
    }
    if (std::ranges::none_of(port.queues, has_headroom)) continue;
    if (!port.rate) notes.omitted("headroom against your links' rate; give --rate");
    if (!port.round_trip) notes.omitted("headroom against your cables; give --cable");
  }
  if (!skipped.empty()) notes.omitted(some_of(skipped) + ", for having no PFC");
  if (!without_profile.empty()) {
    notes.omitted(
        fmt::format("headroom and the pause point of {}, for want of a lossless profile; add "
                    "pg_profile_lookup.ini",
                    some_of(without_profile)));
  }
}

}  // namespace

std::vector<HostTraffic> traffic_of_hosts(std::span<const Document> hosts, Flags& flags) {
  if (hosts.empty())
    return {
        {{flags.dscp("roce-dscp", kUsualRoceDscp)}, flags.dscp("cnp-dscp", kUsualCnpDscp), false}};
  std::vector<HostTraffic> all;
  for (const Document& policy : hosts) all.push_back(host_traffic_of(policy.scenario.policy));
  return all;
}

SwitchSettings audit_sonic(ConfigDb& config, std::span<const Document> hosts,
                           const PlaceOfPort& place, Flags& flags, Findings& out, Draft& notes) {
  SwitchSettings device = sonic::read_switch(config, flags, notes);
  if (const std::optional<Field> memory = flags.optional("buffer"); memory && !device.pool)
    device.pool = {memory->quantity(16_KB, kLargestBuffer), config.start()};
  for (const HostTraffic& traffic : traffic_of_hosts(hosts, flags))
    audit_switch(device, traffic, Vocabulary::sonic, false, out);
  for (const Document& policy : hosts) {
    if (device.has_dscp_map) check_agreement(policy, device, place, out);
  }
  if (hosts.empty()) notes.omitted("whether the hosts agree; name their policy too");
  check_pools(config, flags, out, notes);
  check_profiles(config, out);
  check_sonic_references(config, out, notes);
  check_sonic_fields(config, out);
  sonic::note_overrides(config, notes);
  sonic::note_unmodelled_tables(config, notes);
  note_gaps(device, notes);
  return device;
}

}  // namespace weir::formats
