#include "weir/formats/import/hpcc_policy.h"

#include <algorithm>
#include <cmath>

#include "weir/formats/keys/rate_control.h"

namespace weir::formats::hpcc {
namespace {

enum Mode : uint8_t { kDcqcnMode = 1, kHpccMode = 3, kTimelyMode = 7, kPintMode = 10 };

constexpr Bytes kNs3RdmaFrame = 1030_B;  // the unit of its thresholds

// "KMIN_MAP 2 100000000000 400 400000000000 1600"
std::map<Rate, double> read_rate_map(Config& config, const std::string& key, double most) {
  const size_t count = config.required(key).count(1, 100);
  const Row& row = *config.find(key);
  std::map<Rate, double> values;
  for (size_t i = 0; i < count; ++i) {
    const Rate rate(static_cast<int64_t>(row.at(2 + 2 * i, key).number(1, 1e15)));
    values[rate] = row.at(3 + 2 * i, key).number(0, most);
  }
  return values;
}

class PolicyWriter {
 public:
  PolicyWriter(Config& config, Dialect dialect, const Topology* topology, Draft& out)
      : config_(config),
        dialect_(dialect),
        out_(out),
        cc_(rate_control_of(config, out)),
        pauses_(config.flag("ENABLE_PFC", true)) {
    if (topology != nullptr) {
      usual_ = topology->port(topology->node(0).ports.front()).link.rate;
      for (PortId port = 0; port < topology->port_count(); port += 2) {
        const LinkSpec& link = topology->port(port).link;
        delays_[link.rate] = std::max(delays_[link.rate].value_or(Time()), link.delay);
      }
      return;
    }
    if (!config.has("KMIN_MAP")) return;
    for (const auto& [rate, kmin] : read_rate_map(config, "KMIN_MAP", 6e7)) {
      if (rate >= kSlowestLink && rate <= kFastestLink) delays_[rate];
    }
    if (!delays_.empty() && !delays_.contains(usual_)) usual_ = delays_.begin()->first;
  }

  void write_class(Priority priority) {
    out_.line("  - name: priority-{0}\n    priority: {0}\n    cc: {1}", priority,
              kRateControlNames[static_cast<size_t>(cc_)]);
    if (!pauses_) out_.line("    lossless: false");
    out_.line("    {}", fmt::join(tuning(usual_), "\n    "));
    if (dialect_ == Dialect::ns3_rdma) {
      if (cc_ == RateControl::dcqcn) write_first_dcqcn();
      return;
    }
    if (delays_.size() > 1) out_.line("    by_rate:");
    for (const auto& [rate, delay] : delays_) {
      if (rate != usual_)
        out_.line("      - rate: {}\n        {}", to_string(rate),
                  fmt::join(tuning(rate), "\n        "));
    }
    if (cc_ == RateControl::dcqcn) write_dcqcn();
    if (cc_ == RateControl::hpcc) write_hpcc();
    if (cc_ == RateControl::timely) write_timely();
  }

 private:
  double mapped(const std::string& key, Rate rate, double most) {
    const std::map<Rate, double> values = read_rate_map(config_, key, most);
    std::vector<std::string> spare;
    for (const auto& [its, value] : values) {
      if (!delays_.contains(its)) spare.push_back(to_string(its));
    }
    if (!spare.empty())
      out_.ignored(
          fmt::format("the thresholds for {}, since no link has such a rate", some_of(spare, 100)));
    if (values.contains(rate)) return values.at(rate);
    config_.required(key).fail(
        fmt::format("there is no entry for links of {}; add one", to_string(rate)));
  }

  std::string buffer_keys(Rate rate) {
    if (!pauses_) return "alpha: 1";
    if (dialect_ == Dialect::ns3_rdma) {
      out_.assumed("Weir's own headroom, which is enough for each link");
      return config_.flag("USE_DYNAMIC_PFC_THRESHOLD", true)
                 ? "alpha: 16"
                 : fmt::format("threshold: {}, resume_gap: {}", to_string(kNs3RdmaFrame * 20),
                               to_string(kNs3RdmaFrame * 2));
    }
    // These two leave less headroom than their own largest frames need.
    if (dialect_ != Dialect::hpcc)
      out_.assumed("Weir's own headroom, which is enough for each link");
    if (dialect_ == Dialect::conweave) return "alpha: 0.0625";
    if (dialect_ == Dialect::simai) return "alpha: 0.125, resume_gap: 3072B";
    // HPCC doubles alpha with each doubling of the rate over the hosts'.
    const double doublings = std::ceil(std::log2(rate.over(usual_)));
    const std::optional<Time> delay = delays_.contains(rate) ? delays_.at(rate) : std::nullopt;
    return fmt::format("alpha: {}, headroom: {}, resume_gap: 3072B",
                       0.125 * std::exp2(std::clamp(doublings, 0.0, 3.0)),
                       delay ? to_string(bytes_sent_in(*delay * 3, rate)) : "auto");
  }

  std::vector<std::string> tuning(Rate rate) {
    std::vector parts{fmt::format("pfc: {{{}}}", buffer_keys(rate))};
    if (cc_ == RateControl::dcqcn && dialect_ == Dialect::ns3_rdma) {
      const auto frames = [&](const std::string& key) {
        return to_string(kNs3RdmaFrame * config_.required(key).integer(0, 1'000'000));
      };
      parts.push_back(fmt::format("ecn: {{kmin: {}, kmax: {}, pmax: {}}}", frames("KMIN"),
                                  frames("KMAX"), config_.required("PMAX").number(0, 1)));
    } else if (cc_ == RateControl::dcqcn) {
      parts.push_back(fmt::format("ecn: {{kmin: {}KB, kmax: {}KB, pmax: {}}}",
                                  mapped("KMIN_MAP", rate, 6e7), mapped("KMAX_MAP", rate, 6e7),
                                  mapped("PMAX_MAP", rate, 1)));
    }
    return parts;
  }

  Rate rate_at(const std::string& name) {
    return read_ns3_rate(config_.required(name), Rate(), kFastestLink);
  }

  // In the mapping of a rate control.
  template <class T>
  void write(const keys::Key<T>& key, const std::type_identity_t<T>& value) {
    out_.line("      {}", key.with(value));
  }
  template <class T>
  void copy(const keys::Key<T>& key, const std::optional<Field>& field) {
    if (field) write(key, key.read(*field));
  }

  void write_hpcc() {
    const auto& key = keys::of<keys::Hpcc>();
    out_.line("    hpcc:");
    copy(key.target, config_.value("U_TARGET"));
    copy(key.max_stage, config_.value("MI_THRESH"));
    write(key.additive_step, rate_at("RATE_AI"));
    write(key.min_rate, rate_at("MIN_RATE"));
    const bool reacts_to_each = config_.flag("FAST_REACT", true);
    const bool is_per_hop = config_.flag("MULTI_RATE", true);
    if (config_.flag("SAMPLE_FEEDBACK", false) || is_per_hop || !reacts_to_each)
      out_.assumed("HPCC keeps one rate for the path, and reacts to every ACK");
  }

  void write_timely() {
    const auto& key = keys::of<keys::Timely>();
    out_.line("    timely: {{{}, {}}}", key.additive_step.with(rate_at("RATE_AI")),
              key.min_rate.with(rate_at("MIN_RATE")));
    out_.assumed(
        "TIMELY has eRPC's rules, by which a slowed flow recovers later than it does there");
  }

  Time microseconds(const std::string& name) {
    return 1_ns * std::llround(config_.required(name).number(0.1, 1e6) * 1000);
  }

  void write_increases(const keys::Dcqcn& key) {
    write(key.alpha_period, microseconds("ALPHA_RESUME_INTERVAL"));
    write(key.increase_period, microseconds("RP_TIMER"));
    copy(key.fast_recovery_rounds, config_.required("FAST_RECOVERY_TIMES"));
    write(key.additive_step, rate_at("RATE_AI"));
    write(key.hyper_step, rate_at("RATE_HAI"));
    write(key.clamp_target, config_.flag("CLAMP_TARGET_RATE", false));
  }

  // ns3-rdma's, which sends CNPs as the paper has it.
  void write_first_dcqcn() {
    const auto& key = keys::of<keys::Dcqcn>();
    out_.line("    dcqcn:");
    write(key.preset, keys::Dcqcn::Preset::paper);
    write(key.min_rate, 100_Mbps);
    write(key.cnp_interval, microseconds("CNP_INTERVAL"));
    write(key.byte_counter, Bytes(config_.required("BYTE_COUNTER").integer(0, UINT32_MAX)));
    copy(key.gain, config_.required("DCTCP_GAIN"));
    write_increases(key);
  }

  void write_dcqcn() {
    const auto& key = keys::of<keys::Dcqcn>();
    out_.line("    dcqcn:");
    write(key.feedback, Feedback::ack);
    write(key.byte_counter, 0_B);
    write(key.shorten_gaps, false);
    write(key.cut_period, microseconds("RATE_DECREASE_INTERVAL"));
    copy(key.gain, config_.required("EWMA_GAIN"));
    write(key.min_rate, rate_at("MIN_RATE"));
    write_increases(key);
  }

  Config& config_;
  Dialect dialect_;
  Draft& out_;
  RateControl cc_;
  bool pauses_;
  Rate usual_ = LinkSpec{}.rate;
  std::map<Rate, std::optional<Time>> delays_;  // the longest at each rate
};

}  // namespace

RateControl rate_control_of(Config& config, Draft& out) {
  const int64_t mode =
      config.is_ns3_rdmas() ? int64_t{kDcqcnMode} : config.required("CC_MODE").integer(0, 100);
  if (mode == kPintMode)
    out.assumed("CC_MODE 10 runs as HPCC, with whole telemetry and not PINT's");
  if (mode == kHpccMode || mode == kPintMode) return RateControl::hpcc;
  if (mode == kTimelyMode) return RateControl::timely;
  if (mode != kDcqcnMode) {
    out.assumed(fmt::format(
        "CC_MODE {} runs as DCQCN, since Weir has only 1, 3 and 7; `cc` may name a C file instead",
        mode));
  }
  return config.flag("ENABLE_QCN", true) ? RateControl::dcqcn : RateControl::none;
}

void write_policy(Config& config, Dialect dialect, const Topology* topology,
                  const std::set<Priority>& priorities, Draft& out) {
  // The CNPs' priority is served first, even where none is sent.
  Priority spare = kPriorities - 1;
  while (spare > 0 && priorities.contains(spare)) --spare;
  out.line("cnp: {{dscp: 63, priority: {}}}\nclasses:", spare);
  PolicyWriter writer(config, dialect, topology, out);
  for (const Priority priority : priorities) writer.write_class(priority);
}

}  // namespace weir::formats::hpcc
