#include "weir/formats/scenario/call_planner.h"

#include <fmt/format.h>
#include <algorithm>

#include "weir/core/workload/collectives/nccl_tuning.h"
#include "weir/formats/keys/scenario.h"

namespace weir::formats {
namespace {

const keys::OneCollective& collective_keys() { return keys::of<keys::OneCollective>(); }

// On the first rank's host; or where servers differ, on the host that has fewest.
uint32_t count_own_nics(const Topology& topology, const std::vector<RankId>& ranks) {
  std::map<NodeId, size_t> by_host;
  for (const RankId rank : ranks) by_host[topology.host_of(rank)] += topology.nics_of(rank).size();
  size_t nics = by_host[topology.host_of(ranks.front())];
  if (!topology.ranks().is_even()) {
    for (const auto& [host, own] : by_host) nics = std::min(nics, own);
  }
  return static_cast<uint32_t>(nics);
}

std::vector<const CollectiveKind*> read_algorithms(const Setting& field, std::string_view name) {
  std::vector<const CollectiveKind*> known = usual_algorithms(name);
  if (field.is_word("auto")) return known;
  const bool is_list = field.is(Node::Kind::list);
  for (const CollectiveKind& kind : collective_kinds()) {
    if (!is_list && kind.name == name && std::ranges::count(known, &kind) == 0)
      known.push_back(&kind);
  }
  Words words;
  for (const CollectiveKind* kind : known) words.push_back(kind->algorithm);
  if (!is_list) words.emplace_back("auto");
  std::vector<const CollectiveKind*> chosen;
  for (const Setting& item : field.one_or_more()) chosen.push_back(known[item.choice(words)]);
  if (chosen.empty()) field.fail("the list is empty; name an algorithm, or write auto");
  return chosen;
}

std::vector<Protocol> read_protocols(const Setting& section) {
  const std::optional<Setting> field = section.optional(collective_keys().protocol);
  if (!field || field->is_word("auto")) return {};
  std::vector<Protocol> chosen;
  for (const Setting& item : field->one_or_more())
    chosen.push_back(static_cast<Protocol>(item.choice(keys::protocol_names())));
  if (chosen.empty()) field->fail("the list is empty; name a protocol, or write auto");
  return chosen;
}

// Only NVLS can be out of reach.
[[noreturn]] void refuse_nvls(const Setting& section, const CollectiveCall& call,
                              const std::optional<Calibration>& calibration) {
  const Setting algorithm = section.at(collective_keys().algorithm);
  if (!calibration || !calibration->has_nvls)
    algorithm.fail("this calibration has no NVSwitch that adds; use ring or tree, or another one");
  if (!call.shape.has_nvswitch)
    algorithm.fail("NVLS needs an NVSwitch, and these GPUs are linked directly; use ring or tree");
  if (!suits_nvls(call.shape))
    algorithm.fail("NVLS needs three GPUs or more, and as many on every host; use ring or tree");
  algorithm.fail("NVLS runs only under the protocol simple; allow that, or use ring or tree");
}

}  // namespace

CallPlanner::CallPlanner(const WorkloadSource& source, Job job)
    : source_(source),
      calibration_(source.scenario.calibration),
      job_(job),
      channels_(source.section.get(collective_keys().channels)),
      window_(
          source.section.given(collective_keys().window).value_or(CommunicatorSettings{}.window)) {}

Choices CallPlanner::read_choices(const Setting& section, const Setting& collective) const {
  const auto& key = collective_keys();
  const Setting algorithm = section.at(key.algorithm);
  Choices choices{read_algorithms(algorithm, key.kind_names[collective.choice(key.kind_names)])};
  if (!calibration_) {
    section.refuse(key.protocol, source_.root.at(keys::of<keys::ScenarioFile>().calibration),
                   "when the calibration is ideal");
  } else if (const CollectiveKind* kind = choices.algorithms.front(); !kind->is_nccls()) {
    section.refuse(key.protocol, kind->algorithm == "direct" ? collective : algorithm,
                   "unless the algorithm is ring, tree or nvls");
  }
  choices.protocols = read_protocols(section);
  return choices;
}

uint32_t CallPlanner::bare_channels(const CollectiveCall& call,
                                    const std::vector<RankId>& ranks) const {
  if (channels_) return *channels_;
  if (call.kind == &send_kind()) return call.shape.nics_per_gpu;
  const bool one_for_each_nic = job_ == Job::training || call.kind->shape != ChannelShape::direct ||
                                (call.is_in_network() && source_.topology().layout().has_planes);
  return one_for_each_nic ? count_own_nics(source_.topology(), ranks) : 1;
}

CollectiveCall CallPlanner::plan(const Setting& section, CollectiveCall call, Choices choices,
                                 const std::vector<RankId>& ranks) {
  const Topology& topology = source_.topology();
  const auto [known, is_new] = shapes_.try_emplace({call.group_size, call.stride, ranks});
  if (is_new) {
    const std::span<const PortId> nics = topology.nics_of(ranks.front());
    known->second = shape_of(call, ranks, topology.ranks());
    known->second.has_nvswitch = std::ranges::none_of(ranks, [&](RankId rank) {
      return topology.gpu_wiring(topology.host_of(rank)).has_direct_links();
    });
    known->second.nics_per_gpu = static_cast<uint32_t>(nics.size());
    known->second.nic_rate = topology.port(nics.front()).link.rate;
  }
  call.shape = known->second;
  (call.is_in_network() ? uses_trees_ : uses_pipes_) = true;
  may_use_window_ |=
      choices.protocols.empty() || std::ranges::count(choices.protocols, Protocol::simple) != 0;
  if (!calibration_ || call.is_in_network()) {
    std::erase_if(choices.algorithms, [](const auto* kind) { return kind->algorithm == "nvls"; });
    if (choices.algorithms.empty()) refuse_nvls(section, call, calibration_);
    call.kind = choices.algorithms.front();
    plan_bare_call(call, bare_channels(call, ranks), window_);
    return call;
  }
  const bool is_for_each_peer = job_ == Job::collective && call.is_made_of_sends();
  (is_for_each_peer ? choices.channels_for_each_peer : choices.channels) = channels_;
  if (!plan_as_nccl(call, choices, *calibration_, window_))
    refuse_nvls(section, call, calibration_);
  if (calibration_->fitted) beyond_fit_.add(*calibration_->fitted, call);
  return call;
}

Time CallPlanner::read_timeout() const {
  constexpr uint32_t kNcclsDefault = 20;
  const keys::Key<uint32_t>& key = collective_keys().ib_timeout;
  const Setting transport = source_.root.at(keys::of<keys::ScenarioFile>().transport);
  if (!source_.scenario.transport.is_reliable_connection()) {
    source_.section.refuse(key, transport.at(keys::of<keys::Transport>().kind),
                           "but under roce and infiniband");
    return {};
  }
  std::optional<uint32_t> exponent = source_.section.given(key);
  if (!exponent && calibration_ && !transport.get(keys::of<keys::Transport>().timeout))
    exponent = kNcclsDefault;
  return exponent ? 4096_ns * (int64_t{1} << *exponent) : Time();
}

CommunicatorSettings CallPlanner::finish(const Setting& cause) const {
  const Setting& section = source_.section;
  const auto& key = collective_keys();
  CommunicatorSettings out{.calibration = calibration_,
                           .ranks = source_.topology().ranks(),
                           .wirings = source_.topology().gpu_wirings(),
                           .pxn = source_.pxn};
  if (const std::optional<std::string> ways = beyond_fit_.text()) {
    source_.warnings.push_back(fmt::format(
        "workload '{}' goes far beyond the logs of its calibration, with {}; calibrate with logs "
        "that are more like it",
        section.at(keys::of<keys::Workload>().name).text(), *ways));
  }
  if (uses_trees_) {
    out.switch_memory = section.get(key.switch_memory.from(source_.scenario.transport.mtu * 2));
  } else {
    section.refuse(key.switch_memory, cause, "unless the algorithm is in-network");
  }
  if (uses_trees_ && !uses_pipes_) {
    section.refuse({&key.queue_pairs, &key.window, &key.ib_timeout}, cause,
                   "when the switches reduce");
    return out;
  }
  out.queue_pairs = section.get(key.queue_pairs);
  if (uses_pipes_ && !may_use_window_) {
    section.refuse(key.window, section.optional(key.protocol).value_or(cause),
                   "under LL and LL128, whose buffers are fixed");
  } else {
    out.window = section.get(key.window);
  }
  out.timeout = read_timeout();
  return out;
}

}  // namespace weir::formats
