// What an operator decides: traffic classes, their thresholds, and the controller.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "weir/bpf/cc/rate_control.h"
#include "weir/core/config/algorithms.h"
#include "weir/core/config/controller.h"
#include "weir/core/config/nic_profile.h"
#include "weir/core/ids.h"
#include "weir/core/match.h"
#include "weir/core/units.h"

namespace weir {

inline constexpr uint8_t kHighestDscp = 63;

enum class RateControl : uint8_t { none, dcqcn, timely, swift, hpcc, own };
// Of all but a user's own.
inline constexpr std::array<std::string_view, 5> kRateControlNames{"none", "dcqcn", "timely",
                                                                   "swift", "hpcc"};
// What in-band telemetry adds to a class's data and ACKs.
inline constexpr Bytes kTelemetryTrailer = 42_B;

// How a receiver tells a sender of a mark.
enum class Feedback : uint8_t { cnp, ack };

// The defaults are those of NVIDIA's ConnectX NICs.
struct DcqcnSettings {
  // Those of the SIGCOMM 2015 paper.
  static DcqcnSettings paper();

  Feedback feedback = Feedback::cnp;
  Time cnp_interval = 4_us;
  Time cut_period = 4_us;
  Time alpha_period = 1_us;
  double gain = 5.0 / 1024;
  Time increase_period = 300_us;
  Bytes byte_counter = 64_B * 32767;
  int fast_recovery_rounds = 1;
  Rate additive_step = 5_Mbps;
  Rate hyper_step = 50_Mbps;
  Rate min_rate = 1_Mbps;
  bool clamp_target = false;
  // Whether an increase shortens the gap that a queue pair is waiting out, or only later ones.
  bool shorten_gaps = true;
};

// A queue's depth: as a size, or as a time on its link so that it follows each link's rate.
struct Depth {
  Bytes size{};
  Time of_link{};

  Bytes at(Rate link_rate) const { return size + bytes_sent_in(of_link, link_rate); }
};

struct EcnProfile {
  Depth kmin{.of_link = 32_us};
  Depth kmax{.of_link = 128_us};
  double pmax = 0.2;
};

struct EcnSettings {
  std::optional<Depth> kmin;
  std::optional<Depth> kmax;
  double pmax = EcnProfile{}.pmax;
  EcnProfile automatic{};  // gives the thresholds that are left out
};

struct PfcSettings {
  double alpha = 0.125;
  std::optional<Bytes> threshold;   // a static one, in place of alpha
  std::optional<Bytes> headroom;    // left out: enough for each link
  std::optional<Bytes> resume_gap;  // left out: three frames

  bool operator==(const PfcSettings&) const = default;
};

struct PortTuning {
  EcnSettings ecn;
  PfcSettings pfc;
  std::optional<Bytes> queue_limit{};  // of a lossy queue, where its transport sets one
};

struct Objective {
  Time queue_delay_p99 = 100_us;
  double pause_share = 0.01;
};

// Where the adaptive tuner starts a class whose thresholds are left to it.
EcnProfile starting_profile(const Objective& objective);

struct TrafficClass {
  std::string name = "training";
  std::vector<Match> rules{Match::roce()};  // any of them
  uint8_t dscp = 26;
  Priority priority = 3;
  bool lossless = true;
  RateControl cc = RateControl::dcqcn;
  DcqcnSettings dcqcn{};
  bool marks = true;  // whether it uses ECN
  PortTuning tuning{};
  std::map<Rate, PortTuning> tuning_by_rate{};  // for the ports that differ
  bool strict = false;
  std::optional<double> share{};  // of a congested link; left out: an even part of what remains
  std::optional<Rate> max_rate;   // on each NIC
  std::optional<Rate> max_flow_rate{};
  std::optional<Objective> objective;
  TimelySettings timely{};
  SwiftSettings swift{};
  HpccSettings hpcc{};
  std::shared_ptr<const OwnAlgorithm> own_algorithm{};  // if cc is `own`

  Objective bounds() const { return objective.value_or(Objective{}); }
  bool is_for_roce() const;
  bool has_cap() const { return max_rate || max_flow_rate; }
  // Whether moving its ECN thresholds changes anything.
  bool reacts_to_marks() const { return marks && hears_of_marks(); }
  bool hears_of_marks() const { return cc == RateControl::dcqcn || cc == RateControl::own; }
  Feedback feedback() const { return cc == RateControl::own ? Feedback::ack : dcqcn.feedback; }
  bool sends_cnps() const { return cc == RateControl::dcqcn && dcqcn.feedback == Feedback::cnp; }
  // Whether its rate control is one of bpf/cc/sender.h, which only the simulator and the lab run.
  bool acts_on_acks() const { return cc != RateControl::none && cc != RateControl::dcqcn; }
  bool uses_telemetry() const {
    return cc == RateControl::hpcc || (own_algorithm && own_algorithm->has_telemetry);
  }
  // As the policy has it.
  std::string cc_name() const;

  const PortTuning& tuning_at(Rate link_rate) const {
    const auto own = tuning_by_rate.find(link_rate);
    return own == tuning_by_rate.end() ? tuning : own->second;
  }
};

enum class PauseScope : uint8_t { priority, link };

// The defaults are SONiC's.
struct WatchdogSettings {
  enum class Action : uint8_t { drop, forward, alert };

  Time detect = 200_ms;
  Time restore = 200_ms;
  Time poll = 50_ms;
  Action action = Action::drop;

  bool operator==(const WatchdogSettings&) const = default;
};

constexpr std::string_view name_of(WatchdogSettings::Action action) {
  return std::array{"drop", "forward", "alert"}[static_cast<size_t>(action)];
}

// A switch's port, by the names that a policy may give it.
struct PortPlace {
  std::string_view owner;
  std::string_view port;  // empty if it has no name of its own
  std::string_view neighbour;
};

// An item of `by_port`.
struct PortException {
  enum class Part : uint8_t { priority, lossless, ecn, pfc };

  bool is_of_cnps() const { return changed.name.empty(); }
  bool covers(const PortPlace& place) const {
    return switches.contains(place.owner) &&
           (ports.empty() || ports.contains(place.port) || ports.contains(place.neighbour));
  }

  std::set<std::string, std::less<>> switches;
  std::set<std::string, std::less<>> ports{};  // none means all
  std::set<Part> parts{};                      // that it takes from
  TrafficClass changed{};  // which has the name of its class, or none for the CNPs
};

struct Policy {
  std::vector<TrafficClass> classes{TrafficClass{}};
  uint8_t cnp_dscp = 48;
  Priority cnp_priority = 6;
  bool cnp_is_strict = true;  // or else its priority is served as any other
  PauseScope pause_scope = PauseScope::priority;
  std::optional<WatchdogSettings> watchdog;
  ControllerSettings controller;
  std::vector<PortException> by_port;

  // The last that gives this part there, or null.
  const PortException* exception_at(std::string_view class_name, PortException::Part part,
                                    const PortPlace& place) const;
  // The class as the exceptions have it there.
  TrafficClass variant_at(const TrafficClass& traffic_class, const PortPlace& place) const;
  // The same, but one that is put in another's priority gets that one's settings.
  TrafficClass class_at(const TrafficClass& traffic_class, const PortPlace& place) const;
  Priority cnp_priority_at(const PortPlace& place) const;
  ClassId class_count() const { return static_cast<ClassId>(classes.size()); }
  PriorityMask lossless_priorities() const;
  // The switches' DSCP map. A DSCP of no class rides priority 0.
  Priority priority_of_dscp(uint8_t dscp) const;
  // The class to which the rules give all RoCE, if they give it all to one.
  std::optional<ClassId> class_of_roce() const;
  PriorityMask strict_priorities() const;
  // Whether any class does.
  bool acts_on_acks() const;
  bool uses_telemetry() const;
  // Null if no class has one. Those that do have the same.
  const OwnAlgorithm* own_algorithm() const;
};

// Whole percentages in these proportions, which come to 100 and of which none is 0.
std::map<Priority, int64_t> as_percentages(const std::map<Priority, double>& weights);

// What has no class rides priority 0.
enum class Unclassed : uint8_t { left_out, given_a_share };
// Of the priorities that are not strict, as hardware takes them.
std::map<Priority, int64_t> link_percentages(const Policy& policy, Unclassed unclassed);

// Some of a policy lays out buffers and queues, and cannot change while packets are in them. This
// names the first such setting in which two policies differ at this port.
std::optional<std::string> find_fixed_difference(const Policy& running, const Policy& wanted,
                                                 const PortPlace& place, Rate link_rate);

// What can change on a running switch, for one class on one port. The ECN part acts on the port's
// egress queue, and alpha on what the port receives.
struct Thresholds {
  Bytes kmin;
  Bytes kmax;
  double pmax = 0;
  double pfc_alpha = 0;
  bool operator==(const Thresholds&) const = default;
};

inline constexpr double kMinPfcAlpha = 1.0 / 256;
inline constexpr double kMaxPfcAlpha = 128;

Thresholds initial_thresholds(const TrafficClass& traffic_class, Rate link_rate);

// What is wrong with them and how to mend it, if anything.
std::optional<std::string> find_defect(const Thresholds& thresholds);

// Each lossless ingress has this much to itself, so a full pool cannot starve an idle port.
inline constexpr Bytes kIngressReserve = 4096_B;
// What may still arrive after a port decides to pause its peer.
Bytes required_headroom(Rate link_rate, Time round_trip, Bytes largest_frame);

// With the steps that such a NIC takes, in place of those that it is told to.
Policy as_run_by(const NicProfile& nic, Policy policy);

weir_cc_params rate_control_params(const TrafficClass& traffic_class, Rate line_rate);

}  // namespace weir
