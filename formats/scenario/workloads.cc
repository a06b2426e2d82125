#include <fmt/format.h>

#include <map>

#include "weir/formats/scenario/patterns.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr double kMostBytes = 1e18;
constexpr double kMostFlows = 20e6;
constexpr size_t kMostWorkloads = 10'000;

std::map<Bytes, double> read_measurements(const Setting& section) {
  std::map<Bytes, double> measured;
  const keys::Row& row = keys::of<keys::OneCollective>().measured_busbw;
  const std::optional<Setting> mapping = section.optional(row);
  if (!mapping) return measured;
  for (const auto& [key, value] : mapping->entries()) {
    Node size{.kind = Node::Kind::scalar, .where = value.where(), .text = key};
    const Field named(size, std::string(row.name));
    if (!measured.emplace(keys::kSize.read(named), keys::kBusBandwidth.read(value)).second)
      named.fail("this size is listed twice; remove one");
  }
  return measured;
}

Rate fastest_rank(const Topology& topology, std::optional<Rate> cap) {
  Rate fastest;
  for (RankId rank = 0; rank < topology.rank_count(); ++rank) {
    const GpuWiring& wiring = topology.gpu_wiring(topology.host_of(rank));
    Rate rate =
        wiring.gpu_count() > 1 ? wiring.rate_of(topology.ranks().place_in_host(rank)) : Rate();
    for (const PortId nic : topology.nics_of(rank))
      rate += std::min(topology.port(nic).link.rate, cap.value_or(kFastestDomain));
    fastest = std::max(fastest, rate);
  }
  return fastest;
}

class WorkloadReader {
 public:
  WorkloadReader(const Setting& root, Scenario& scenario, bool must_run)
      : root_(root), scenario_(scenario), must_run_(must_run) {
    for (const TrafficClass& traffic_class : scenario.policy.classes)
      fastest_by_class_.push_back(fastest_rank(scenario.topology, traffic_class.max_rate));
  }

  void read(const Setting& section) {
    const auto kind = section.allow_kind<keys::Workload>();
    const std::string usual = section.at(key_.kind).text();
    const Setting name = section.with_default(
        key_.name, last_of_.contains(usual) ? fmt::format("{}-{}", usual, last_of_.size()) : usual);
    WorkloadSpec spec{.name = name.name(),
                      .pattern = nullptr,
                      .traffic_class = read_class_name(section),
                      .start = section.get(key_.start),
                      .iterations = section.get(key_.iterations),
                      .after = read_after(section),
                      .pxn = read_pxn(section)};
    const Patterns patterns = std::visit(
        [&](const auto* rows) {
          return read_patterns({section, root_, scenario_, spec.pxn, scenario_.warnings, must_run_},
                               *rows);
        },
        kind);
    if (const TrafficClass& own = scenario_.policy.classes[spec.traffic_class];
        own.acts_on_acks() && patterns.front()->traits().reduces_in_network) {
      section.fail(fmt::format(
          "in-network reduction has no ACKs for {} to act on; use a class with dcqcn or none",
          own.cc_name()));
    }
    if (patterns.front()->traits().has_reads) check_reads(section, spec.traffic_class);
    spec.measured_busbw = read_measurements(section);
    if (patterns.size() > 1) spec.sweep = name.name();
    for (const std::shared_ptr<const Pattern>& pattern : patterns) {
      spec.pattern = pattern;
      if (patterns.size() > 1) {
        spec.name = spec.sweep + '/' + to_string(pattern->traits().size);
        claim(name, spec.name, scenario_.workloads.size());
      }
      check_limits(section, spec);
      check_duration(section, spec);
      scenario_.workloads.push_back(spec);
      spec.after = scenario_.workloads.size() - 1;
      spec.start = Time();
      spec.measured_busbw.clear();
    }
    claim(name, name.name(), scenario_.workloads.size() - 1);
  }

 private:
  void claim(const Setting& field, const std::string& name, size_t index) {
    if (!last_of_.emplace(name, index).second) {
      field.fail(in_quotes(name) + " names two workloads; give each a name of its own");
    }
  }

  void check_reads(const Setting& section, ClassId traffic_class) const {
    if (scenario_.transport.expects_disorder)
      section.fail(
          "a READ's response must arrive in order, and this fabric reorders it; "
          "set load_balancing: ecmp");
    const TrafficClass& own = scenario_.policy.classes[traffic_class];
    if (own.acts_on_acks() || own.feedback() == Feedback::ack) {
      scenario_.warnings.push_back(fmt::format(
          "no ACK answers the data of a READ, so the rate control of class '{}' does not slow it",
          own.name));
    }
  }

  ClassId read_class_name(const Setting& section) {
    const std::vector<TrafficClass>& classes = scenario_.policy.classes;
    if (const std::optional<Setting> named = section.optional(key_.traffic_class)) {
      return static_cast<ClassId>(&named->row_of(classes) - classes.data());
    }
    if (scenario_.transport.kind == TransportKind::roce && !classes[0].is_for_roce() &&
        !std::exchange(warned_of_class_, true)) {
      scenario_.warnings.push_back(fmt::format(
          "workloads with no `class` send RoCE in the first, '{}', which matches other traffic",
          classes[0].name));
    }
    return 0;
  }

  std::optional<size_t> read_after(const Setting& section) const {
    const std::optional<Setting> field = section.optional(key_.after);
    if (!field) return std::nullopt;
    const auto found = last_of_.find(field->text());
    if (found == last_of_.end()) {
      field->fail(
          fmt::format("no workload above is named {}; list it first", in_quotes(field->text())));
    }
    return found->second;
  }

  bool read_pxn(const Setting& section) const {
    if (section.get(key_.pxn)) return true;
    const Topology& topology = scenario_.topology;
    const Setting off = section.at(key_.pxn);
    if (!topology.has_fast_domain())
      off.fail("this has no effect where each host has one GPU; remove it");
    if (topology.layout().has_planes)
      off.fail("no switch joins this fabric's planes, so only PXN crosses rails; remove this");
    return false;
  }

  void check_limits(const Setting& section, const WorkloadSpec& spec) {
    PatternSize size = spec.pattern->bounds();
    size.bytes *= spec.iterations;
    total_ += size;
    flows_ += size.connections * spec.iterations;
    const auto check = [&](double count, double most, std::string_view what) {
      if (count <= most) return;
      section.fail(
          fmt::format("the workloads come to {:.3g} {}, and the limit is {:.3g}; use "
                      "fewer hosts, channels or iterations",
                      count, what, most));
    };
    check(total_.connections, kMostConnections, "connections");
    if (total_.uses > kMostUses) {
      section.fail(fmt::format(
          "the distinct calls of the workloads use a connection {:.3g} times, and the limit is "
          "{:.3g}; use fewer different sizes, hosts or channels",
          total_.uses, kMostUses));
    }
    check(total_.bytes, kMostBytes, "bytes");
    check(flows_, kMostFlows, "flows");
    if (scenario_.workloads.size() == kMostWorkloads)
      section.fail("the limit is 10,000 workloads; merge some");
  }

  // By what it takes at the least. The run itself ends one that turns out longer.
  void check_duration(const Setting& section, const WorkloadSpec& spec) {
    const PatternTraits traits = spec.pattern->traits();
    // No algorithm has its busiest rank move less than half of the bytes that busbw counts.
    const double sending = traits.size.over(1_B) * traits.bus_factor / 2 /
                           fastest_by_class_[spec.traffic_class].over(Rate(8));
    const double end = (spec.after ? earliest_ends_[*spec.after] : 0) + spec.start.over(1_s) +
                       std::max(traits.waiting_seconds, sending) * spec.iterations;
    earliest_ends_.push_back(end);
    if (scenario_.stop != kNever || end <= kLongestRun.over(1_s)) return;
    const double day = 86400;
    section.fail(
        fmt::format("this cannot end before {:.0f} days of virtual time, and the limit is {:.0f}; "
                    "use fewer iterations, or end the run sooner with `stop`",
                    end / day, kLongestRun.over(1_s) / day));
  }

  const keys::Workload& key_ = keys::of<keys::Workload>();
  const Setting& root_;
  Scenario& scenario_;
  bool must_run_;
  std::vector<Rate> fastest_by_class_;
  std::vector<double> earliest_ends_;      // in seconds, by workload
  std::map<std::string, size_t> last_of_;  // a sweep's name stands for its last workload
  PatternSize total_;
  double flows_ = 0;  // each leaves a record
  bool warned_of_class_ = false;
};

}  // namespace

void read_workloads(const Setting& root, const Setting& list, Workloads use, Scenario& scenario) {
  WorkloadReader reader(root, scenario, use != Workloads::may_be_none);
  for (const Setting& section : list.items()) reader.read(section);
  if (scenario.workloads.empty()) list.fail("there is nothing to run; add a workload");
}

}  // namespace weir::formats
