#include "weir/formats/import/hpcc_flows.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>

#include "weir/formats/scenario/sections.h"

namespace weir::formats::hpcc {
namespace {

// What follows the source, the destination and the priority.
enum class Columns : uint8_t {
  port_size_start,     // HPCC
  packets_start_stop,  // ns3-rdma
  size_start,          // ConWeave
};

constexpr int64_t kUsualPayload = 1000;

double rough_number(std::string_view word) {
  return std::strtod(std::string(word).c_str(), nullptr);
}

// HPCC's and ns3-rdma's rows both have six numbers. ns3-rdma's start comes before its stop, whereas
// HPCC's size in bytes is hardly ever less than its start in seconds.
Columns columns_of(Rows rows, uint32_t count, const Config* config, Flags& flags, Draft& out) {
  const Row first = Rows(rows).expect("a flow");
  if (first.size() == 5) return Columns::size_start;
  if (config != nullptr && config->is_ns3_rdmas()) return Columns::packets_start_stop;
  bool may_be_hpccs = true;
  bool has_hpccs_port = true;  // which its generator gives to every flow
  for (; count > 0; --count) {
    const Row row = rows.expect("a flow");
    if (rough_number(row.word(4)) >= rough_number(row.word(5))) return Columns::port_size_start;
    may_be_hpccs = may_be_hpccs && row.word(4).find('.') == std::string_view::npos &&
                   rough_number(row.word(3)) <= UINT16_MAX;
    has_hpccs_port = has_hpccs_port && row.word(3) == "100";
  }
  if (may_be_hpccs && (flags.optional("flow-format") || has_hpccs_port != (config != nullptr))) {
    return static_cast<Columns>(
        flags
            .required("flow-format", first.where(),
                      "these columns may be HPCC's port, bytes and start, or ns3-rdma's packets, "
                      "start and stop",
                      "ns3-rdma")
            .choice({"hpcc", "ns3-rdma"}));
  }
  if (may_be_hpccs && has_hpccs_port) return Columns::port_size_start;
  out.assumed("the flows are ns3-rdma's, with packets, a start and a stop");
  return Columns::packets_start_stop;
}

class FlowReader {
 public:
  FlowReader(Columns columns, Config* config, const Network* network, Draft& out)
      : columns_(columns), network_(network) {
    if (columns != Columns::packets_start_stop) return;
    if (config != nullptr && config->has("PACKET_PAYLOAD_SIZE")) {
      payload_ = config->required("PACKET_PAYLOAD_SIZE").integer(256, 9000);
    } else {
      out.assumed("a packet has 1000 bytes; PACKET_PAYLOAD_SIZE in a configuration says otherwise");
    }
  }

  void read(const Row& row) {
    ImportedFlow flow{read_host(row.at(0, "the source")), read_host(row.at(1, "the destination"))};
    if (flow.source == flow.destination)
      row.where().fail("this flow goes from a host to itself; remove it");
    const auto priority =
        static_cast<Priority>(row.at(2, "the priority").count(0, kPriorities - 1));
    size_t column = 3;
    if (columns_ == Columns::port_size_start) {
      row.at(column, "the port").count(0, UINT32_MAX);
      row.ignore(row.word(column++), "the flows' destination ports: the seed chooses ECMP paths");
    }
    if (columns_ == Columns::packets_start_stop) {
      flow.size = 1_B * payload_ *
                  row.at(column, "the packets").integer(1, kLargestSize.count() / payload_);
    } else {
      flow.size = std::max(1_B, Bytes(row.at(column, "the size").integer(0, kLargestSize.count())));
    }
    flow.start = read_seconds(row.at(column + 1, "the start"), kLongestTime);
    traffic_.first_start = std::min(traffic_.first_start, flow.start);
    traffic_.flows[priority].push_back(flow);
    if (columns_ == Columns::packets_start_stop) read_stop(row.at(column + 2, "the stop"), flow);
  }

  Traffic finish(Draft& out) {
    std::erase_if(stops_, [&](const auto& stop) { return stop.first == traffic_.last_stop; });
    std::vector<std::string> lines;
    lines.reserve(stops_.size());
    for (const auto& [stop, where] : stops_) lines.push_back(where.text());
    if (!lines.empty()) {
      out.ignored(fmt::format(
          "{}: a flow's own stop, which may come before it has sent its packets; Weir sends them "
          "all, until the last flow's stop",
          some_of(lines, 8)));
    }
    return std::move(traffic_);
  }

 private:
  static Time read_seconds(const Field& field, Time most) {
    return 1_ns * std::llround(field.number(0, most.over(1_s)) * 1e9);
  }

  void read_stop(const Field& field, const ImportedFlow& flow) {
    const Time stop = read_seconds(field, 1'000'000_s);
    if (stop <= flow.start) field.fail("this flow stops before it has started; make this later");
    traffic_.last_stop = std::max(stop, traffic_.last_stop.value_or(stop));
    stops_.emplace_back(stop, field.where());
  }

  uint32_t read_host(const Field& field) const {
    const uint32_t number = field.count(0, kMostHosts - 1);
    if (network_ == nullptr) return number;
    const auto node = network_->nodes.find(number);
    if (node == network_->nodes.end())
      field.fail("this node has no link in the topology; name one that has");
    if (!network_->topology.is_host(node->second)) field.fail("this node is a switch; name a host");
    return number;
  }

  Columns columns_;
  const Network* network_;
  int64_t payload_ = kUsualPayload;
  Traffic traffic_;
  std::vector<std::pair<Time, Location>> stops_;
};

}  // namespace

bool has_no_flows(const SourceFile& file) {
  const std::optional<Row> first = Rows(file).next();
  return !first || (first->size() == 1 && first->word(0) == "0");
}

Traffic read_flows(const SourceFile& file, Config* config, const Network* network, Flags& flags,
                   Ledger& ledger, Draft& out) {
  Rows rows(file, ledger);
  uint32_t count =
      rows.expect("the count").at(0, "the number of flows").count(1, kMostImportedFlows);
  // ConWeave's generator writes the count over a longer estimate, and may leave its last digit.
  if (count >= 100 && Rows(rows).count_rest() == count / 10) {
    out.assumed(
        fmt::format("{} flows, which is all that there are; the file says {}", count / 10, count));
    count /= 10;
  }
  FlowReader reader(columns_of(rows, count, config, flags, out), config, network, out);
  for (uint32_t left = count; left > 0; --left) reader.read(rows.expect("a flow"));
  const std::string surplus = fmt::format(
      "flows after the declared count of {}, which the simulator does not run; raise the count to "
      "run them",
      count);
  while (const std::optional<Row> row = rows.next())
    row->ignore(row->is_number(0) ? surplus : "remarks after the flows");
  return reader.finish(out);
}

}  // namespace weir::formats::hpcc
