#include "weir/formats/fabric/host_cabling.h"

#include <algorithm>

#include <set>

namespace weir::formats::fabric {
namespace {

using Nic = std::pair<std::string, std::string>;  // its host, and its own name

class HostCabling {
 public:
  HostCabling(const Claims& claims, Fabric& fabric) : claims_(claims), fabric_(fabric) {
    for (const auto& [port, claim] : claims) {
      const End& end = claim.neighbour.end;
      ports_of_[{end.owner, end.port}].push_back(port);
      nics_of_host_[end.owner].insert(end.port);
      ++nics_of_switch_[port.first][end.port];
      ++at_port_number_[{port.second, end.owner}];
    }
    find_vacancies();
  }

  void check(bool is_whole) {
    for (const auto& cables : ports_of_) {
      const Nic& nic = cables.first;
      const std::vector<SwitchPort>& ports = cables.second;
      const auto fit = [&](const SwitchPort& port) {
        return nics_of_switch_[port.first][nic.second] + at_port_number_[{port.second, nic.first}];
      };
      const SwitchPort& best = *std::ranges::max_element(ports, {}, fit);
      for (const SwitchPort& port : ports) {
        if (port != best) report_second_cable(port, best);
      }
      check_pattern(best);
    }
    if (is_whole) report_vacancies();
  }

 private:
  // The NICs that most hosts with such a name have, and that one lacks.
  void find_vacancies() {
    std::map<std::string, std::vector<std::string>> like_hosts;
    for (const auto& [host, nics] : nics_of_host_) {
      like_hosts[stem_of(host)].push_back(host);
    }
    for (const auto& [stem, hosts] : like_hosts) {
      std::map<std::string, size_t> owners;
      for (const std::string& host : hosts) {
        for (const std::string& nic : nics_of_host_[host]) ++owners[nic];
      }
      std::erase_if(owners, [count = hosts.size()](const auto& nic) {
        return nic.second < 2 || nic.second * 4 < count * 3;
      });
      for (const std::string& host : hosts) {
        // One with few of them is of another kind, or is a misspelling.
        const std::set<std::string>& own = nics_of_host_[host];
        for (const auto& [nic, count] : owners) {
          if (!own.contains(nic) && own.size() * 2 >= owners.size())
            vacancies_.emplace(Nic(host, nic), count);
        }
      }
    }
  }

  // The NIC that nearly all of a switch's hosts have on it.
  std::optional<std::string> rail_of(size_t device) {
    const std::map<std::string, size_t>& nics = nics_of_switch_[device];
    size_t all = 0;
    for (const auto& [nic, count] : nics) all += count;
    const auto most =
        std::ranges::max_element(nics, {}, [](const auto& nic) { return nic.second; });
    return most->second >= 3 && most->second * 4 >= all * 3 ? std::optional(most->first)
                                                            : std::nullopt;
  }

  // A NIC without a cable, that this port's would fit. It is then no longer vacant.
  std::optional<End> take_vacancy(const SwitchPort& port) {
    const End& said = claims_.at(port).neighbour.end;
    const std::string rail = rail_of(port.first).value_or(said.port);
    const auto found = std::ranges::find_if(vacancies_, [&](const auto& vacancy) {
      const auto& [host, nic] = vacancy.first;
      if (host == said.owner) return nic == rail || !rail_of(port.first);
      return nic == rail &&
             at_port_number_[{port.second, host}] >= at_port_number_[{port.second, said.owner}];
    });
    if (found == vacancies_.end()) return std::nullopt;
    End end{std::nullopt, found->first.first, found->first.second};
    vacancies_.erase(found);
    return end;
  }

  std::string text_of(const SwitchPort& port) const {
    return fabric_.switches[port.first].name + ':' + port.second;
  }

  void report_second_cable(const SwitchPort& port, const SwitchPort& first) {
    const Claim& claim = claims_.at(port);
    const std::optional<End> vacancy = take_vacancy(port);
    Finding& doubt = fabric_.doubts.emplace_back(doubt_at(fabric_, port, claim, Severity::error));
    doubt.problem = claim.neighbour.end.text() + " is said to have two cables";
    doubt.arithmetic = fmt::format("both {} and {} name it{}", text_of(port), text_of(first),
                                   vacancy ? ", and no port names " + vacancy->text() : "");
    doubt.fix = vacancy ? how_to_claim(port, claim, *vacancy)
                        : "correct one of the two rows by `show lldp table`";
    fabric_.switches[port.first].neighbours.erase(port.second);
  }

  void check_pattern(const SwitchPort& port) {
    const Claim& claim = claims_.at(port);
    const End& said = claim.neighbour.end;
    const std::optional<std::string> rail = rail_of(port.first);
    const bool is_off_rail = rail && *rail != said.port;
    if (!is_off_rail && nics_of_host_[said.owner].size() > 1) return;
    const std::optional<End> vacancy = take_vacancy(port);
    const auto rival = is_off_rail ? ports_of_.find({said.owner, *rail}) : ports_of_.end();
    const bool is_swapped =
        rival != ports_of_.end() && rail_of(rival->second.front().first) == said.port;
    if (!vacancy && !(is_swapped && swapped_.insert(said.owner).second)) return;
    Finding& doubt = fabric_.doubts.emplace_back(doubt_at(fabric_, port, claim, Severity::warning));
    if (vacancy) {
      doubt.problem =
          fmt::format("{} names {}, which does not fit the rest", text_of(port), said.text());
      doubt.arithmetic = "no port names " + vacancy->text() + ", which would";
      doubt.fix = how_to_claim(port, claim, *vacancy);
      return;
    }
    const std::string other = text_of(rival->second.front());
    doubt.problem =
        fmt::format("{} has {} and {} on each other's rails", said.owner, said.port, *rail);
    doubt.arithmetic = fmt::format(
        "{} leads to {}, where that switch's other ports lead to {}; and {} leads to {}",
        text_of(port), said.port, *rail, other, *rail);
    doubt.fix = fmt::format("swap the cables of {} and {}; or if LLDP shows them right, their rows",
                            text_of(port), other);
    doubt.consequence =
        "the traffic of those NICs crosses the spines, where that of the rest stays on its rail";
  }

  void report_vacancies() {
    std::map<std::string, std::vector<std::string>> hosts_without;
    for (const auto& [nic, owners] : vacancies_) hosts_without[nic.second].push_back(nic.first);
    for (const auto& [nic, hosts] : hosts_without) {
      const auto& [port, claim] = *claims_.find(
          ports_of_.at({hosts.front(), *nics_of_host_[hosts.front()].begin()}).front());
      Finding doubt = doubt_at(fabric_, port, claim, Severity::warning);
      doubt.problem = fmt::format("no port leads to {} of {}", nic, some_of(hosts));
      doubt.arithmetic =
          fmt::format("{} like hosts have a cable there", vacancies_.at({hosts.front(), nic}));
      doubt.fix = "add the row of DEVICE_NEIGHBOR on its switch, or the cable";
      point_at_free_port({hosts.front(), nic}, port.second, doubt);
      fabric_.doubts.push_back(std::move(doubt));
    }
  }

  // A host has the same port number on each rail's switch, as a rule.
  void point_at_free_port(const Nic& nic, const std::string& number, Finding& doubt) {
    for (const auto& [device, nics] : nics_of_switch_) {
      const Switch& own = fabric_.switches[device];
      if (!nics.contains(nic.second) || !own.config.has_port(number) ||
          own.neighbours.contains(number))
        continue;
      doubt.where = own.config.start();
      doubt.switches = {own.name};
      doubt.fix = fmt::format("on {}, add DEVICE_NEIGHBOR|{} with name {} and port {}", own.name,
                              number, nic.first, nic.second);
      return;
    }
  }

  const Claims& claims_;
  Fabric& fabric_;
  std::map<Nic, std::vector<SwitchPort>> ports_of_;
  std::map<std::string, std::set<std::string>> nics_of_host_;
  std::map<size_t, std::map<std::string, size_t>> nics_of_switch_;        // how many of each name
  std::map<std::pair<std::string, std::string>, size_t> at_port_number_;  // by port and host
  std::map<Nic, size_t> vacancies_;  // with the number of like hosts that have such a NIC
  std::set<std::string> swapped_;    // hosts
};

}  // namespace

void check_host_cabling(const Claims& claims, bool is_whole, Fabric& fabric) {
  HostCabling(claims, fabric).check(is_whole);
}

}  // namespace weir::formats::fabric
