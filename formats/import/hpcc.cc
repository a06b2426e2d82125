#include "weir/formats/import/hpcc.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "weir/formats/import/hpcc_files.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

constexpr int64_t kDcqcnMode = 1;
constexpr Time kUsualStart = 2_s;  // from which LINK_DOWN counts

std::string why_ignored(const std::string& key) {
  const auto has = [&](std::string_view part) { return key.find(part) != std::string::npos; };
  if (has("FILE") || has("TRACE") || has("QLEN")) return "Weir writes its own results";
  if (key == "SIMULATOR_STOP_TIME") return "a run ends when its flows do";
  if (key == "USE_DYNAMIC_PFC_THRESHOLD" || key == "PAUSE_TIME")
    return "it has no effect in HPCC either";
  if (key == "ACK_HIGH_PRIO") return "ACKs ride their data's class, and a host sends them first";
  if (key == "L2_CHUNK_SIZE" || key == "L2_BACK_TO_ZERO")
    return "a sender goes back to the missing packet";
  if (key == "GLOBAL_T" || key == "VAR_WIN") return "a window is the same for all flows, and fixed";
  if (key == "RATE_BOUND") return "flows are always paced";
  return "DCQCN does not use it";
}

class Converter {
 public:
  explicit Converter(const std::filesystem::path& path)
      : config_(path),
        network_(hpcc::read_network(config_.file("TOPOLOGY_FILE"), out_.ignored)),
        flows_(hpcc::read_flows(config_.file("FLOW_FILE"), network_, out_.ignored)),
        payload_(config_.required("PACKET_PAYLOAD_SIZE").integer(256, 9000)),
        first_start_(std::ranges::min(flows_, {}, &hpcc::Flow::start).start) {
    if (payload_.count() % 4 != 0)
      config_.required("PACKET_PAYLOAD_SIZE")
          .fail("RoCE payloads are whole words; use a multiple of 4");
    for (const hpcc::Link& link : network_.links) {
      Time& delay = delays_[link.spec.rate];
      delay = std::max(delay, link.spec.delay);
    }
    for (const hpcc::Flow& flow : flows_) priorities_.insert(flow.priority);
    const auto to_host = std::ranges::find_if(network_.links, [&](const hpcc::Link& link) {
      return !network_.is_switch[link.a] || !network_.is_switch[link.b];
    });
    host_link_ = (to_host == network_.links.end() ? network_.links.front() : *to_host).spec;
  }

  Imported convert() {
    line("version: 1");
    write_topology();
    write_transport();
    write_policy();
    write_faults();
    write_workloads();
    for (const std::string& key : config_.unused_keys()) {
      out_.ignored.push_back(fmt::format("{}: {}", key, why_ignored(key)));
    }
    out_.ignored.emplace_back("the flows' destination ports: the seed chooses ECMP paths");
    if (first_start_ > Time()) {
      out_.assumed.push_back("time 0 is the first flow's start, " + to_string(first_start_));
    }
    return std::move(out_);
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(out_.yaml), text, std::forward<Arguments>(arguments)...);
    out_.yaml += '\n';
  }

  bool flag(const std::string& key, bool fallback) {
    const std::optional<Field> field = config_.value(key);
    return field ? field->integer(0, 1) != 0 : fallback;
  }
  std::string microseconds(const std::string& key) {
    return to_string(1_ns * std::llround(config_.required(key).number(0.1, 1e6) * 1000));
  }
  std::string rate(const std::string& key) {
    return to_string(config_.required(key).quantity(Rate(), kFastestLink));
  }
  std::string ends(const hpcc::Link& link) const {
    return fmt::format("[{}, {}]", network_.name(link.a), network_.name(link.b));
  }

  void write_topology() {
    std::set<uint32_t> linked;
    for (const hpcc::Link& link : network_.links) linked.insert({link.a, link.b});
    std::vector<std::string> hosts;
    std::vector<std::string> switches;
    for (const uint32_t node : linked)
      (network_.is_switch[node] ? switches : hosts).push_back(network_.name(node));
    const bool numbered_from_0 =
        !hosts.empty() && hosts.back() == fmt::format("h{}", hosts.size() - 1);
    line("topology:\n  kind: custom\n  rate: {}\n  delay: {}", to_string(host_link_.rate),
         to_string(host_link_.delay));
    line("  buffer: {}MiB\n  mtu: {}", config_.required("BUFFER_SIZE").integer(1, 60'000),
         payload_.count());
    line("  framing: {{header: 48B, first_header: 48B, ack: 60B, gap: 0B, round_down_to: 1ns}}");
    line("  hosts: {}", numbered_from_0 ? std::to_string(hosts.size())
                                        : fmt::format("[{}]", fmt::join(hosts, ", ")));
    line("  switches: [{}]\n  links:", fmt::join(switches, ", "));
    for (const hpcc::Link& link : network_.links) {
      std::string differences;
      if (link.spec.rate != host_link_.rate) differences += ", rate: " + to_string(link.spec.rate);
      if (link.spec.delay != host_link_.delay)
        differences += ", delay: " + to_string(link.spec.delay);
      line("    - {}", differences.empty()
                           ? ends(link)
                           : fmt::format("{{link: {}{}}}", ends(link), differences));
    }
  }

  // HPCC's window: the bandwidth-delay product of the longest shortest path from the first flow's
  // source.
  Bytes bandwidth_delay_product() const {
    std::map<uint32_t, Time> round_trips{{flows_.front().source, Time()}};
    for (size_t known = 0; std::exchange(known, round_trips.size()) != round_trips.size();) {
      const std::map<uint32_t, Time> reached = round_trips;
      for (const hpcc::Link& link : network_.links) {
        const Time hop = link.spec.delay * 2 + time_to_send(payload_, link.spec.rate);
        if (reached.contains(link.a)) round_trips.try_emplace(link.b, reached.at(link.a) + hop);
        if (reached.contains(link.b)) round_trips.try_emplace(link.a, reached.at(link.b) + hop);
      }
    }
    Time longest;
    for (const auto& [node, time] : round_trips) longest = std::max(longest, time);
    return std::max(payload_, bytes_sent_in(longest, host_link_.rate));
  }

  void write_transport() {
    // HPCC counts this in bytes.
    const std::optional<Field> interval = config_.value("L2_ACK_INTERVAL");
    const int64_t packets = interval ? interval->integer(1, 1'000'000) / payload_.count() : 1;
    line("transport: {{ack_every: {}, window: {}}}", std::max<int64_t>(1, packets),
         flag("HAS_WIN", true) ? to_string(bandwidth_delay_product()) : "none");
  }

  // "KMIN_MAP 2 100000000000 400 400000000000 1600"
  double mapped(const std::string& key, Rate link_rate, double most) {
    const Field count = config_.required(key);
    hpcc::Row& row = *config_.find(key);
    for (size_t i = 0; i < count.count(1, 1000); ++i) {
      if (row.at(2 + 2 * i, key).integer(1, INT64_MAX) == link_rate.count()) {
        return row.at(3 + 2 * i, key).number(0, most);
      }
    }
    count.fail(fmt::format("there is no entry for links of {}; add one", to_string(link_rate)));
  }

  std::vector<std::string> tuning(Rate link_rate, bool marks) {
    // HPCC doubles alpha with each doubling of the rate over the hosts'.
    const double doublings = std::ceil(std::log2(link_rate.over(host_link_.rate)));
    std::vector parts{fmt::format("pfc: {{alpha: {}, headroom: {}, resume_gap: 3072B}}",
                                  0.125 * std::exp2(std::clamp(doublings, 0.0, 3.0)),
                                  to_string(bytes_sent_in(delays_[link_rate] * 3, link_rate)))};
    if (marks) {
      parts.push_back(fmt::format(
          "ecn: {{kmin: {}KB, kmax: {}KB, pmax: {}}}", mapped("KMIN_MAP", link_rate, 6e7),
          mapped("KMAX_MAP", link_rate, 6e7), mapped("PMAX_MAP", link_rate, 1)));
    }
    return parts;
  }

  void write_dcqcn() {
    line(
        "      dcqcn:\n        feedback: ack\n        byte_counter: 0B\n        shorten_gaps: "
        "false");
    line("        alpha_period: {}", microseconds("ALPHA_RESUME_INTERVAL"));
    line("        cut_period: {}", microseconds("RATE_DECREASE_INTERVAL"));
    line("        increase_period: {}", microseconds("RP_TIMER"));
    line("        gain: {}", config_.required("EWMA_GAIN").number(0.0001, 1));
    line("        fast_recovery_rounds: {}",
         config_.required("FAST_RECOVERY_TIMES").integer(0, 14));
    line("        additive_step: {}\n        hyper_step: {}", rate("RATE_AI"), rate("RATE_HAI"));
    line("        min_rate: {}\n        clamp_target: {}", rate("MIN_RATE"),
         flag("CLAMP_TARGET_RATE", false));
  }

  void write_policy() {
    if (const int64_t mode = config_.required("CC_MODE").integer(0, 100); mode != kDcqcnMode) {
      out_.assumed.push_back(fmt::format(
          "CC_MODE {} is not DCQCN, the only one that Weir has; it runs as DCQCN", mode));
    }
    const bool marks = flag("ENABLE_QCN", true);
    // No CNP is sent, but its priority would be served first.
    Priority spare = kPriorities - 1;
    while (spare > 0 && priorities_.contains(spare)) --spare;
    line("policy:\n  cnp: {{dscp: 63, priority: {}}}\n  classes:", spare);
    for (const Priority priority : priorities_) {
      line("    - name: priority-{0}\n      priority: {0}\n      cc: {1}", priority,
           marks ? "dcqcn" : "none");
      for (const std::string& part : tuning(host_link_.rate, marks)) line("      {}", part);
      if (delays_.size() > 1) line("      by_rate:");
      for (const auto& [link_rate, delay] : delays_) {
        if (link_rate == host_link_.rate) continue;
        line("        - rate: {}\n          {}", to_string(link_rate),
             fmt::join(tuning(link_rate, marks), "\n          "));
      }
      if (marks) write_dcqcn();
    }
  }

  void write_faults() {
    std::vector<std::string> faults;
    const std::optional<Field> common = config_.value("ERROR_RATE_PER_LINK");
    for (const hpcc::Link& link : network_.links) {
      const double rate = link.error_rate > 0 || !common ? link.error_rate : common->number(0, 1);
      if (rate > 0)
        faults.push_back(
            fmt::format("{{kind: loss, link: {}, probability: {}}}", ends(link), rate));
    }
    hpcc::Row* down = config_.find("LINK_DOWN");
    if (const Time after =
            down != nullptr ? 1_us * down->at(1, "LINK_DOWN").integer(0, 3'000'000'000) : Time();
        after > Time()) {
      const auto last = static_cast<uint32_t>(network_.is_switch.size() - 1);
      const hpcc::Link link{
          down->at(2, "a node").count(0, last), down->at(3, "a node").count(0, last), {}, 0};
      faults.push_back(
          fmt::format("{{kind: link-down, link: {}, at: {}}}", ends(link),
                      to_string(std::max(Time(), kUsualStart + after - first_start_))));
    }
    if (!faults.empty()) line("faults:\n  - {}", fmt::join(faults, "\n  - "));
  }

  void write_workloads() {
    line("workloads:");
    for (const Priority priority : priorities_) {
      line("  - name: priority-{0}\n    kind: flows\n    class: priority-{0}\n    flows:",
           priority);
      for (const hpcc::Flow& flow : flows_) {
        if (flow.priority != priority) continue;
        line("      - {{src: {}, dst: {}, size: {}{}}}", network_.name(flow.source),
             network_.name(flow.destination), to_string(flow.size),
             flow.start == first_start_ ? "" : ", start: " + to_string(flow.start - first_start_));
      }
    }
  }

  Imported out_;
  hpcc::Config config_;
  hpcc::Network network_;
  std::vector<hpcc::Flow> flows_;
  Bytes payload_;
  Time first_start_;
  LinkSpec host_link_;
  std::map<Rate, Time> delays_;  // the longest at each rate
  std::set<Priority> priorities_;
};

}  // namespace

Imported import_hpcc(const std::filesystem::path& config) { return Converter(config).convert(); }

}  // namespace weir::formats
