#include "weir/formats/sonic/lossless_profiles.h"

#include <algorithm>

#include "weir/formats/convert/cable.h"
#include "weir/formats/convert/rows.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats::sonic {
namespace {

// The one with the most headroom of those that it is offered.
class RoomiestProfile {
 public:
  explicit RoomiestProfile(ConfigDb& config) : config_(config) {}

  void offer(Node& row, const std::string& name) {
    const Bytes headroom = bytes_in(Field(row, name), "xoff");
    if (headroom <= most_) return;
    most_ = headroom;
    best = {Json::object(), name};
    for (const Node& field : row.children) best.fields[field.key] = field.text;
  }

  void offer_groups_of(const std::string& port) {
    Table& profiles = config_.table("BUFFER_PROFILE");
    for (Priority group = 0; group < kPriorities; ++group) {
      const std::optional<Field> bound = config_.port_field("BUFFER_PG", {port, group}, "profile");
      const auto profile = bound ? profiles.find(referred_name(bound->text())) : profiles.end();
      if (profile != profiles.end()) offer(profile->second, profile->first);
    }
  }

  PlatformProfile best;

 private:
  ConfigDb& config_;
  Bytes most_;
};

bool works_out_headroom(ConfigDb& config, const std::string& port) {
  const std::string_view model = config.whole().metadata("buffer_model");
  if (!model.empty()) return model == "dynamic";
  for (Priority group = 0; group < kPriorities; ++group) {
    const std::optional<Field> bound = config.port_field("BUFFER_PG", {port, group}, "profile");
    if (bound && bound->is_word("NULL")) return true;
  }
  return config.has("DEFAULT_LOSSLESS_BUFFER_PARAMETER");
}

// Of the same speed, and the shortest cable that is no shorter than the port's.
PlatformProfile profile_of_like_link(ConfigDb& config, const PortSettings& port,
                                     const SwitchSettings& all) {
  if (!port.rate || !port.round_trip) return {};
  std::map<Time, RoomiestProfile> by_round_trip;
  for (auto& [name, row] : config.table("BUFFER_PROFILE")) {
    const NamedLink link = link_in_name(name, row.where);
    if (link.rate == port.rate && link.cable)
      by_round_trip.try_emplace(*link.cable * 2, config).first->second.offer(row, name);
  }
  for (const PortSettings& other : all.ports) {
    if (other.rate == port.rate && other.round_trip)
      by_round_trip.try_emplace(*other.round_trip, config)
          .first->second.offer_groups_of(other.name);
  }
  for (const auto& [round_trip, profile] : by_round_trip) {
    if (round_trip >= *port.round_trip && !profile.best.fields.empty()) return profile.best;
  }
  return {};
}

}  // namespace

NamedLink link_in_name(const std::string& name, const Location& where) {
  NamedLink link;
  const Row words(where, name, "_");
  for (size_t i = 0; i < words.size() && name.ends_with("_profile"); ++i) {
    const std::string_view word = words.word(i);
    const size_t digits = std::min(word.size(), word.find_first_not_of("0123456789"));
    if (digits == word.size() && digits >= 4 && digits <= 7 && word.ends_with("00") &&
        word[0] != '0')
      link.rate = 1_Mbps * words.at(i, "").integer(0, INT32_MAX);
    if (link.rate && digits > 0 && digits <= 5 && word.substr(digits) == "m")
      link.cable = read_cable(words.at(i, ""));
  }
  return link;
}

std::string lossless_profile_name(Priority group, const PortSettings& port) {
  std::string name = fmt::format("weir_pg{}", group);
  if (port.rate) name += fmt::format("_{}", port.rate->count() / (1_Mbps).count());
  if (port.rate && port.round_trip)
    name += fmt::format("_{:.0f}m", metres_of(*port.round_trip / 2));
  return name + "_profile";
}

Node* look_up(ConfigDb& config, PortSettings& port, Flags& flags, Draft& notes) {
  LookupTable& table = config.lookup();
  if (table.empty()) return nullptr;
  if (!port.rate && table.begin()->first.first == table.rbegin()->first.first)
    port.rate = table.begin()->first.first;
  const Rate rate =
      port.rate
          ? *port.rate
          : flags
                .required("rate", config.start(),
                          "the lookup table goes by speed, and there is no PORT table", "100G")
                .quantity(kSlowestLink, kFastestLink);
  auto row = table.lower_bound({rate, port.round_trip ? *port.round_trip / 2 : kNever});
  if (!port.round_trip && row != table.begin() && std::prev(row)->first.first == rate) {
    port.round_trip = (--row)->first.second * 2;
    notes.assumed("each speed's longest cable in the lookup table; --cable names another");
  }
  if (row == table.end() || row->first.first != rate) {
    notes.ignored(fmt::format(
        "the lookup table for some ports of {}: it has no row for their cable", to_string(rate)));
    return nullptr;
  }
  if (port.round_trip != row->first.second * 2)
    notes.assumed("the lookup table's next longer cable, where it has no row for a port's own");
  return &row->second;
}

PlatformProfile find_platform_profile(ConfigDb& config, PortSettings port,
                                      const SwitchSettings& all, Flags& flags, Draft& notes) {
  if (works_out_headroom(config, port.name)) return {{{"headroom_type", "dynamic"}, {"size", "0"}}};
  RoomiestProfile own(config);
  own.offer_groups_of(port.name);
  if (Node* row = look_up(config, port, flags, notes)) own.offer(*row, "");
  return own.best.fields.empty() ? profile_of_like_link(config, port, all) : own.best;
}

}  // namespace weir::formats::sonic
