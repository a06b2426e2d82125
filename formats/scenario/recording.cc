#include "weir/formats/scenario/recording.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "weir/core/error.h"
#include "weir/formats/scenario/patterns.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr std::array<std::string_view, 4> kOperationWords{"write", "send", "read", "datagram"};
constexpr std::string_view kWithImmediate = "+imm";
constexpr std::string_view kDone = "done:";
constexpr std::string_view kArrived = "arrived:";

PortId read_recorded_nic(const Setting& item, const keys::Row& host_key,
                         const keys::Key<uint32_t>& nic_key, const Topology& topology) {
  const std::vector<PortId>& nics = topology.node(read_host(item.at(host_key), topology)).ports;
  return nics[item.get(nic_key.up_to(static_cast<uint32_t>(nics.size() - 1)))];
}

Recording::Connection read_recorded_connection(const Setting& item, const Scenario& scenario) {
  const auto& key = item.allow<keys::RecordedConnection>();
  return {{read_recorded_nic(item, key.from, key.from_nic, scenario.topology),
           read_recorded_nic(item, key.to, key.to_nic, scenario.topology)},
          static_cast<uint16_t>(item.get(key.udp_port)),
          std::min(Bytes(item.get(key.mtu)), scenario.transport.mtu),
          item.given(key.timeout).value_or(Time()),
          static_cast<uint8_t>(item.get(key.reads_at_once))};
}

// Its methods throw InputError, which says what is wrong with the line.
class RequestReader {
 public:
  RequestReader(Recording& recording, const Topology& topology)
      : recording_(recording), topology_(topology) {}

  void read(const std::string& line) {
    std::istringstream words(line.substr(0, line.find('#')));
    std::array<std::string, 5> cells;
    if (!(words >> cells[0])) return;
    if (!(words >> cells[1] >> cells[2] >> cells[3] >> cells[4])) {
      throw InputError(
          "a request is a program, a queue pair, an operation, bytes and a pause; write it like "
          "0 1 write 4096 2us");
    }
    if (recording_.requests.size() == Recording::kMostRequests)
      throw InputError("the limit is a million requests; record a shorter run");
    Recording::Request request{
        .program = number(cells[0], UINT32_MAX, "a program"),
        .qp = number(cells[1], 2 * recording_.connections.size(), "one of the queue pairs"),
        .message = message(cells[2], cells[3]),
        .pause = parse_quantity<Time>(cells[4]),
        .after = {}};
    if (request.pause > kLongestTime) throw InputError("the pause is too long; shorten it");
    const NodeId host = host_of(request.qp);
    if (hosts_.try_emplace(request.program, host).first->second != host)
      throw InputError("this program has posted on another host; give each host's its own number");
    for (std::string word; words >> word;) request.after.push_back(event(word, host));
    recording_.requests.push_back(std::move(request));
  }

 private:
  NodeId host_of(QpId qp) const { return topology_.port(recording_.nic_of(qp)).node; }

  static uint32_t number(std::string_view word, size_t end, std::string_view what) {
    uint32_t value = 0;
    const auto [rest, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc() || rest != word.end() || value >= end) {
      throw InputError(
          fmt::format("{} is not {}; give a whole number below {}", in_quotes(word), what, end));
    }
    return value;
  }

  static Message message(std::string_view operation, std::string_view size) {
    const bool has_immediate = operation.ends_with(kWithImmediate);
    if (has_immediate) operation.remove_suffix(kWithImmediate.size());
    const auto* found = std::ranges::find(kOperationWords, operation);
    if (found == kOperationWords.end() || (has_immediate && operation == "read")) {
      throw InputError(fmt::format("{} is no operation; {}", in_quotes(operation),
                                   suggest(operation, kOperationWords)));
    }
    return {
        Bytes(number(size, static_cast<size_t>(kLargestMessage.count()) + 1, "a size in bytes")),
        static_cast<RdmaOperation>(found - kOperationWords.begin()), has_immediate};
  }

  Recording::Event event(std::string_view word, NodeId host) const {
    const bool is_arrival = word.starts_with(kArrived);
    if (!is_arrival && !word.starts_with(kDone))
      throw InputError(in_quotes(word) + " is nothing to wait for; write done:N or arrived:N");
    const uint32_t earlier = number(word.substr((is_arrival ? kArrived : kDone).size()),
                                    recording_.requests.size(), "an earlier request");
    const QpId sender = recording_.requests[earlier].qp;
    if (host_of(is_arrival ? far_qp(sender) : sender) != host)
      throw InputError(in_quotes(word) + " happens on another host; a program sees only its own");
    return {earlier, is_arrival};
  }

  Recording& recording_;
  const Topology& topology_;
  std::map<uint32_t, NodeId> hosts_;  // by program
};

void read_requests(const Setting& field, const Topology& topology, Recording& recording) {
  RequestReader reader(recording, topology);
  Location where = field.where();
  std::istringstream lines(field.text());
  for (std::string line; std::getline(lines, line);) {
    if (!where.on_command_line()) ++where.line;  // a block starts below its key
    try {
      reader.read(line);
    } catch (const InputError& error) {
      where.fail(fmt::format("request {}: {}", recording.requests.size(), error.what()));
    }
  }
}

std::string requests_text(const Recording& recording) {
  std::string text = "# program, queue pair, operation, bytes, pause, and what it waited for\n";
  for (const auto& [program, qp, message, pause, after] : recording.requests) {
    text += fmt::format(
        "{} {} {}{} {} {}", program, qp, kOperationWords[static_cast<size_t>(message.operation)],
        message.has_immediate ? kWithImmediate : "", message.size.count(), to_string(pause));
    for (const auto& [earlier, is_arrival] : after)
      text += fmt::format(" {}{}", is_arrival ? kArrived : kDone, earlier);
    text += '\n';
  }
  return text;
}

template <class Value>
void put_value(Node& mapping, const keys::Row& key, const Value& value) {
  mapping.child(key.name).replace_with({.kind = Node::Kind::scalar, .text = keys::as_text(value)});
}

Node connection_node(const Recording::Connection& connection, const Topology& topology) {
  const auto& key = keys::of<keys::RecordedConnection>();
  const auto [from, to] = connection.nics;
  Node node{.kind = Node::Kind::mapping};
  put_value(node, key.from, topology.owner_name(from));
  put_value(node, key.to, topology.owner_name(to));
  if (topology.port(from).index != 0) put_value(node, key.from_nic, topology.port(from).index);
  if (topology.port(to).index != 0) put_value(node, key.to_nic, topology.port(to).index);
  put_value(node, key.udp_port, connection.udp_source_port);
  put_value(node, key.mtu, connection.mtu.count());
  if (connection.timeout != Time())
    put_value(node, key.timeout, std::min(connection.timeout, keys::kLongestRecordedTimeout));
  if (connection.reads_at_once != kMostReadsAtOnce)
    put_value(node, key.reads_at_once, connection.reads_at_once);
  return node;
}

}  // namespace

Patterns read_patterns(const WorkloadSource& source, const keys::RecordedRequests& key) {
  const Setting& section = source.section;
  const Scenario& scenario = source.scenario;
  if (!scenario.transport.is_reliable_connection()) {
    section.fail(
        fmt::format("a recording is of RC queue pairs, which {} lacks; use roce or infiniband",
                    name_of(scenario.transport.kind)));
  }
  Recording recording;
  if (const std::optional<Setting> list = section.optional(key.connections)) {
    for (const Setting& item : list->items())
      recording.connections.push_back(read_recorded_connection(item, scenario));
  }
  if (const std::optional<Setting> requests = section.optional(key.requests))
    read_requests(*requests, scenario.topology, recording);
  recording.tail = section.get(key.tail);
  const auto last = static_cast<uint32_t>(std::max<size_t>(1, recording.requests.size()) - 1);
  recording.last_done = section.given(key.tail_after.up_to(last)).value_or(last);
  return {std::make_shared<Replay>(std::move(recording), scenario.topology)};
}

void put_recording(const Recording& recording, const Topology& topology, Node& workload) {
  const auto& key = keys::of<keys::RecordedRequests>();
  workload.children.remove_if(
      [](const Node& child) { return keys::of<keys::RealPrograms>().allows(child.key); });
  put_value(workload, keys::of<keys::Workload>().kind, key.title);
  put_value(workload, key.tail, recording.tail);
  if (recording.requests.empty()) return;
  put_value(workload, key.tail_after, recording.last_done);
  Node& list = workload.child(key.connections.name);
  list.kind = Node::Kind::list;
  for (const Recording::Connection& connection : recording.connections)
    list.children.push_back(connection_node(connection, topology));
  put_value(workload, key.requests, requests_text(recording));
}

}  // namespace weir::formats
