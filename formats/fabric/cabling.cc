#include "weir/formats/fabric/cabling.h"

#include <algorithm>
#include <set>

#include "weir/formats/fabric/claims.h"
#include "weir/formats/fabric/host_cabling.h"

namespace weir::formats::fabric {
namespace {

// Matches the claims of two switches on each other.
class CableLayer {
 public:
  CableLayer(const Claims& claims, Fabric& fabric) : claims_(claims), fabric_(fabric) {}

  void lay() {
    for (const auto& [port, claim] : claims_) {
      if (is_returned(port)) {
        connect(port, claim.neighbour);
      } else if (const std::optional<SwitchPort> far = target_of(port)) {
        unreturned_.emplace(*far, port);
      }
    }
    // First the claims that are plainly wrong, since each explains another that is not returned.
    for (const auto& [port, claim] : claims_) {
      if (!is_returned(port) && !is_open(target_of(port)) && unreturned_.contains(port))
        correct(port, unreturned_.find(port)->second);
    }
    for (const auto& [port, claim] : claims_) {
      if (!is_returned(port) && !settled_.contains(port)) settle(port, claim);
    }
    for (auto& [cause, doubt] : doubts_) fabric_.doubts.push_back(std::move(doubt));
    check_host_cabling(of_hosts_, is_whole_, fabric_);
  }

 private:
  // Nothing unless it names a port that a switch with a file has.
  std::optional<SwitchPort> target_of(const SwitchPort& port) const {
    const auto claim = claims_.find(port);
    if (claim == claims_.end()) return std::nullopt;
    const End& far = claim->second.neighbour.end;
    if (!far.device || !fabric_.switches[*far.device].config.has_port(far.port) ||
        *far.device == port.first)
      return std::nullopt;
    return SwitchPort(*far.device, far.port);
  }
  bool is_returned(const SwitchPort& port) const {
    const std::optional<SwitchPort> far = target_of(port);
    return far && target_of(*far) == port;
  }
  bool is_open(const std::optional<SwitchPort>& port) const { return port && !is_returned(*port); }
  End end_at(const SwitchPort& port) const {
    return {port.first, fabric_.switches[port.first].name, port.second};
  }

  void connect(const SwitchPort& port, const Neighbour& neighbour) {
    fabric_.switches[port.first].neighbours.emplace(port.second, neighbour);
  }

  // Claims with one `cause` share a doubt. Null if it has been made already.
  Finding* doubt(const std::string& cause, const SwitchPort& port, const Claim& claim,
                 Severity severity) {
    const auto [entry, is_new] =
        doubts_.try_emplace(cause, doubt_at(fabric_, port, claim, severity));
    Finding& own = entry->second;
    for (const auto& [names, name] : {std::pair(&own.switches, fabric_.switches[port.first].name),
                                      std::pair(&own.ports, port.second)}) {
      if (std::ranges::count(*names, name) == 0) names->push_back(name);
    }
    return is_new ? &own : nullptr;
  }

  // `witness` names this port, which names something that cannot be.
  void correct(const SwitchPort& port, const SwitchPort& witness) {
    settled_.insert({port, witness});
    const Claim& claim = claims_.at(port);
    const End& said = claim.neighbour.end;
    const End wanted = end_at(witness);
    const bool is_renamed = !said.device && said.port == wanted.port;
    Finding* added = doubt(is_renamed ? said.owner + '=' + wanted.owner : end_at(port).text(), port,
                           claim, Severity::error);
    if (added == nullptr) return;
    added->problem =
        fmt::format("{} and {} disagree on their cable", end_at(port).text(), wanted.text());
    added->arithmetic = fmt::format("{} names this port, and this port names {}, {}", wanted.text(),
                                    said.text(), why_not(port));
    added->fix = how_to_claim(port, claim, wanted);
    if (is_renamed)
      added->fix += fmt::format("; or if {} is meant to be {}, correct its hostname", wanted.owner,
                                said.owner);
  }

  std::string why_not(const SwitchPort& port) const {
    const End& said = claims_.at(port).neighbour.end;
    if (!said.device) return "which has no file";
    if (*said.device == port.first) return "which is its own";
    const std::optional<SwitchPort> far = target_of(port);
    return far ? "whose cable leads to " + claims_.at(*far).neighbour.end.text()
               : "which does not exist";
  }

  void settle(const SwitchPort& port, const Claim& claim) {
    const Neighbour& neighbour = claim.neighbour;
    const std::optional<SwitchPort> far = target_of(port);
    if (neighbour.kind == Neighbour::Kind::host) {
      of_hosts_.emplace(port, claim);
      connect(port, neighbour);
    } else if (neighbour.kind == Neighbour::Kind::without_file) {
      report_missing_file(port, claim);
    } else if (far && !claims_.contains(*far) && unreturned_.count(*far) == 1) {
      report_missing_row(port, *far);
    } else if (is_open(far) && claims_.contains(*far)) {
      report_tangle(port, claim);
    } else if (Finding* added = doubt(end_at(port).text(), port, claim, Severity::error)) {
      added->problem =
          fmt::format("{} names a neighbour that cannot be its own", end_at(port).text());
      added->arithmetic = fmt::format("it names {}, {}", neighbour.end.text(),
                                      is_open(far) ? "as another port does" : why_not(port));
      added->fix = "correct the row by `show lldp table`, or remove it";
    }
  }

  void report_missing_file(const SwitchPort& port, const Claim& claim) {
    const std::string& name = claim.neighbour.end.owner;
    connect(port, claim.neighbour);
    is_whole_ = false;
    Finding* added = doubt(name, port, claim, Severity::warning);
    if (added == nullptr) return;
    added->problem = name + " has no file";
    added->arithmetic = fmt::format("{} leads to {}, which is taken for a switch",
                                    end_at(port).text(), claim.neighbour.end.text());
    added->fix =
        "add its config_db.json, or mend it if it could not be read; or if it is a host, say so "
        "with --hosts " +
        name;
    added->consequence = "its links are neither checked nor simulated";
  }

  // One end's word is enough where the other says nothing.
  void report_missing_row(const SwitchPort& port, const SwitchPort& far) {
    const Neighbour& said = claims_.at(port).neighbour;
    const sonic::ConfigDb& config = fabric_.switches[far.first].config;
    connect(port, said);
    connect(far, {Neighbour::Kind::fabric_switch, end_at(port), said.where});
    is_whole_ = is_whole_ && config.whole().has("DEVICE_NEIGHBOR");
    Finding* added =
        doubt(said.end.owner + " lacks", far, {{said.kind, {}, config.start()}}, Severity::warning);
    if (added == nullptr) return;
    added->problem = said.end.text() + " does not name its neighbour";
    added->arithmetic = fmt::format("{} names it, at {}", end_at(port).text(), said.where.text());
    added->fix = fmt::format("add DEVICE_NEIGHBOR|{} with name {} and port {}", far.second,
                             end_at(port).owner, port.second);
  }

  // Each names a port that names another, as when two rows are swapped.
  void report_tangle(const SwitchPort& port, const Claim& claim) {
    std::vector<std::string> steps;
    std::vector<SwitchPort> tangle;
    for (std::optional<SwitchPort> at = port;
         at && claims_.contains(*at) && !is_returned(*at) && settled_.insert(*at).second;
         at = target_of(*at)) {
      steps.push_back(
          fmt::format("{} names {}", end_at(*at).text(), claims_.at(*at).neighbour.end.text()));
      tangle.push_back(*at);
    }
    Finding* added = doubt(end_at(port).text(), port, claim, Severity::error);
    if (added == nullptr) return;
    for (const SwitchPort& each : tangle) doubt(end_at(port).text(), each, claim, Severity::error);
    added->problem = "the ends of some cables disagree on where they lead";
    added->arithmetic = some_of(steps, 6);
    added->fix =
        "see by `show lldp table` which end is right, and swap the other's rows of DEVICE_NEIGHBOR";
  }

  const Claims& claims_;
  Fabric& fabric_;
  std::multimap<SwitchPort, SwitchPort> unreturned_;  // who names each port
  std::set<SwitchPort> settled_;
  std::map<std::string, Finding> doubts_;  // by cause
  Claims of_hosts_;
  bool is_whole_ = true;  // every switch has a file, which says where its ports lead
};

}  // namespace

void lay_cables(std::span<const Cable> list, Flags& flags, Fabric& fabric) {
  const Claims claims = gather_claims(list, flags, fabric);
  CableLayer(claims, fabric).lay();
}

}  // namespace weir::formats::fabric
