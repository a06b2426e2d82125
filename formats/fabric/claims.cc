#include "weir/formats/fabric/claims.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <set>
#include <tuple>

namespace weir::formats::fabric {
namespace {

std::string_view without_domain(std::string_view name) {
  const bool is_address = name.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_address ? name : name.substr(0, name.find('.'));
}

// LLDP and DNS differ in case, and in whether they give the domain.
std::string short_name(std::string_view name) {
  return boost::to_lower_copy(as_node_name(without_domain(name)));
}

// As SONiC, Cumulus, EOS and Junos name theirs. A host's are like eth0, ens1f0 or rail3.
bool is_port_of_a_switch(std::string_view port) {
  return std::ranges::any_of(
      Words{"Ethernet", "Eth", "Et", "etp", "swp", "et-", "xe-"}, [&](std::string_view start) {
        return port.starts_with(start) && port.size() > start.size() &&
               std::isdigit(static_cast<unsigned char>(port[start.size()])) != 0;
      });
}

std::string text_in(Node& row, std::string_view field) {
  const Node* node = row.find(field);
  return node == nullptr ? "" : boost::trim_copy(node->text);
}

class ClaimReader {
 public:
  ClaimReader(std::span<const Cable> list, Fabric& fabric, Flags& flags)
      : fabric_(fabric), aliases_(fabric.switches.size()) {
    for (size_t device = 0; device < fabric.switches.size(); ++device) {
      Switch& own = fabric.switches[device];
      by_hostname_.emplace(short_name(own.hostname), device);
      switch_stems_.insert(stem_of(short_name(own.hostname)));
      for (auto& [port, row] : own.config.table("PORT"))
        aliases_[device][text_in(row, "alias")] = port;
      aliases_[device].erase("");
      for (auto& [port, row] : own.config.table("DEVICE_NEIGHBOR"))
        note_spelling(text_in(row, "name"));
      for (auto& [name, row] : own.config.table("DEVICE_NEIGHBOR_METADATA")) {
        const std::string type = text_in(row, "type");
        if (!type.empty())
          is_host_[short_name(name)] =
              boost::icontains(type, "server") || boost::icontains(type, "host");
      }
    }
    for (const Cable& cable : list) {
      note_spelling(cable.device);
      note_spelling(cable.far_device);
    }
    for (const auto& [option, is_host] : {std::pair("hosts", true), std::pair("switches", false)}) {
      for (const std::string& name : flags.list(option)) is_host_[short_name(name)] = is_host;
    }
  }

  void add_list(std::span<const Cable> list) {
    std::vector<std::string> strangers;
    Location first_stranger;
    for (const Cable& cable : list) {
      const End start = resolve(cable.device, cable.port);
      const End end = resolve(cable.far_device, cable.far_port);
      for (const auto& [near, far] : {std::tie(start, end), std::tie(end, start)}) {
        if (near.device)
          add({*near.device, near.port}, {{kind_of(far), far, cable.where, cable.speed}, true});
      }
      if (start.device || end.device) continue;
      if (strangers.empty()) first_stranger = cable.where;
      if (std::ranges::count(strangers, start.owner) == 0) strangers.push_back(start.owner);
    }
    if (strangers.empty()) return;
    fabric_.doubts.push_back({.rule = Rule::neighbour,
                              .severity = Severity::warning,
                              .where = first_stranger,
                              .problem = "some links of the list have a file at neither end",
                              .arithmetic = "they start at " + some_of(strangers),
                              .fix = "add those switches' config_db.json, or remove their rows",
                              .consequence = "those links are left out"});
  }

  void add_rows_of(size_t device) {
    Switch& own = fabric_.switches[device];
    for (auto& [key, row] : own.config.table("DEVICE_NEIGHBOR")) {
      const std::string port = port_of(device, key);
      // The management port has a row too.
      if (!own.config.has_port(port) && !is_port_of_a_switch(port)) continue;
      const std::string name = text_in(row, "name");
      if (name.empty() || text_in(row, "port").empty()) {
        Finding& doubt = fabric_.doubts.emplace_back(doubt_at(
            fabric_, {device, port}, {{Neighbour::Kind::host, {}, row.where}}, Severity::warning));
        doubt.problem = in_quotes("DEVICE_NEIGHBOR|" + key) + " does not say where its cable leads";
        doubt.arithmetic = "a row needs both a name and a port";
        doubt.fix = "fill in both, as `show lldp table` has them";
        continue;
      }
      const End far = resolve(name, text_in(row, "port"), &own);
      add({device, port}, {{kind_of(far), far, row.where}});
    }
  }

  Claims claims;

 private:
  void note_spelling(const std::string& name) {
    Spellings& own =
        spellings_.try_emplace(short_name(name), Spellings{as_node_name(without_domain(name))})
            .first->second;
    if (without_domain(name) != name) own.with_domain.insert(boost::to_lower_copy(name));
  }

  // It keeps its domain only if another machine has its name in another.
  std::string name_without_file(const std::string& name) const {
    const Spellings& own = spellings_.at(short_name(name));
    return own.with_domain.size() > 1 ? as_node_name(boost::to_lower_copy(name)) : own.first;
  }

  std::string port_of(size_t device, const std::string& name) const {
    const auto alias = aliases_[device].find(name);
    return alias == aliases_[device].end() || fabric_.switches[device].config.has_port(name)
               ? name
               : alias->second;
  }

  // The ASICs of one switch share its hostname, and know each other as ASIC0 and so on.
  End resolve(const std::string& name, const std::string& port,
              const Switch* from = nullptr) const {
    const bool is_sibling =
        from != nullptr && !from->config.whole().asic.empty() && boost::istarts_with(name, "asic");
    const auto [first, last] =
        by_hostname_.equal_range(short_name(is_sibling ? from->hostname : name));
    std::optional<size_t> found;
    std::tuple<bool, bool, bool> best;
    for (auto each = first; each != last; ++each) {
      const Switch& device = fabric_.switches[each->second];
      const std::tuple fit(is_sibling && boost::iequals(device.config.whole().asic, name),
                           boost::iequals(device.hostname, name),
                           device.config.has_port(port_of(each->second, port)));
      if (found && fit <= best) continue;
      found = each->second;
      best = fit;
    }
    if (!found) return {std::nullopt, name_without_file(name), as_port_name(port)};
    return {found, fabric_.switches[*found].name, port_of(*found, port)};
  }

  Neighbour::Kind kind_of(const End& end) const {
    using enum Neighbour::Kind;
    if (end.device) return fabric_switch;
    const std::string name = boost::to_lower_copy(end.owner);
    if (const auto said = is_host_.find(name); said != is_host_.end())
      return said->second ? host : without_file;
    return is_port_of_a_switch(end.port) || switch_stems_.contains(stem_of(name)) ? without_file
                                                                                  : host;
  }

  void add(const SwitchPort& port, const Claim& claim) {
    const Switch& own = fabric_.switches[port.first];
    if (!own.config.has_port(port.second)) {
      Finding& doubt = fabric_.doubts.emplace_back(doubt_at(fabric_, port, claim, Severity::error));
      doubt.problem = fmt::format("{} has no port {}", own.name, in_quotes(port.second));
      doubt.arithmetic = "a cable is said to lead from there to " + claim.neighbour.end.text();
      doubt.fix = "correct the port's name, or remove the row";
      return;
    }
    const auto [entry, is_new] = claims.emplace(port, claim);
    const Neighbour& earlier = entry->second.neighbour;
    if (is_new || earlier.end.text() == claim.neighbour.end.text()) return;
    Finding& doubt = fabric_.doubts.emplace_back(doubt_at(fabric_, port, claim, Severity::error));
    doubt.problem = fmt::format("{}:{} has two neighbours", own.name, port.second);
    doubt.arithmetic = fmt::format("this has {}, and {} has {}", claim.neighbour.end.text(),
                                   earlier.where.text(), earlier.end.text());
    doubt.fix = claim.is_listed ? "remove the row that is wrong"
                                : how_to_claim(port, claim, earlier.end) + ", or correct the list";
  }

  struct Spellings {
    std::string first;
    std::set<std::string> with_domain{};
  };

  Fabric& fabric_;
  std::map<std::string, Spellings> spellings_;               // by short name
  std::vector<std::map<std::string, std::string>> aliases_;  // of each switch's ports
  std::multimap<std::string, size_t> by_hostname_;
  std::set<std::string> switch_stems_;
  std::map<std::string, bool> is_host_;
};

}  // namespace

std::string stem_of(std::string name) {
  std::erase_if(name, boost::is_digit());
  return name;
}

Claims gather_claims(std::span<const Cable> list, Flags& flags, Fabric& fabric) {
  ClaimReader reader(list, fabric, flags);
  reader.add_list(list);
  for (size_t device = 0; device < fabric.switches.size(); ++device) reader.add_rows_of(device);
  return std::move(reader.claims);
}

Finding doubt_at(const Fabric& fabric, const SwitchPort& port, const Claim& claim,
                 Severity severity) {
  return {
      .rule = Rule::neighbour,
      .severity = severity,
      .where = claim.neighbour.where,
      .problem = "",
      .arithmetic = "",
      .fix = "",
      .ports = {port.second},
      .switches = {fabric.switches[port.first].name},
      .key = claim.is_listed ? "" : "DEVICE_NEIGHBOR|" + port.second,
      .consequence = "either the cable or its record is wrong, and what trusts the record is too"};
}

std::string how_to_claim(const SwitchPort& port, const Claim& claim, const End& wanted) {
  if (claim.is_listed) return "in the list, make the far end " + wanted.text();
  const bool is_same_owner = claim.neighbour.end.owner == wanted.owner;
  const bool is_same_port = claim.neighbour.end.port == wanted.port;
  return fmt::format("in DEVICE_NEIGHBOR|{}, set {}{}{}", port.second,
                     is_same_owner ? "" : "name to " + wanted.owner,
                     is_same_owner || is_same_port ? "" : " and ",
                     is_same_port ? "" : "port to " + wanted.port);
}

}  // namespace weir::formats::fabric
