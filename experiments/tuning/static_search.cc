#include "weir/experiments/tuning/static_search.h"

#include <fmt/format.h>

#include <cmath>

#include "weir/core/config/dcqcn_tuning.h"
#include "weir/core/error.h"

namespace weir::experiments {
namespace {

// Kmax, as a share of the class's delay bound; the last is for traffic that is best not marked.
constexpr std::array kDepths{0.04, 0.08, 0.16, 0.32, 0.5, 0.75, 1.0, 2.0, 8.0};
// Kmin over Kmax, and Pmax: a step, a short ramp, and the two usual long ones.
constexpr std::array<std::pair<double, double>, 4> kShapes{
    {{1, 1}, {2.0 / 3, 0.05}, {0.25, 0.2}, {0.25, 0.01}}};
constexpr size_t kScreeningSeeds = 3;
constexpr size_t kFinalists = 6;
constexpr int kStepsDownhill = 3;
constexpr double kDepthStep = 1.15;
constexpr double kAlphaStep = 4;
constexpr Time kDeepest = 100_ms;

// For a file that people read.
Time to_three_digits(Time time) {
  const double unit =
      std::pow(10.0, std::max(0.0, std::floor(std::log10(std::max(1.0, time.over(Time(1))))) - 2));
  return std::min(kDeepest, Time(std::llround(std::round(time.over(Time(1)) / unit) * unit)));
}

// All of it, since the scenario may give a preset in place of a mapping.
std::string as_yaml(const DcqcnSettings& dcqcn) {
  return fmt::format(
      "{{additive_step: {}, hyper_step: {}, increase_period: {}, gain: {}, alpha_period: {}, "
      "cut_period: {}, byte_counter: {}, fast_recovery_rounds: {}, min_rate: {}, clamp_target: {}, "
      "shorten_gaps: {}, {}}}",
      to_string(dcqcn.additive_step), to_string(dcqcn.hyper_step), to_string(dcqcn.increase_period),
      dcqcn.gain, to_string(dcqcn.alpha_period), to_string(dcqcn.cut_period),
      to_string(dcqcn.byte_counter), dcqcn.fast_recovery_rounds, to_string(dcqcn.min_rate),
      dcqcn.clamp_target, dcqcn.shorten_gaps,
      dcqcn.feedback == Feedback::ack ? "feedback: ack"
                                      : "cnp_interval: " + to_string(dcqcn.cnp_interval));
}

std::vector<NamedTuning> tunings_for(const Scenario& scenario) {
  return dcqcn_candidates(scenario.policy, scenario.topology.slowest_rate());
}

// Whether `placement` is allowed, and some switch has a choice to make.
bool has_paths_to_choose(const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  const auto trunks = std::ranges::count_if(
      topology.switch_ports(), [&](PortId port) { return topology.joins_switches(port); });
  return scenario.transport.kind == TransportKind::roce && scenario.keeps_paths() &&
         !scenario.switching.has_second_lanes() && trunks / 2 >= topology.switch_count();
}

class Search {
 public:
  Search(Trials& trials, const Levers& levers)
      : trials_(trials),
        classes_(trials.scenario().policy.classes),
        tunings_(levers.nics ? tunings_for(trials.scenario()) : std::vector<NamedTuning>()),
        moves_thresholds_(levers.thresholds &&
                          std::ranges::any_of(classes_, &TrafficClass::reacts_to_marks)),
        moves_paths_(levers.paths && has_paths_to_choose(trials.scenario())),
        common_(static_controller(trials.scenario())) {}

  bool has_a_lever() const { return moves_thresholds_ || moves_paths_ || !tunings_.empty(); }

  // Each set of NICs and paths, under the policy's own thresholds and under shallow ones.
  std::vector<StaticChoice> of_nics_and_paths() const {
    std::vector<StaticChoice> all = with_other_levers({});
    if (all.size() == 1 && moves_thresholds_) return {};
    if (moves_thresholds_) {
      std::ranges::move(with_other_levers({at_depth(kDepths[3], kShapes[2])}),
                        std::back_inserter(all));
    }
    return all;
  }

  std::vector<StaticChoice> grid(StaticChoice choice) const {
    std::vector<StaticChoice> all;
    for (size_t shape = 0; moves_thresholds_ && shape < kShapes.size(); ++shape) {
      for (const double depth : kDepths) {
        choice.classes = at_depth(depth, kShapes[shape]);
        all.push_back(choice);
      }
    }
    return all;
  }

  std::vector<StaticChoice> neighbours(const Candidate& best) const {
    const StaticChoice& middle = best.choice;
    std::vector<StaticChoice> all = with_other_levers(middle);
    for (size_t id = 0; id < middle.classes.size(); ++id) {
      if (!classes_[id].reacts_to_marks()) continue;
      for (const int sign : {-1, 1}) {
        StaticSetting& deeper = all.emplace_back(middle).classes[id];
        deeper.kmin = to_three_digits(deeper.kmin.scaled(std::pow(kDepthStep, sign)));
        deeper.kmax = to_three_digits(deeper.kmax.scaled(std::pow(kDepthStep, sign)));
        const double alpha = middle.classes[id].alpha * std::pow(kAlphaStep, sign);
        const bool may_matter = sign < 0 || best.score.pauses > 0 || best.score.drops > 0;
        if (may_matter && !classes_[id].tuning.pfc.threshold && alpha >= kMinPfcAlpha &&
            alpha <= kMaxPfcAlpha)
          all.emplace_back(middle).classes[id].alpha = alpha;
      }
    }
    return all;
  }

  // Adds them to `ranked`, which stays best first.
  void rank(const std::vector<StaticChoice>& tried, size_t seeds, std::vector<Candidate>& ranked) {
    std::vector<Overrides> variants;
    variants.reserve(tried.size());
    for (const StaticChoice& choice : tried) variants.push_back(overrides_for(choice));
    const std::vector<Score> scores = trials_.score(variants, seeds);
    for (size_t i = 0; i < tried.size(); ++i) {
      // One that gives the very same runs as another differs only in something that had no effect.
      const auto is_same = [&](const Candidate& other) {
        return other.score.goals == scores[i].goals && other.score.delay == scores[i].delay;
      };
      if (std::ranges::none_of(ranked, is_same))
        ranked.push_back({tried[i], variants[i], scores[i]});
    }
    std::ranges::stable_sort(
        ranked, [](const Candidate& a, const Candidate& b) { return a.score.beats(b.score); });
  }

 private:
  std::vector<StaticSetting> at_depth(double depth, std::pair<double, double> shape) const {
    std::vector<StaticSetting> settings;
    for (const TrafficClass& each : classes_) {
      const Time kmax = each.bounds().queue_delay_p99.scaled(depth);
      settings.push_back({to_three_digits(kmax.scaled(shape.first)), to_three_digits(kmax),
                          shape.second, each.tuning.pfc.alpha});
    }
    return settings;
  }

  // The simplest come first, and so win a tie.
  std::vector<StaticChoice> with_other_levers(StaticChoice choice) const {
    std::vector<StaticChoice> all;
    for (int placement = 0; placement <= (moves_paths_ ? 1 : 0); ++placement) {
      choice.placement = placement == 1;
      for (size_t dcqcn = 0; dcqcn <= tunings_.size(); ++dcqcn) {
        choice.dcqcn = dcqcn == 0 ? std::nullopt : std::optional(dcqcn - 1);
        all.push_back(choice);
      }
    }
    return all;
  }

  Overrides overrides_for(const StaticChoice& choice) const {
    Overrides overrides = common_;
    if (choice.placement) overrides.emplace_back("policy.controller.placement=on");
    for (size_t id = 0; id < classes_.size(); ++id) {
      const std::string at = "policy.classes." + classes_[id].name;
      if (choice.dcqcn && classes_[id].cc == RateControl::dcqcn) {
        const Policy tuned = with_tuning(trials_.scenario().policy, tunings_[*choice.dcqcn].tuning);
        overrides.push_back(fmt::format("{}.dcqcn={}", at, as_yaml(tuned.classes[id].dcqcn)));
      }
      if (choice.classes.empty() || !classes_[id].reacts_to_marks()) continue;
      const auto& [kmin, kmax, pmax, alpha] = choice.classes[id];
      overrides.push_back(fmt::format("{}.ecn={{kmin: {}, kmax: {}, pmax: {}}}", at,
                                      to_string(kmin), to_string(kmax), pmax));
      if (!classes_[id].tuning.pfc.threshold)
        overrides.push_back(fmt::format("{}.pfc.alpha={}", at, alpha));
      // The rest of `by_rate` describes the links, and stays.
      for (size_t item = 0; item < classes_[id].tuning_by_rate.size(); ++item)
        overrides.push_back(fmt::format("{}.by_rate.{}.ecn=null", at, item));
    }
    return overrides;
  }

  Trials& trials_;
  const std::vector<TrafficClass>& classes_;
  std::vector<NamedTuning> tunings_;
  bool moves_thresholds_;
  bool moves_paths_;
  Overrides common_;
};

}  // namespace

Overrides static_controller(const Scenario& scenario) {
  Overrides overrides{"policy.controller.kind=static", "policy.controller.placement=off",
                      "policy.controller.pacing=off"};
  if (scenario.policy.controller.nic_tuning)
    overrides.emplace_back("policy.controller.nic_tuning=off");
  // What that leaves without effect is dropped by itself.
  overrides.emplace_back("policy.controller.preset=null");
  for (const TrafficClass& each : scenario.policy.classes) {
    overrides.push_back(fmt::format(
        "policy.classes.{}.objective={{queue_delay_p99: {}, pause_share: {}}}", each.name,
        to_string(each.bounds().queue_delay_p99), each.bounds().pause_share));
  }
  return overrides;
}

std::vector<Candidate> search_static(Trials& trials, size_t seeds, const Levers& levers) {
  Search search(trials, levers);
  if (!search.has_a_lever()) {
    throw InputError(
        "no class has both ECN and rate control, and no flow a choice of paths, so there is "
        "nothing "
        "to search; give one `cc: dcqcn`");
  }
  std::vector<Candidate> screened;
  const size_t few_seeds = std::min(seeds, kScreeningSeeds);
  search.rank(search.of_nics_and_paths(), few_seeds, screened);
  search.rank(search.grid(screened.empty() ? StaticChoice() : screened.front().choice), few_seeds,
              screened);
  std::vector<StaticChoice> finalists;
  for (size_t i = 0; i < std::min(kFinalists, screened.size()); ++i)
    finalists.push_back(screened[i].choice);
  std::vector<Candidate> ranked;
  search.rank(finalists, seeds, ranked);
  // A few seeds can flatter all the finalists, and then the mildest of the grid get their turn.
  if (!ranked.front().score.meets_objective()) {
    std::ranges::stable_sort(screened, {}, [](const Candidate& each) {
      return std::max(each.score.delay, each.score.pauses);
    });
    for (size_t i = 0; i < finalists.size(); ++i) finalists[i] = screened[i].choice;
    search.rank(finalists, seeds, ranked);
  }
  for (int step = 0; step < kStepsDownhill; ++step) {
    const StaticChoice best = ranked.front().choice;
    search.rank(search.neighbours(ranked.front()), seeds, ranked);
    if (ranked.front().choice == best) break;
  }
  return ranked;
}

std::string describe(const Scenario& scenario, const Candidate& candidate) {
  const std::vector<TrafficClass>& classes = scenario.policy.classes;
  const StaticChoice& choice = candidate.choice;
  std::vector<std::string> parts;
  for (size_t id = 0; id < choice.classes.size(); ++id) {
    if (!classes[id].reacts_to_marks()) continue;
    const auto& [kmin, kmax, pmax, alpha] = choice.classes[id];
    parts.push_back(kmin == kmax
                        ? fmt::format("{:g} us", to_us(kmax))
                        : fmt::format("{:g}-{:g} us at {:g}", to_us(kmin), to_us(kmax), pmax));
    if (alpha != classes[id].tuning.pfc.alpha) parts.back() += fmt::format(", alpha {:g}", alpha);
  }
  if (parts.empty()) parts.emplace_back("own thresholds");
  if (choice.dcqcn)
    parts.push_back(fmt::format("{} NICs", tunings_for(scenario)[*choice.dcqcn].name));
  if (choice.placement) parts.emplace_back("placement");
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace weir::experiments
