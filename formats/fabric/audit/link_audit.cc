#include "weir/formats/fabric/audit/link_audit.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "weir/formats/fabric/link_state.h"

namespace weir::formats::fabric {
namespace {

class FieldAudit {
 public:
  FieldAudit(const Fabric& fabric, const LinkField& field, Causes& causes)
      : fabric_(fabric), field_(field), causes_(causes) {
    for (const Switch& device : fabric.switches) {
      for (const auto& [port, neighbour] : device.neighbours) {
        if (neighbour.end.device) ++ends_with_[value_of(device, port, field)];
      }
    }
  }

  void check(size_t device, const std::string& port, const Neighbour& neighbour) {
    const End near{device, fabric_.switches[device].name, port};
    const End& far = neighbour.end;
    if (field_.name == "mtu") check_mtu(near);
    if (field_.name == "speed") check_listed_speed(near, neighbour);
    if (!far.device || *far.device < device) return;
    join_causes(near, far);
    if (!do_ends_differ(fabric_, fabric_.switches[device], port, field_) ||
        is_second_difference(near))
      return;
    const auto soundness = [&](const End& end) {
      const std::string own = value(end);
      // "down" sorts before "up", and "none" before "rs".
      return std::tuple(cause_at(end) == nullptr, ends_with_[own],
                        std::strtod(own.c_str(), nullptr), own);
    };
    soundness(near) < soundness(far) ? report(near, far) : report(far, near);
  }

 private:
  const Switch& switch_of(const End& end) const { return fabric_.switches[end.device.value_or(0)]; }
  std::string value(const End& end) const { return value_of(switch_of(end), end.port, field_); }
  Cause* cause_at(const End& end) const {
    return causes_.find(end.device.value_or(0), end.port, {Aspect::link}, field_.name);
  }

  // FEC follows the speed.
  bool is_second_difference(const End& end) const {
    const LinkField& speed = *std::ranges::find(link_fields(), "speed", &LinkField::name);
    return field_.name == "fec" && do_ends_differ(fabric_, switch_of(end), end.port, speed);
  }

  Finding symptom(Severity severity, std::string problem, std::string why) const {
    return {.rule = Rule::link,
            .severity = severity,
            .where = {},
            .problem = std::move(problem),
            .arithmetic = std::move(why),
            .fix = "",
            .consequence = std::string(field_.consequence)};
  }

  // Where both ends of a link are unlike the rest, that is one cause.
  void join_causes(const End& near, const End& far) {
    Cause* kept = cause_at(near);
    Cause* other = cause_at(far);
    if (kept == nullptr || other == nullptr) return;
    if (kept->finding.ports.size() < other->finding.ports.size()) std::swap(kept, other);
    const End& joined = other == cause_at(far) ? far : near;
    if (kept->finding.ports.size() == 1) {
      kept->finding.fix += "; and the same on " + joined.text();
    } else if (!kept->finding.fix.ends_with("at their far ends")) {
      kept->finding.fix += "; and the same at their far ends";
    }
    std::erase(other->finding.ports, joined.port);
    std::erase_if(causes_.of(other->device), [&](const Cause& cause) {
      return cause.link_field == field_.name && cause.finding.ports.empty();
    });
  }

  // Only beside peers that carry more: a whole fabric may run with a small one.
  void check_mtu(const End& end) {
    constexpr Bytes kLargestPayload = 4096_B;
    Cause* cause = cause_at(end);
    const Bytes mtu(std::strtoll(value(end).c_str(), nullptr, 10));
    if (cause == nullptr || mtu >= mtu_for(kLargestPayload)) return;
    if (do_ends_differ(fabric_, switch_of(end), end.port, field_)) return;
    explain(*cause, symptom(Severity::error, "a port's MTU is too small for RoCE's largest frames",
                            fmt::format("those need {}", mtu_for(kLargestPayload).count())));
  }

  void check_listed_speed(const End& end, const Neighbour& neighbour) {
    const std::string listed = std::to_string(neighbour.listed_speed.count() / (1_Mbps).count());
    if (neighbour.listed_speed == Rate() || value(end).empty() || value(end) == listed ||
        do_ends_differ(fabric_, switch_of(end), end.port, field_))
      return;
    if (neighbour.end.device && neighbour.end.device < end.device) return;
    Finding found = symptom(Severity::warning, "a port's speed is not that of the list of links",
                            fmt::format("{} has {}, and {} has {}", end.text(), value(end),
                                        neighbour.where.text(), listed));
    found.consequence = "the link is slower or faster than was planned, or does not come up";
    blame(end, listed, std::move(found));
  }

  void report(const End& wrong, const End& right) {
    blame(wrong, value(right),
          symptom(field_.name == kCableField ? Severity::warning : Severity::error,
                  fmt::format("the ends of a link differ in {}", field_.title),
                  fmt::format("{} has {}, and {} has {}", wrong.text(), value(wrong), right.text(),
                              value(right))));
  }

  void blame(const End& end, const std::string& wanted, Finding found) {
    if (Cause* cause = cause_at(end)) return explain(*cause, found);
    const size_t device = end.device.value_or(0);
    const bool is_cable = field_.name == kCableField;
    const auto fix = [&](const std::string& port) {
      return is_cable ? fmt::format("in CABLE_LENGTH, set {} to {}", port, wanted)
                      : fmt::format("in PORT|{}, set {} to {}", port, field_.name, wanted);
    };
    const auto [earlier, is_new] = made_.try_emplace({device, value(end), wanted}, end.port);
    if (Cause* like = is_new ? nullptr : cause_at({device, "", earlier->second})) {
      like->finding.ports.push_back(end.port);
      like->finding.fix = fix("<port>") + ", for each of these ports";
      return;
    }
    const Node* node = node_of(switch_of(end), end.port, field_);
    found.where = node == nullptr ? switch_of(end).config.start() : node->where;
    found.key = node == nullptr ? "PORT|" + end.port : switch_of(end).config.key_at(node->where);
    found.fix = fix(end.port);
    found.ports = {end.port};
    found.switches = {end.owner};
    causes_.add({device, {Aspect::link}, field_.name, {found.where}, found, "", true});
  }

  const Fabric& fabric_;
  const LinkField& field_;
  Causes& causes_;
  std::map<std::string, size_t> ends_with_;  // each value, among the links between switches
  std::map<std::tuple<size_t, std::string, std::string>, std::string>
      made_;  // a port of each cause
};

}  // namespace

void audit_links(const Fabric& fabric, Causes& causes) {
  for (const LinkField& field : link_fields()) {
    FieldAudit audit(fabric, field, causes);
    for (size_t device = 0; device < fabric.switches.size(); ++device) {
      for (const auto& [port, neighbour] : fabric.switches[device].neighbours)
        audit.check(device, port, neighbour);
    }
  }
}

}  // namespace weir::formats::fabric
