// Any of the files of HPCC, ConWeave or SimAI, told apart by their first lines. With a
// configuration, ordinary options are set so that the model behaves as that simulator does.
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <deque>

#include "weir/formats/import/hpcc_flows.h"
#include "weir/formats/import/hpcc_policy.h"
#include "weir/formats/import/importers.h"
#include "weir/formats/import/simai_workload.h"
#include "weir/formats/import/wiring.h"
#include "weir/formats/keys/topology.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

using hpcc::Dialect;

constexpr Time kUsualStart = 2_s;  // from which LINK_DOWN counts
constexpr Priority kUsualPriority = 3;

// HPCC's window: the bandwidth-delay product of the longest shortest path from a host.
Bytes bandwidth_delay_product(const Topology& topology, NodeId host, Bytes payload) {
  std::map<NodeId, Time> round_trips{{host, Time()}};
  Time longest;
  for (std::deque<NodeId> reached{host}; !reached.empty(); reached.pop_front()) {
    for (const PortId port : topology.node(reached.front()).ports) {
      const Time time = round_trips[reached.front()] + topology.round_trip(port) +
                        time_to_send(payload, topology.port(port).link.rate);
      if (!round_trips.emplace(topology.neighbour(port), time).second) continue;
      reached.push_back(topology.neighbour(port));
      longest = std::max(longest, time);
    }
  }
  return std::max(payload,
                  bytes_sent_in(longest, topology.port(topology.node(0).ports.front()).link.rate));
}

// TIMELY's packets carry a timestamp. An ACK is padded to 60 bytes, unless telemetry fills it.
std::string framing_of(Dialect dialect, RateControl cc) {
  return fmt::format(
      "framing: {{header: {0}B, first_header: {0}B, ack: {1}B, gap: 0B, round_down_to: 1ns}}",
      (dialect == Dialect::simai ? 52 : 48) + (cc == RateControl::timely ? 8 : 0),
      cc == RateControl::hpcc ? 46 : 60);
}

class Converter {
 public:
  Converter(Dialect dialect, Flags& flags, Ledger& ledger, Draft& out)
      : dialect_(dialect), flags_(flags), ledger_(ledger), out_(out) {}

  void convert(SourceFiles files) {
    for (const SourceFile& file : files) sort_in(file);
    if (sizes_ != nullptr) return import_distribution(files, flags_, ledger_, out_);
    if (settings_ != nullptr) open_named_files(config_.emplace(*settings_, ledger_));
    if (wiring_ != nullptr) network_ = hpcc::read_network(*wiring_, ledger_, out_);
    if (flow_list_ != nullptr) read_flows(*flow_list_);

    // A fabric, a job or a policy alone goes into a scenario of the user's, with that one's NICs.
    if (config_ ? is_scenario() : network_ && flow_list_ != nullptr)
      out_.line("calibration: ideal");
    if (network_) write_fabric(*network_);
    if (config_) write_policy(*config_);
    if (!config_ && network_)
      out_.assumed(
          "Weir's own MTU, buffers and policy; to have the simulator's, name its configuration "
          "too");
    if (network_) write_faults(*network_);
    if (flow_list_ != nullptr) {
      write_stop();
      write_workloads();
    }
    if (job_ != nullptr)
      simai::write_workload(*job_, network_ ? &network_->topology : nullptr, flags_, ledger_, out_);
    if (config_) config_->leave_out_the_rest(out_);
  }

 private:
  // Or else the output is a policy file.
  bool is_scenario() const { return network_ || flow_list_ != nullptr || job_ != nullptr; }

  void sort_in(const SourceFile& file) {
    const Row first = Rows(file).expect("its first line");
    if (simai::starts_a_workload(first)) {
      take_file(job_, file, "a workload");
    } else if (!first.is_number(0)) {
      take_file(settings_, file, "a configuration");
    } else if (first.size() == 1) {
      take_file(flow_list_, file, "a list of flows");
    } else if (first.size() == 2) {
      take_file(sizes_, file, "a distribution");
    } else {
      take_file(wiring_, file, "a topology");
    }
    if (job_ != nullptr && flow_list_ != nullptr)
      start_of(file).fail("a workload and a list of flows do not go together; give one");
  }

  // One on the command line stands in for each. SimAI takes its own only from there.
  void open_named_files(hpcc::Config& config) {
    if (config.is_ns3_rdmas()) dialect_ = Dialect::ns3_rdma;
    if (dialect_ == Dialect::simai) return;
    if (config.has("TOPOLOGY_FILE") && wiring_ == nullptr) {
      const std::optional<std::filesystem::path> path = config.locate("TOPOLOGY_FILE");
      const Field named = config.required("TOPOLOGY_FILE");
      if (!path) named.fail(not_found(named));
      wiring_ = &ledger_.open(*path);
    }
    if (flow_list_ == nullptr && job_ == nullptr) flow_list_ = open_flows(config, "FLOW_FILE");
    if (const SourceFile* tcp = open_flows(config, "TCP_FLOW_FILE")) {
      start_of(*tcp).fail(
          "Weir cannot run TCP flows beside RoCE's; to import the rest, remove TCP_FLOW_FILE from "
          "the configuration");
    }
  }

  static std::string not_found(const Field& named) {
    return in_quotes(named.text()) +
           " was not found; put it beside this file, or name it on the command line too";
  }

  // Null if there are none. astra-sim names a list that it never reads, and that need not exist.
  const SourceFile* open_flows(hpcc::Config& config, const std::string& key) {
    if (!config.has(key)) return nullptr;
    const std::optional<std::filesystem::path> path = config.locate(key);
    const Field named = config.required(key);
    if (!path) {
      out_.ignored(
          fmt::format("{}: any flows of {}: {}", named.where().text(), key, not_found(named)));
      return nullptr;
    }
    const SourceFile& file = ledger_.open(*path);
    if (!hpcc::has_no_flows(file)) return &file;
    ledger_.ignore(file.text, start_of(file), "a list that declares no flows");
    return nullptr;
  }

  void read_flows(const SourceFile& file) {
    hpcc::Traffic traffic =
        hpcc::read_flows(file, config_ ? &*config_ : nullptr, network_ ? &*network_ : nullptr,
                         flags_, ledger_, out_);
    flows_ = std::move(traffic.flows);
    first_start_ = traffic.first_start;
    stop_ = traffic.last_stop.value_or(kNever);
    uint32_t last_host = 0;
    for (auto& [priority, flows] : flows_) {
      for (ImportedFlow& flow : flows) {
        flow.start -= first_start_;
        last_host = std::max({last_host, flow.source, flow.destination});
      }
    }
    if (first_start_ > Time())
      out_.assumed("time 0 is the first flow's start, " + to_string(first_start_));
    if (const auto rate = network_ ? std::nullopt : flags_.rate())
      write_assumed_topology(last_host + 1, 1, *rate, out_);
  }

  void write_fabric(hpcc::Network& network) {
    if (!config_) {
      named_ = write_topology(network.topology, {}, out_);
      return;
    }
    const Field payload_size = config_->required("PACKET_PAYLOAD_SIZE");
    const Bytes payload(keys::kBareMtu.read(payload_size));
    if (payload.count() % 4 != 0)
      payload_size.fail("RoCE payloads are whole words; use a multiple of 4");
    const std::string mtu = fmt::format("mtu: {}", payload.count());
    const std::optional<Field> interval = config_->value("L2_ACK_INTERVAL");
    if (dialect_ == Dialect::ns3_rdma) {
      named_ = write_topology(network.topology, {"buffer: 9MB", mtu}, out_);
      out_.assumed("frames have RoCE's sizes, and a switch has ns3-rdma's 9MB");
      out_.line("transport: {{ack_every: {}}}", interval ? interval->count(1, 4096) : 1);
      return;
    }
    named_ = write_topology(
        network.topology,
        {fmt::format("buffer: {}MiB", config_->required("BUFFER_SIZE").integer(1, 60'000)), mtu,
         framing_of(dialect_, hpcc::rate_control_of(*config_, out_))},
        out_);
    // HPCC counts this in bytes.
    const int64_t packets = interval ? interval->integer(1, 1'000'000) / payload.count() : 1;
    const NodeId sender = flows_.empty() ? 0 : network.nodes[flows_.begin()->second.front().source];
    out_.line("transport: {{ack_every: {}, window: {}}}", std::max<int64_t>(1, packets),
              config_->flag("HAS_WIN", true)
                  ? to_string(bandwidth_delay_product(network.topology, sender, payload))
                  : "none");
  }

  // Alone, it is a policy file.
  void write_policy(hpcc::Config& config) {
    std::set<Priority> priorities;
    for (const auto& [priority, flows] : flows_) priorities.insert(priority);
    if (priorities.empty()) priorities.insert(kUsualPriority);
    std::string above = std::exchange(out_.text, "");
    hpcc::write_policy(config, dialect_, network_ ? &network_->topology : nullptr, priorities,
                       out_);
    if (is_scenario()) {
      out_.text.pop_back();
      out_.text = "policy:\n  " + boost::replace_all_copy(out_.text, "\n", "\n  ") + '\n';
    }
    out_.text.insert(0, above);
  }

  std::string link_of(NodeId a, NodeId b) const {
    return fmt::format("[{}, {}]", named_.node(a).name, named_.node(b).name);
  }

  void write_faults(const hpcc::Network& network) {
    std::vector<std::string> faults;
    const std::optional<Field> common =
        config_ ? config_->value("ERROR_RATE_PER_LINK") : std::nullopt;
    const double usual = common ? common->number(0, 1) : 0;
    for (PortId port = 0; port < named_.port_count(); port += 2) {
      const double rate = network.error_rates.contains(port) ? network.error_rates.at(port) : usual;
      if (rate == 0) continue;
      faults.push_back(fmt::format("{{kind: loss, link: {}, probability: {}}}",
                                   link_of(named_.port(port).node, named_.neighbour(port)), rate));
    }
    const Row* down = config_ ? config_->find("LINK_DOWN") : nullptr;
    if (const Time after =
            down != nullptr ? 1_us * down->at(1, "LINK_DOWN").integer(0, 3'000'000'000) : Time();
        after > Time()) {
      const auto end = [&](size_t index) {
        const auto node = network.nodes.find(down->at(index, "a node").count(0, UINT32_MAX));
        if (node == network.nodes.end())
          down->where().fail("this names a node with no link; correct it");
        return node->second;
      };
      const std::optional<Field> origin = config_->value("FLOWGEN_START_TIME");  // ConWeave's
      const Time from = origin ? hpcc::read_ns3_time(*origin, kLongestTime) : kUsualStart;
      faults.push_back(fmt::format("{{kind: link-down, link: {}, at: {}}}", link_of(end(2), end(3)),
                                   to_string(std::max(Time(), from + after - first_start_))));
    } else if (down != nullptr) {
      for (const size_t index : {size_t{2}, size_t{3}}) down->take(down->word(index));
    }
    if (!faults.empty()) out_.line("faults:\n  - {}", fmt::join(faults, "\n  - "));
  }

  // ConWeave gives up 10 s after its flows were to have started.
  void write_stop() {
    for (const auto& [key, grace] :
         {std::pair("SIMULATOR_STOP_TIME", 0.0), {"FLOWGEN_STOP_TIME", 10.0}}) {
      const std::optional<Field> field = config_ ? config_->value(key) : std::nullopt;
      if (!field) continue;
      const Time time = 1_ns * std::llround(std::min(field->number(0, 1e300) + grace, 1e6) * 1e9);
      if (time <= first_start_) {
        field->fail(fmt::format("the first flow starts at {}, so nothing would run; raise this",
                                to_string(first_start_)));
      }
      stop_ = std::min(stop_, time);
    }
    if (stop_ == kNever) return;
    const Time stop = stop_ - first_start_;
    if (stop > kLongestTime) return out_.ignored("the stop time, which is over an hour away");
    out_.line("stop: {}", to_string(stop));
    int64_t late = 0;
    for (const auto& [priority, flows] : flows_)
      late += std::ranges::count_if(flows,
                                    [&](const ImportedFlow& flow) { return flow.start >= stop; });
    if (late > 0)
      out_.assumed(
          fmt::format("the run stops at {}, before {} of the flows start", to_string(stop), late));
  }

  void write_workloads() {
    out_.line("workloads:");
    for (const auto& [priority, flows] : flows_) {
      std::vector keys{fmt::format("name: priority-{}", priority)};
      if (config_) keys.push_back(fmt::format("class: priority-{}", priority));
      write_flows(flows, keys, out_, network_ ? network_->topology.ranks() : HostRanks());
    }
    if (!config_) out_.assumed("every flow is of the policy's first class");
  }

  Dialect dialect_;
  Flags& flags_;
  Ledger& ledger_;
  Draft& out_;
  const SourceFile* settings_ = nullptr;
  const SourceFile* wiring_ = nullptr;
  const SourceFile* flow_list_ = nullptr;
  const SourceFile* job_ = nullptr;
  const SourceFile* sizes_ = nullptr;
  std::optional<hpcc::Config> config_;
  std::optional<hpcc::Network> network_;
  Topology named_;  // the network's, with the names that were written
  std::map<Priority, std::vector<ImportedFlow>> flows_;
  // On the simulator's clock.
  Time first_start_ = kUsualStart;
  Time stop_ = kNever;
};

}  // namespace

void import_hpcc(SourceFiles files, Flags& flags, Ledger& ledger, Draft& out) {
  Converter(Dialect::hpcc, flags, ledger, out).convert(files);
}

void import_conweave(SourceFiles files, Flags& flags, Ledger& ledger, Draft& out) {
  Converter(Dialect::conweave, flags, ledger, out).convert(files);
}

void import_simai(SourceFiles files, Flags& flags, Ledger& ledger, Draft& out) {
  Converter(Dialect::simai, flags, ledger, out).convert(files);
}

}  // namespace weir::formats
