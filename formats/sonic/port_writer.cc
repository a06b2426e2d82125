#include "weir/formats/sonic/port_writer.h"

#include <algorithm>

#include "weir/formats/sonic/buffer_writer.h"
#include "weir/formats/sonic/marking.h"
#include "weir/formats/sonic/priority_list.h"
#include "weir/formats/switch/dialect.h"

namespace weir::formats::sonic {
namespace {

constexpr Bytes kLargestThreshold{INT32_MAX};

std::string in_milliseconds(Time time) { return fmt::to_string(time.over(1_ms)); }

Json map_of(const std::array<QueueSettings, kPriorities>& queues, Priority QueueSettings::*member) {
  Json map;
  for (Priority priority = 0; priority < kPriorities; ++priority)
    map[std::to_string(priority)] = std::to_string(queues[priority].*member);
  return map;
}

class PortWriter {
 public:
  PortWriter(const Document& document, PortChange& change, Editor& editor, Flags& flags,
             Draft& notes)
      : document_(document),
        policy_(document.scenario.policy),
        change_(change),
        port_(change.port),
        typical_(change.typical),
        wanted_(change.wanted),
        editor_(editor),
        flags_(flags),
        notes_(notes),
        whole_{port_.name},
        enabled_(port_.pfc_enabled) {}

  void write() {
    for (Priority priority = 0; priority < kPriorities; ++priority) give_own_queue(priority);
    write_dscps();
    write_schedulers();
    // A port with no PFC beside ports that have it is left so, even if an audit would count it.
    const bool is_in_fabric = port_.has_pfc() || !typical_.has_pfc();
    if (is_in_fabric) write_pfc();
    for (ClassId id = 0; id < policy_.class_count(); ++id) {
      write_marking(policy_.classes[id].priority);
      if (is_in_fabric) write_buffer(document_, id, change_, editor_, flags_, notes_);
      release_unused_profiles(policy_.classes[id]);
    }
    if (is_in_fabric) write_watchdog();
    note_shared_queues();
  }

 private:
  Cell queue_of(Priority priority) const { return {port_.name, port_.queues[priority].queue}; }
  std::string what(Priority priority, std::string_view key) const {
    return setting_of(policy_, priority, key);
  }

  void request_map(const char* field, const char* table, const Json& entries,
                   const Json& initial = Json::object()) {
    editor_.request({"PORT_QOS_MAP", field, table}, whole_, {entries, "weir_map", initial});
  }

  const Json& map_in_use(const char* field, const char* table) const {
    return editor_.row(table, referred_name(editor_.field("PORT_QOS_MAP", whole_, field)));
  }

  // One that TC_TO_QUEUE_MAP leaves out falls into queue 0, whose settings are not its to change.
  void give_own_queue(Priority priority) {
    const Json& map = map_in_use("tc_to_queue_map", "TC_TO_QUEUE_MAP");
    const std::string key = std::to_string(priority);
    if (priority == 0 || map.empty() || map.contains(key) || !wanted_.has_dscp_for(priority) ||
        typical_.has_dscp_for(priority) ||
        std::ranges::count(port_.queues, priority, &QueueSettings::queue) != 0)
      return;
    request_map("tc_to_queue_map", "TC_TO_QUEUE_MAP", {{key, key}});
    for (PortSettings* each : {&change_.port, &change_.typical}) {
      QueueSettings& queue = each->queues[priority];
      queue = {.lossless = queue.lossless, .queue = priority, .group = queue.group};
    }
  }

  void note_shared_queues() {
    for (Priority first = 0; first < kPriorities; ++first) {
      for (Priority second = first + 1; second < kPriorities; ++second) {
        const QueueSettings& one = wanted_.queues[first];
        const QueueSettings& other = wanted_.queues[second];
        if (queue_of(first) != queue_of(second) || !wanted_.has_dscp_for(first) ||
            !wanted_.has_dscp_for(second) || (one.ecn == other.ecn && one.strict == other.strict))
          continue;
        notes_.omitted(fmt::format(
            "separate ECN and scheduling for priorities {} and {}: TC_TO_QUEUE_MAP puts both in "
            "queue {}, so a change to either is a change to both",
            first, second, queue_of(first).index));
      }
    }
  }

  // Only the policy's own DSCPs move.
  void write_dscps() {
    Json changed = Json::object();
    Json present = Json::object();
    const bool has_map = typical_.has_dscps();
    for (uint8_t dscp = 0; dscp <= kHighestDscp; ++dscp) {
      const std::optional<Priority> priority = wanted_.priority_of[dscp].value;
      const std::optional<Priority> usual = typical_.priority_of[dscp].value;
      if (priority && priority != (has_map ? usual.value_or(0) : usual))
        changed[std::to_string(dscp)] = std::to_string(*priority);
      if (const auto own = port_.priority_of[dscp].value)
        present[std::to_string(dscp)] = std::to_string(*own);
    }
    if (changed.empty()) return;
    request_map("dscp_to_tc_map", "DSCP_TO_TC_MAP", changed, present);
    if (editor_.field("PORT_QOS_MAP", whole_, "tc_to_queue_map").empty())
      request_map("tc_to_queue_map", "TC_TO_QUEUE_MAP",
                  map_of(wanted_.queues, &QueueSettings::queue));
  }

  void write_schedulers() {
    std::map<Priority, int64_t> weights = rounded_shares(policy_, Unclassed::left_out, notes_);
    std::map<Priority, double> present;
    for (const auto& [priority, weight] : weights) {
      // As an import has it, on a port that has QoS already.
      const QueueSettings& own = typical_.queues[priority];
      if (own.weight || (!own.strict && typical_.has_dscp_for(priority)))
        present[priority] = static_cast<double>(own.weight.value_or(1));
    }
    const bool has_shares = std::ranges::any_of(
        policy_.classes, [](const TrafficClass& one) { return one.share.has_value(); });
    const bool are_kept = as_percentages(present) == weights;
    int64_t others = 0;
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      if (!weights.contains(priority) && !wanted_.queues[priority].strict)
        others += typical_.queues[priority].weight.value_or(0);
    }
    if (has_shares && !are_kept && others > 0) {
      notes_.rounded(
          fmt::format("the shares, to {}% of what the policy says while the queues that it does "
                      "not name are busy too",
                      10'000 / (100 + others)));
    }
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      Json fields;
      if (wanted_.queues[priority].strict && !typical_.queues[priority].strict)
        fields = {{"type", "STRICT"}, {"weight", nullptr}};
      if (weights.contains(priority) && !are_kept) {
        const int64_t weight = has_shares ? weights[priority] : 100 / std::ssize(weights);
        if (weight != typical_.queues[priority].weight)
          fields = {{"weight", std::to_string(weight)}};
        if (!fields.is_null() && !port_.queues[priority].weight) fields["type"] = "DWRR";
      }
      if (!fields.is_null())
        editor_.request({"QUEUE", "scheduler", "SCHEDULER"}, queue_of(priority),
                        {fields, fmt::format("weir_scheduler_{}", priority)});
    }
  }

  bool changes_losslessness(Priority priority) const {
    return std::ranges::count(policy_.classes, priority, &TrafficClass::priority) != 0 &&
           wanted_.queues[priority].lossless != typical_.queues[priority].lossless;
  }

  void write_pfc() {
    std::array<QueueSettings, kPriorities> after = port_.queues;
    Json groups = Json::object();
    for (const TrafficClass& traffic_class : policy_.classes) {
      const Priority priority = traffic_class.priority;
      if (!changes_losslessness(priority)) continue;
      after[priority].lossless.value = wanted_.queues[priority].lossless.value;
      after[priority].group = priority;
      groups[std::to_string(priority)] = std::to_string(priority);
    }
    if (groups.empty()) return;
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      if (port_.queues[priority].lossless.value)
        enabled_ = without(enabled_, mask_of(port_.pause_of[priority]));
    }
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      if (after[priority].lossless.value)
        enabled_ |= mask_of(changes_losslessness(priority) ? priority : port_.pause_of[priority]);
    }
    std::set<int> paused;
    for (const QueueSettings& queue : after) {
      if (queue.lossless.value) paused.insert(queue.group);
    }
    // Lossy traffic shares a group that does not pause.
    Priority spare = 0;
    while (spare + 1 < kPriorities && (paused.contains(spare) || (enabled_ & mask_of(spare)) != 0))
      ++spare;
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      QueueSettings& queue = after[priority];
      if (queue.lossless.value || !(paused.contains(queue.group) || changes_losslessness(priority)))
        continue;
      const std::string lossy_profile =
          editor_.field("BUFFER_PG", {port_.name, port_.queues[priority].group}, "profile");
      if (!port_.queues[priority].lossless.value && !lossy_profile.empty() &&
          editor_.field("BUFFER_PG", {port_.name, spare}, "profile").empty())
        editor_.set("BUFFER_PG", {port_.name, spare}, "profile", lossy_profile);
      if (port_.queues[priority].lossless.value && !paused.contains(port_.queues[priority].group))
        editor_.set("BUFFER_PG", {port_.name, port_.queues[priority].group}, "profile", nullptr);
      queue.group = spare;
      groups[std::to_string(priority)] = std::to_string(spare);
    }
    editor_.set("PORT_QOS_MAP", whole_, "pfc_enable", priority_list(enabled_));
    if (!editor_.field("PORT_QOS_MAP", whole_, "pfcwd_sw_enable").empty())
      editor_.set("PORT_QOS_MAP", whole_, "pfcwd_sw_enable",
                  priority_list(without(enabled_, port_.unwatched.value)));
    request_map("tc_to_pg_map", "TC_TO_PRIORITY_GROUP_MAP", groups,
                map_of(after, &QueueSettings::group));
    if (editor_.field("PORT_QOS_MAP", whole_, "pfc_to_queue_map").empty())
      request_map("pfc_to_queue_map", "MAP_PFC_PRIORITY_TO_QUEUE",
                  map_of(port_.queues, &QueueSettings::queue));
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      if (!changes_losslessness(priority) || !after[priority].lossless.value) continue;
      const std::string key = std::to_string(priority);
      if (!map_in_use("pfc_to_queue_map", "MAP_PFC_PRIORITY_TO_QUEUE").empty())
        request_map("pfc_to_queue_map", "MAP_PFC_PRIORITY_TO_QUEUE",
                    {{key, std::to_string(after[priority].queue)}});
      if (!map_in_use("pfc_to_pg_map", "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP").empty())
        request_map("pfc_to_pg_map", "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP", {{key, key}});
    }
  }

  void write_marking(Priority priority) {
    const std::optional<Marking>& ecn = wanted_.queues[priority].ecn.value;
    const std::optional<Marking>& present = typical_.queues[priority].ecn.value;
    if (ecn == present || port_.queues[priority].ecn.value.has_value() != present.has_value())
      return;
    if (!ecn) return editor_.set("QUEUE", queue_of(priority), "wred_profile", nullptr);
    // To SONiC, 0 is the whole buffer.
    const auto threshold = [&](Bytes size, std::string_view key) {
      const Bytes allowed = std::clamp(size, 1_B, kLargestThreshold);
      if (allowed != size)
        notes_.rounded(fmt::format("{} from {} to {}", what(priority, key), to_string(size),
                                   to_string(allowed)));
      return std::to_string(allowed.count());
    };
    Json profile{{"ecn", "ecn_all"}};
    Json green = Json::object();
    if (!present) green = {{"ecn", "ecn_all"}, {"wred_green_enable", "true"}};
    for (const std::string colour : {"green", "yellow", "red"}) {
      const Json ramp{{colour + "_min_threshold", threshold(ecn->kmin, "kmin")},
                      {colour + "_max_threshold", threshold(ecn->kmax, "kmax")},
                      {colour + "_drop_probability",
                       std::to_string(whole_percent(ecn->pmax, ecn->pmax > 0 ? 1 : 0,
                                                    what(priority, "pmax"), notes_))}};
      profile.update(ramp);
      profile["wred_" + colour + "_enable"] = "true";
      if (colour == "green") green.update(ramp);
    }
    // Where marks have a ramp of their own, that of drops stays.
    const Json& bound = editor_.row(
        "WRED_PROFILE", referred_name(editor_.field("QUEUE", queue_of(priority), "wred_profile")));
    for (const auto& [common, of_marks] : {kMinThreshold, kMaxThreshold, kProbability}) {
      if (!bound.contains(of_marks)) continue;
      green[std::string(of_marks)] = green[std::string(common)];
      green.erase(std::string(common));
    }
    editor_.request({"QUEUE", "wred_profile", "WRED_PROFILE"}, queue_of(priority),
                    {green, fmt::format("weir_ecn_{}{}", priority, change_.suffix), profile});
  }

  // Or else one port that has lost a class, or its PFC, would move all the others to new profiles.
  void release_unused_profiles(const TrafficClass& traffic_class) {
    const QueueSettings& own = port_.queues[traffic_class.priority];
    bool is_queue_idle = wanted_.priority_of[traffic_class.dscp].value != traffic_class.priority;
    bool is_group_lossy = traffic_class.lossless;
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      const QueueSettings& other = port_.queues[priority];
      if (other.queue == own.queue)
        is_queue_idle &=
            priority != 0 && !port_.has_dscp_for(priority) && !wanted_.has_dscp_for(priority);
      if (other.group == own.group) is_group_lossy &= !other.lossless.value;
    }
    if (is_queue_idle)
      editor_.release({"QUEUE", "wred_profile", "WRED_PROFILE"}, {port_.name, own.queue});
    if (is_group_lossy)
      editor_.release({"BUFFER_PG", "profile", "BUFFER_PROFILE"}, {port_.name, own.group});
  }

  void write_watchdog() {
    const std::optional<WatchdogSettings>& watchdog = wanted_.watchdog.value;
    if (watchdog == typical_.watchdog.value) return;
    Json fields{{"action", nullptr}, {"detection_time", nullptr}, {"restoration_time", nullptr}};
    if (watchdog) {
      const Time poll = in_steps(watchdog->poll, 1_ms, 100_ms, 1_s, "watchdog.poll", notes_);
      fields = {{"action", name_of(watchdog->action)},
                {"detection_time", in_milliseconds(in_steps(watchdog->detect, 1_ms, poll, 5_s,
                                                            "watchdog.detect", notes_))},
                {"restoration_time", in_milliseconds(in_steps(watchdog->restore, 1_ms, poll, 60_s,
                                                              "watchdog.restore", notes_))}};
      editor_.set_row("PFC_WD", "GLOBAL", {{"POLL_INTERVAL", in_milliseconds(poll)}});
      if (!port_.watchdog.value)
        editor_.set("PORT_QOS_MAP", whole_, "pfcwd_sw_enable", priority_list(enabled_));
    } else {
      fields["pfc_stat_history"] = nullptr;
    }
    for (const auto& field : fields.items())
      editor_.set("PFC_WD", whole_, field.key(), field.value());
  }

  const Document& document_;
  const Policy& policy_;
  PortChange& change_;
  const PortSettings& port_;
  const PortSettings& typical_;
  const PortSettings& wanted_;
  Editor& editor_;
  Flags& flags_;
  Draft& notes_;
  Cell whole_;
  PriorityMask enabled_;  // the priorities that PFC is left on for
};

}  // namespace

void write_port(const Document& policy, PortChange change, Editor& editor, Flags& flags,
                Draft& notes) {
  PortWriter(policy, change, editor, flags, notes).write();
}

}  // namespace weir::formats::sonic
