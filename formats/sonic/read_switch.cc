#include "weir/formats/sonic/read_switch.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <functional>

#include "weir/formats/convert/cable.h"
#include "weir/formats/convert/rows.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/sonic/lossless_profiles.h"
#include "weir/formats/sonic/marking.h"
#include "weir/formats/switch/port_list.h"

namespace weir::formats::sonic {
namespace {

constexpr uint32_t kHighestTrafficClass = 15;
constexpr uint32_t kHighestQueue = 63;
constexpr PriorityMask kUsuallyLossless = mask_of(3) | mask_of(4);

// "3,4"
PriorityMask read_priorities(const std::optional<Field>& list) {
  PriorityMask mask = 0;
  if (!list) return mask;
  const Row words(list->where(), list->text(), ", ");
  for (size_t i = 0; i < words.size(); ++i)
    mask |= mask_of(static_cast<Priority>(words.at(i, "a priority").count(0, kPriorities - 1)));
  return mask;
}

PfcSettings read_profile(const Field& profile, bool is_lossless, Draft& notes) {
  PfcSettings out;
  const std::optional<Field> exponent = profile.optional("dynamic_th");
  const Bytes fixed = bytes_in(profile, "static_th");
  if (exponent) out.alpha = std::exp2(exponent->integer(-8, 7));
  if (!exponent && fixed > 0_B) out.threshold = fixed;
  if (!exponent && fixed == 0_B) {
    out.alpha = kMaxPfcAlpha;
    notes.assumed("a buffer profile with no threshold, or a static_th of 0, has no limit");
  }
  if (!is_lossless) return out;
  const std::optional<Field> kind = profile.optional("headroom_type");
  if (!kind || !kind->is_word("dynamic")) out.headroom = bytes_in(profile, "xoff");
  if (const Bytes gap = bytes_in(profile, "xon_offset"); gap > 0_B) out.resume_gap = gap;
  return out;
}

NamedLink link_of(const std::optional<Field>& reference) {
  return reference ? link_in_name(referred_name(reference->text()), reference->where())
                   : NamedLink();
}

// Where a lossless group has a profile that was not meant for it, that profile is not at fault.
std::string other_profile_to_bind(const Field& reference, const Field& profile,
                                  const PortSettings& port) {
  const NamedLink named = link_of(reference);
  const bool is_for_lesser_link =
      (named.rate && named.rate < port.rate) || (named.cable && *named.cable * 2 < port.round_trip);
  if (!is_for_lesser_link && profile.optional("xoff")) return "";
  return fmt::format("in BUFFER_PG, replace {} with a {}",
                     in_quotes(referred_name(reference.text())),
                     is_for_lesser_link ? "profile for this speed and cable" : "lossless profile");
}

class PortReader {
 public:
  PortReader(ConfigDb& config, Flags& flags, Draft& notes)
      : config_(config), notes_(notes), flags_(flags) {
    for (auto& [name, lengths] : config.table("CABLE_LENGTH")) {
      for (const auto& [port, length] : Field(lengths, "CABLE_LENGTH|" + name).entries()) {
        if (!length.is_word("None")) cables_[port] = read_cable(length);
      }
    }
  }

  PortSettings read(const std::string& name, std::optional<Rate> rate) {
    PortSettings port{.name = name, .rate = rate};
    const std::optional<Field> maps = config_.port_row("PORT_QOS_MAP", {name});
    const Location where = maps ? maps->where() : place_of_port(name);
    port.has_maps = maps.has_value();
    read_dscp_map(port);
    const std::optional<Field> enabled = map_field(name, "pfc_enable");
    port.pfc_enabled = read_priorities(enabled);
    const PriorityMask paused =
        config_.has("PORT_QOS_MAP") ? port.pfc_enabled : guess_lossless(name);
    const auto to_queue = config_.follow(map_field(name, "tc_to_queue_map"), "TC_TO_QUEUE_MAP");
    const auto to_group =
        config_.follow(map_field(name, "tc_to_pg_map"), "TC_TO_PRIORITY_GROUP_MAP");
    const auto pause_to_group =
        config_.follow(map_field(name, "pfc_to_pg_map"), "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP");
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      QueueSettings& queue = port.queues[priority];
      queue.queue = mapped(to_queue, priority, kHighestQueue);
      queue.group = mapped(to_group, priority, kPriorities - 1);
      const std::optional<Priority> pause = pause_of_group(pause_to_group, paused, queue.group);
      port.pause_of[priority] = pause.value_or(queue.group);
      queue.lossless = {pause.has_value(), enabled ? enabled->where() : where};
      read_egress({name, queue.queue}, where, queue, port.advice[priority]);
    }
    read_stopped_queues(port);
    read_link(port);
    for (Priority priority = 0; priority < kPriorities; ++priority) read_buffer(port, priority);
    read_watchdog(where, paused, port);
    port.buffered_groups = buffered_groups(name);
    // One that has lost its row of PORT_QOS_MAP still has the queues that it was meant to pause.
    // A chassis gives its idle ports marks too, but no schedulers.
    const auto is_for_roce = [](const QueueSettings& queue) {
      return queue.ecn.value && (queue.weight || queue.strict);
    };
    port.is_ready_for_pfc =
        maps ? port.has_watchdog_row || port.buffered_groups != 0
             : !port.is_shut_down && std::ranges::any_of(port.queues, is_for_roce);
    return port;
  }

 private:
  std::optional<Field> map_field(const std::string& port, std::string_view name) {
    return config_.port_field("PORT_QOS_MAP", {port}, name);
  }

  Location place_of_port(const std::string& port) {
    const std::optional<Field> row = config_.port_row("PORT", {port});
    return row ? row->where() : config_.start();
  }

  // Those that have headroom, whether or not they pause.
  PriorityMask buffered_groups(const std::string& port) {
    PriorityMask mask = lossless_in(port, "BUFFER_PG");
    for (Priority group = 0; group < kPriorities; ++group) {
      const std::optional<Field> profile = config_.follow(
          config_.port_field("BUFFER_PG", {port, group}, "profile"), "BUFFER_PROFILE");
      if (bytes_in(profile, "xoff") > 0_B) mask |= mask_of(group);
    }
    return mask;
  }

  // The priority in the pause frames that a group sends: its own number, unless a map has another.
  static std::optional<Priority> pause_of_group(const std::optional<Field>& map,
                                                PriorityMask paused, Priority group) {
    for (Priority pause = 0; pause < kPriorities; ++pause) {
      const std::optional<Field> to = field_of(map, std::to_string(pause));
      if ((to ? to->count(0, kPriorities - 1) : pause) == group && (paused & mask_of(pause)) != 0)
        return pause;
    }
    return std::nullopt;
  }

  // By the names of its profiles.
  PriorityMask lossless_in(const std::string& port, const std::string& table) {
    PriorityMask mask = 0;
    for (Priority index = 0; index < kPriorities; ++index) {
      const std::optional<Field> profile = config_.port_field(table, {port, index}, "profile");
      if (profile && (profile->is_word("NULL") || (boost::contains(profile->text(), "lossless") &&
                                                   !boost::contains(profile->text(), "zero"))))
        mask |= mask_of(index);
    }
    return mask;
  }

  // For a fragment that has only buffers.
  PriorityMask guess_lossless(const std::string& port) {
    if (!config_.has("BUFFER_PG") && !config_.has("BUFFER_QUEUE")) return kUsuallyLossless;
    return lossless_in(port, "BUFFER_PG") | lossless_in(port, "BUFFER_QUEUE");
  }

  void read_dscp_map(PortSettings& port) {
    std::optional<Field> map =
        config_.follow(map_field(port.name, "dscp_to_tc_map"), "DSCP_TO_TC_MAP");
    if (!map) map = config_.follow(map_field("global", "dscp_to_tc_map"), "DSCP_TO_TC_MAP");
    if (Table& all = config_.table("DSCP_TO_TC_MAP"); !config_.has("PORT_QOS_MAP") && !all.empty())
      map = config_.row("DSCP_TO_TC_MAP", all.begin()->first);
    const auto known =
        std::ranges::find(dscp_maps_, map ? map->where() : Location(), &DscpMap::first);
    if (known != dscp_maps_.end()) {
      port.priority_of = known->second;
      return;
    }
    for (auto& entry : port.priority_of) entry.where = map ? map->where() : config_.start();
    if (!map) return;
    for (const auto& [key, value] : map->entries()) {
      if (key == "NULL") continue;
      const uint32_t traffic_class = value.count(0, kHighestTrafficClass);
      const uint32_t dscp = Row(value.where(), key).at(0, "a DSCP").count(0, kHighestDscp);
      if (traffic_class < kPriorities) {
        port.priority_of[dscp] = {static_cast<Priority>(traffic_class), value.where()};
      } else {
        notes_.ignored(fmt::format("DSCP {} of traffic class {}, since there are eight priorities",
                                   dscp, traffic_class));
      }
    }
    dscp_maps_.emplace_back(map->where(), port.priority_of);
  }

  // What a map leaves out goes to 0.
  static Priority mapped(const std::optional<Field>& map, Priority from, uint32_t highest) {
    const std::optional<Field> to = field_of(map, std::to_string(from));
    if (!to || to->is_word("")) return map ? 0 : from;
    return static_cast<Priority>(to->count(0, highest));
  }

  void read_stopped_queues(PortSettings& port) {
    const std::optional<Field> map =
        config_.follow(map_field(port.name, "pfc_to_queue_map"), "MAP_PFC_PRIORITY_TO_QUEUE");
    if (map) map->mark_read();
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      const Priority pause = port.pause_of[priority];
      const QueueSettings& queue = port.queues[priority];
      const std::optional<Field> to = field_of(map, std::to_string(pause));
      port.stopped_queue[priority] = {queue.queue, config_.start()};
      if (to && queue.lossless.value)
        port.stopped_queue[priority] = {static_cast<Priority>(to->count(0, kHighestQueue)),
                                        to->where()};
    }
  }

  void read_egress(const Cell& cell, const Location& fallback, QueueSettings& out, Advice& advice) {
    const std::optional<Field> scheduler =
        config_.follow(config_.port_field("QUEUE", cell, "scheduler"), "SCHEDULER");
    const std::optional<Field> type = field_of(scheduler, "type");
    const std::optional<Field> weight = field_of(scheduler, "weight");
    out.strict = type && type->choice({"STRICT", "DWRR", "WRR"}) == 0;
    if (scheduler && !out.strict) out.weight = weight ? weight->integer(1, 255) : 1;
    if (field_of(scheduler, "pir") || field_of(scheduler, "cir"))
      notes_.ignored("the schedulers' cir and pir: Weir's switches do not shape");

    const std::optional<Field> row = config_.port_row("QUEUE", cell);
    const std::optional<Field> reference = config_.port_field("QUEUE", cell, "wred_profile");
    out.ecn.where = row ? row->where() : fallback;
    advice.why_unmarked = fmt::format("queue {} has no WRED profile", cell.index);
    advice.to_mark = "give its QUEUE rows a wred_profile with ecn_all";
    if (!reference) return;
    const std::string name = referred_name(reference->text());
    if (const std::optional<Field> profile = config_.follow(reference, "WRED_PROFILE")) {
      out.ecn = read_marking(*profile, name, advice, notes_);
    } else if (config_.dangling().contains("WRED_PROFILE|" + name)) {
      advice.why_unmarked = in_quotes("WRED_PROFILE|" + name) + " is in none of these files";
      advice.to_mark = "add that profile, or name the file that has it";
    }
  }

  // A fragment has no PORT table, but its profiles' names may tell.
  void read_link(PortSettings& port) {
    NamedLink named;
    for (Priority index = 0; index < kPriorities; ++index) {
      for (const auto& [table, field] :
           {std::pair("QUEUE", "wred_profile"), std::pair("BUFFER_PG", "profile")}) {
        if (const NamedLink link = link_of(config_.port_field(table, {port.name, index}, field));
            link.rate && !named.cable)
          named = link;
      }
    }
    const auto own = [&](std::string_view name) {
      return config_.port_field("PORT", {port.name}, name);
    };
    const std::optional<Field> speed = own("speed");
    const std::optional<Field> mtu = own("mtu");
    if (const std::optional<Field> state = own("admin_status")) state->mark_read();
    port.is_shut_down = config_.is_shut_down(port.name);
    if (const std::optional<Field> asymmetric = own("pfc_asym");
        asymmetric && asymmetric->is_word("on"))
      notes_.ignored("pfc_asym, by which some ports obey pauses of every priority");
    port.largest_frame = mtu ? Bytes(mtu->integer(68, 65'535)) : kUsualMtu;
    if (speed) port.rate = 1_Mbps * speed->integer(1, 1'600'000);
    if (!port.rate) port.rate = named.rate ? named.rate : flags_.rate();
    std::optional<Time> cable = cables_.contains(port.name) ? cables_.at(port.name) : named.cable;
    if (!cable) cable = flags_.cable();
    if (cable) port.round_trip = *cable * 2;
  }

  void read_buffer(PortSettings& port, Priority priority) {
    QueueSettings& out = port.queues[priority];
    const bool is_lossless = out.lossless.value;
    const std::string table = is_lossless ? "BUFFER_PG" : "BUFFER_QUEUE";
    const Cell cell{port.name, is_lossless ? out.group : out.queue};
    const std::optional<Field> reference = config_.port_field(table, cell, "profile");
    std::optional<Field> profile = config_.follow(reference, "BUFFER_PROFILE");
    Table& defaults = config_.table("DEFAULT_LOSSLESS_BUFFER_PARAMETER");
    if (!profile && is_lossless && config_.port_row(table, cell) && !defaults.empty()) {
      const Field exponent =
          Field(defaults.begin()->second, "").with_default("default_dynamic_th", "0");
      out.buffer = {PfcSettings{.alpha = std::exp2(exponent.integer(-8, 7)),
                                .threshold = {},
                                .headroom = {},
                                .resume_gap = {}},
                    exponent.where()};
      return;
    }
    if (profile && is_lossless)
      port.advice[priority].for_headroom = other_profile_to_bind(*reference, *profile, port);
    if (Node* row = !profile && is_lossless ? look_up(config_, port, flags_, notes_) : nullptr)
      profile = Field(*row, "");
    if (profile)
      out.buffer = {read_profile(*profile, is_lossless, notes_),
                    profile->optional("xoff").value_or(*profile).where()};
  }

  void read_watchdog(const Location& fallback, PriorityMask paused, PortSettings& port) {
    const std::optional<Field> row = config_.port_row("PFC_WD", {port.name});
    // Releases before pfcwd_sw_enable watch all that pfc_enable names.
    const std::optional<Field> watched = map_field(port.name, "pfcwd_sw_enable");
    port.has_watchdog_row = row.has_value();
    port.watchdog.where = watched ? watched->where() : fallback;
    if (watched) port.unwatched = {without(paused, read_priorities(watched)), watched->where()};
    if (!row || (watched && port.unwatched.value == paused)) return;
    const auto own = [&](std::string_view name) {
      return config_.port_field("PFC_WD", {port.name}, name);
    };
    const auto milliseconds = [&](const std::optional<Field>& field, std::string_view name,
                                  Time usual) {
      if (field) return 1_ms * field->integer(1, 60'000);
      notes_.assumed(fmt::format("the watchdog's {} is {}", name, to_string(usual)));
      return usual;
    };
    WatchdogSettings out;
    out.detect = milliseconds(own("detection_time"), "detection_time", out.detect);
    out.restore = milliseconds(own("restoration_time"), "restoration_time", out.detect);
    const Time poll = milliseconds(config_.port_field("PFC_WD", {"GLOBAL"}, "POLL_INTERVAL"),
                                   "POLL_INTERVAL", 100_ms);
    out.poll = std::min(out.detect, poll);
    if (poll > out.detect)
      notes_.rounded("the watchdog's POLL_INTERVAL down to its detection_time");
    if (const auto action = own("action"))
      out.action =
          static_cast<WatchdogSettings::Action>(action->choice({"drop", "forward", "alert"}));
    port.watchdog = {out, row->where()};
  }

  ConfigDb& config_;
  Draft& notes_;
  Flags& flags_;

  std::map<std::string, Time> cables_;
  using DscpMap = std::pair<Location, decltype(PortSettings::priority_of)>;
  std::vector<DscpMap> dscp_maps_;  // that have been read
};

std::optional<Placed<Bytes>> lossless_pool(ConfigDb& config) {
  for (auto& [name, node] : config.table("BUFFER_POOL")) {
    const Field pool(node, "BUFFER_POOL|" + name);
    const std::optional<Field> size = pool.optional("size");
    if (size && boost::contains(name, "ingress") && boost::contains(name, "lossless"))
      return Placed<Bytes>{bytes_in(pool, "size"), size->where()};
  }
  return std::nullopt;
}

void note_cards(const Cards& cards, Draft& notes) {
  if (!cards.own.empty() && !cards.is_own_named)
    notes.assumed(fmt::format(
        "this is the line card {}; DEVICE_METADATA's hostname and asic_name say otherwise",
        in_quotes(cards.own)));
  std::vector<std::string> others(cards.others.size());
  std::ranges::transform(cards.others, others.begin(), in_quotes);
  if (!others.empty()) notes.ignored("the queues for the ports of " + some_of(others));
}

SwitchSettings read_ports(ConfigDb& config, const std::vector<ListedPort>& ports, Flags& flags,
                          Draft& notes) {
  SwitchSettings device{.pool = lossless_pool(config),
                        .has_dscp_map = config.has("DSCP_TO_TC_MAP"),
                        .has_ecn = config.has("QUEUE"),
                        .has_pfc = config.has("PORT_QOS_MAP")};
  note_cards(config.cards(), notes);
  PortReader reader(config, flags, notes);
  device.ports.reserve(ports.size());
  for (const ListedPort& port : ports) device.ports.push_back(reader.read(port.name, port.rate));
  return device;
}

}  // namespace

SwitchSettings read_whole_switch(ConfigDb& config, Flags& flags, Draft& notes) {
  std::vector<ListedPort> ports;
  for (const std::string& name : config.ports()) ports.push_back({name});
  if (!ports.empty()) return read_ports(config, ports, flags, notes);
  // A lookup table alone stands for a port of each speed, and the fastest is the typical one.
  std::set<Rate, std::greater<>> speeds;
  for (const auto& [link, row] : config.lookup()) speeds.insert(flags.rate().value_or(link.first));
  for (const Rate speed : speeds) ports.push_back({"", speed});
  if (ports.empty()) ports.emplace_back();
  return read_ports(config, ports, flags, notes);
}

SwitchSettings read_switch(ConfigDb& config, Flags& flags, Draft& notes) {
  const std::vector<ListedPort> listed = read_port_list(flags);
  if (listed.empty()) return read_whole_switch(config, flags, notes);
  const std::vector<std::string> names = config.ports();
  for (const ListedPort& port : listed) {
    if (std::ranges::count(names, port.name) == 0)
      flags.optional("ports").value().fail(fmt::format("the files have no port {}; they have {}",
                                                       in_quotes(port.name), some_of(names)));
  }
  return read_ports(config, listed, flags, notes);
}

}  // namespace weir::formats::sonic
