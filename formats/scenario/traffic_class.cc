#include <fmt/format.h>

#include "weir/formats/keys/policy.h"
#include "weir/formats/scenario/rate_control.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

constexpr uint8_t kDscpsPerPriority = 8;

// Either gives the other, as the usual DSCP map does.
void read_dscp_and_priority(const Setting& section, bool is_first, TrafficClass& out) {
  const auto& key = keys::of<keys::Class>();
  const std::optional<Priority> priority = section.given(key.priority);
  if (priority && priority != out.priority)
    out.dscp = static_cast<uint8_t>(*priority * kDscpsPerPriority);
  out.dscp = section.get(priority || is_first ? key.dscp.defaulting_to(out.dscp) : key.dscp);
  out.priority =
      section.get(key.priority.defaulting_to(static_cast<Priority>(out.dscp / kDscpsPerPriority)));
}

DcqcnSettings read_dcqcn(const Setting& section, Rate fastest, const ClassDefaults& defaults) {
  const auto& key = keys::of<keys::Dcqcn>();
  const auto preset = [&](const Setting& name) {
    return key.preset.read(name) == keys::Dcqcn::Preset::paper ? DcqcnSettings::paper()
                                                               : DcqcnSettings();
  };
  if (section.is(Node::Kind::scalar)) return preset(section);
  section.allow<keys::Dcqcn>();
  // The preset's values are not written out, so that `--set` of another preset takes effect.
  if (defaults.follows_paper) section.with_default(key.preset, "paper");
  DcqcnSettings out = preset(section.at(key.preset));
  section.update(key.feedback, out.feedback);
  if (out.feedback == Feedback::ack)
    section.refuse(key.cnp_interval, section.at(key.feedback), "without CNPs");
  section.update(key.cnp_interval, out.cnp_interval);
  section.update(key.cut_period, out.cut_period);
  section.update(key.alpha_period, out.alpha_period);
  section.update(key.increase_period, out.increase_period);
  section.update(key.additive_step, out.additive_step);
  section.update(key.hyper_step, out.hyper_step);
  section.update(key.min_rate.up_to(fastest), out.min_rate);
  section.update(key.byte_counter, out.byte_counter);
  // Unless it is off, it is more than any frame.
  if (out.byte_counter != 0_B) section.update(key.byte_counter.from(10_KB), out.byte_counter);
  section.update(key.gain, out.gain);
  section.update(key.fast_recovery_rounds, out.fast_recovery_rounds);
  section.update(key.shorten_gaps, out.shorten_gaps);
  section.update(key.clamp_target, out.clamp_target);
  return out;
}

void update_depth(const Setting& section, const keys::Row& key, std::optional<Depth>& depth) {
  const std::optional<Setting> field = section.optional(key);
  if (!field) return;
  if (field->is_word("auto")) {
    depth.reset();
  } else if (field->text().ends_with('s') && !field->text().ends_with("es")) {
    depth = {.of_link = keys::kDepthAsTime.read(*field)};
  } else {
    depth = {.size = keys::kDepthAsSize.read(*field)};
  }
}

void update_ecn(const Setting& section, EcnSettings& ecn) {
  const auto& key = section.allow<keys::Ecn>();
  update_depth(section, key.kmin, ecn.kmin);
  update_depth(section, key.kmax, ecn.kmax);
  section.update(key.pmax, ecn.pmax);
}

void check_ecn(const Setting& section, const TrafficClass& out, Rate rate) {
  const std::optional<std::string> defect = find_defect(initial_thresholds(out, rate));
  if (!defect) return;
  const EcnSettings& ecn = out.tuning_at(rate).ecn;
  const std::optional<Setting> kmin = section.optional(keys::of<keys::Ecn>().kmin);
  const std::optional<Setting> kmax = section.optional(keys::of<keys::Ecn>().kmax);
  const bool blame_kmax = kmax && (!kmin || !ecn.kmin || kmax->where().is_override());
  (blame_kmax ? *kmax : kmin.value_or(section))
      .fail(ecn.kmin && ecn.kmax ? *defect
                                 : fmt::format("{} (the one left out follows the link rate, {})",
                                               *defect, to_string(rate)));
}

void update_pfc(const Setting& section, const Setting& lossless, PfcSettings& pfc) {
  const auto& key = section.allow<keys::Pfc>();
  for (const keys::Row* row : {&key.headroom, &key.resume_gap}) {
    const std::optional<Setting> field = section.optional(*row);
    if (!lossless.boolean() && field && !field->is_word("auto")) {
      section.refuse(*row, lossless, "in a class that is not lossless");
    }
  }
  section.update(key.threshold, pfc.threshold);
  section.update(key.headroom, pfc.headroom);
  section.update(key.resume_gap, pfc.resume_gap);
  if (pfc.threshold) {
    section.refuse(key.alpha, section.optional(key.threshold).value_or(section),
                   "beside a static threshold");
  }
  section.update(key.alpha, pfc.alpha);
}

void read_tuning_by_rate(const Setting& list, const Setting& lossless, TrafficClass& out) {
  for (const Setting& item : list.items()) {
    const auto& key = item.allow<keys::ByRate>();
    const Rate rate = item.get(key.rate);
    const auto [entry, added] = out.tuning_by_rate.emplace(rate, out.tuning);
    if (!added) item.at(key.rate).fail("this rate is listed twice; merge the two");
    if (const auto pfc = item.optional(key.pfc)) update_pfc(*pfc, lossless, entry->second.pfc);
    if (const auto ecn = item.optional(key.ecn)) {
      if (!out.marks) ecn->fail("this has no effect in a class without ECN; remove it");
      update_ecn(*ecn, entry->second.ecn);
      check_ecn(*ecn, out, rate);
    }
  }
}

void read_ecn(const Setting& section, const ClassDefaults& defaults, TrafficClass& out) {
  const auto& key = keys::of<keys::Ecn>();
  EcnSettings& ecn = out.tuning.ecn;
  if (defaults.preset) {
    const auto& [preset, profile] = *defaults.preset;
    section.refuse({&key.kmin, &key.kmax, &key.pmax}, preset, "beside the controller's preset");
    ecn.automatic = profile;
    ecn.pmax = profile.pmax;
  } else {
    section.fill_in({&key.kmin, &key.kmax, &key.pmax});
  }
  update_ecn(section, ecn);
  if (defaults.starts_from_objective && !defaults.preset && out.reacts_to_marks() && !ecn.kmin &&
      !ecn.kmax) {
    ecn.automatic = starting_profile(out.bounds());
  }
}

// Whether they are in the same order at every link rate.
bool are_comparable(const EcnSettings& ecn) {
  return ecn.kmin && ecn.kmax &&
         (ecn.kmin->size + ecn.kmax->size == 0_B ||
          ecn.kmin->of_link + ecn.kmax->of_link == Time());
}

bool is_off(const Setting& ecn) {
  if (!ecn.is(Node::Kind::scalar)) return false;
  if (ecn.boolean()) ecn.fail("this takes thresholds or `off`; write {} for the defaults");
  return true;
}

void read_tuning(const Setting& section, const Setting& lossless, std::span<const Rate> link_rates,
                 const ClassDefaults& defaults, TrafficClass& out) {
  const auto& key = keys::of<keys::Class>();
  const auto& of_pfc = keys::of<keys::Pfc>();
  const Setting pfc = section.at(key.pfc);
  if (!pfc.optional(of_pfc.threshold)) pfc.fill_in({&of_pfc.alpha});
  pfc.fill_in({&of_pfc.headroom});
  update_pfc(pfc, lossless, out.tuning.pfc);

  std::optional<Setting> ecn =
      out.hears_of_marks() ? section.section(key.ecn) : section.optional(key.ecn);
  if (ecn && is_off(*ecn)) ecn.reset();
  out.marks = ecn.has_value();
  if (ecn) read_ecn(*ecn, defaults, out);
  if (const auto by_rate = section.optional(key.by_rate))
    read_tuning_by_rate(*by_rate, lossless, out);
  for (const Rate rate : link_rates) {
    if (ecn) check_ecn(*ecn, out, rate);
  }
  if (ecn && link_rates.empty() && are_comparable(out.tuning.ecn))
    check_ecn(*ecn, out, LinkSpec{}.rate);
}

void read_scheduling(const Setting& section, TrafficClass& out) {
  const auto& key = keys::of<keys::Class>();
  out.strict = section.get(key.scheduling) == keys::Scheduling::strict;
  if (out.strict)
    section.refuse(key.link_share, section.at(key.scheduling), "under strict priority");
  out.share = section.given(key.link_share);
  out.max_rate = section.given(key.max_rate);
  out.max_flow_rate = section.given(key.max_flow_rate);
  if (out.max_rate && out.max_flow_rate > out.max_rate) {
    section.at(key.max_flow_rate)
        .fail("no flow can reach this under the class's max_rate; lower it, or remove it");
  }
}

}  // namespace

void read_port_tuning(const Setting& item, std::span<const Rate> link_rates, TrafficClass& out) {
  const auto& key = keys::of<keys::ByPort>();
  if (item.given(key.lossless).value_or(false) && !out.lossless)
    item.at(key.lossless)
        .fail("the class is lossy; make it lossless, and list the ports where it is not");
  item.update(key.lossless, out.lossless);
  std::vector<PortTuning*> tunings{&out.tuning};
  for (auto& [rate, tuning] : out.tuning_by_rate) tunings.push_back(&tuning);
  if (const std::optional<Setting> pfc = item.optional(key.pfc)) {
    // Only to refuse what a lossy class has no use for. The class's own may change later.
    Node lossless{
        .kind = Node::Kind::scalar, .where = item.where(), .text = out.lossless ? "true" : "false"};
    for (PortTuning* tuning : tunings) update_pfc(*pfc, Setting(lossless), tuning->pfc);
  }
  const std::optional<Setting> ecn = item.optional(key.ecn);
  if (!ecn) return;
  if (!out.marks) ecn->fail("this has no effect in a class without ECN; remove it");
  out.marks = !is_off(*ecn);
  if (!out.marks) return;
  for (PortTuning* tuning : tunings) update_ecn(*ecn, tuning->ecn);
  for (const Rate rate : link_rates) check_ecn(*ecn, out, rate);
  if (link_rates.empty() && are_comparable(out.tuning.ecn)) check_ecn(*ecn, out, LinkSpec{}.rate);
}

TrafficClass read_class(const Setting& section, bool is_first, std::span<const Rate> link_rates,
                        const ClassDefaults& defaults) {
  const auto& key = section.allow<keys::Class>();
  TrafficClass out;
  out.name = section.get(key.name);
  out.rules = read_rules(section.at(key.match));
  read_dscp_and_priority(section, is_first, out);

  const bool is_roce = out.is_for_roce();
  out.lossless = section.get(key.lossless.defaulting_to(is_roce));
  const Setting cc = section.with_default(key.cc, is_roce ? "dcqcn" : "none");
  const Rate fastest = link_rates.empty() ? kFastestLink : link_rates.back();
  read_rate_control(section, cc, fastest, out);
  if (out.cc == RateControl::dcqcn) {
    out.dcqcn = read_dcqcn(section.at(key.dcqcn), fastest, defaults);
  } else {
    section.refuse(key.dcqcn, cc, "unless cc is dcqcn");
  }
  out.objective = defaults.objective;
  if (const std::optional<Setting> own = section.optional(key.objective))
    out.objective = read_objective(*own, out.bounds());
  read_tuning(section, section.at(key.lossless), link_rates, defaults, out);
  read_scheduling(section, out);
  return out;
}

}  // namespace weir::formats
