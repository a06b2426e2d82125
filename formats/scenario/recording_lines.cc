#include "weir/formats/scenario/recording_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "weir/core/error.h"
#include "weir/core/parse_number.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr std::array<std::string_view, 4> kOperationWords{"write", "send", "read", "datagram"};
constexpr std::string_view kWithImmediate = "+imm";
constexpr std::string_view kDone = "done:";
constexpr std::string_view kArrived = "arrived:";

constexpr std::string_view kNicOfHost = ".eth";

using LineCells = std::vector<std::string>;

// `read` throws InputError, to which this adds the line.
template <class Read>
void for_each_recorded_line(const Field& field, std::string_view kind, size_t most, Read read) {
  Location where = field.where();
  std::istringstream lines(field.text());
  size_t count = 0;
  for (std::string line; std::getline(lines, line);) {
    if (!where.on_command_line()) ++where.line;  // a block starts below its key
    std::istringstream words(line.substr(0, line.find('#')));
    const LineCells cells{std::istream_iterator<std::string>(words), {}};
    if (cells.empty()) continue;
    if (count == most)
      where.fail(fmt::format("the limit is {} {}s; record a shorter run", most, kind));
    try {
      read(cells);
    } catch (const InputError& error) {
      where.fail(fmt::format("{} {}: {}", kind, count, error.what()));
    }
    ++count;
  }
}

uint32_t number_below(uint64_t end, std::string_view word, std::string_view what) {
  const std::optional<uint32_t> value = parse_number<uint32_t>(word);
  if (!value || *value >= end)
    throw InputError(
        fmt::format("{} is not {}; give a whole number below {}", in_quotes(word), what, end));
  return *value;
}

Bytes bytes_up_to(Bytes most, std::string_view word) {
  return Bytes(number_below(static_cast<uint64_t>(most.count()) + 1, word, "a size in bytes"));
}

Time recorded_pause(std::string_view word) {
  const Time pause = parse_quantity<Time>(word);
  if (pause > kLongestTime) throw InputError("the pause is over an hour; shorten it");
  return pause;
}

Message recorded_message(std::string_view operation, std::string_view size) {
  const bool has_immediate = operation.ends_with(kWithImmediate);
  if (has_immediate) operation.remove_suffix(kWithImmediate.size());
  const auto* found = std::ranges::find(kOperationWords, operation);
  if (found == kOperationWords.end()) {
    throw InputError(fmt::format("{} is no operation; {}", in_quotes(operation),
                                 suggest(operation, kOperationWords)));
  }
  const Message message{bytes_up_to(kLargestMessage, size),
                        static_cast<RdmaOperation>(found - kOperationWords.begin()), has_immediate};
  if (has_immediate && message.operation == RdmaOperation::read)
    throw InputError("a READ has no immediate; remove it");
  return message;
}

// One that the host can see.
Recording::Event recorded_event(std::string_view word, NodeId host, const Recording& recording,
                                const Topology& topology) {
  const bool is_arrival = word.starts_with(kArrived);
  if (!is_arrival && !word.starts_with(kDone))
    throw InputError(in_quotes(word) + " is nothing to wait for; write done:N or arrived:N");
  const uint32_t earlier =
      number_below(recording.requests.size(), word.substr((is_arrival ? kArrived : kDone).size()),
                   "an earlier request");
  const QpId sender = recording.requests[earlier].qp;
  if (topology.port(recording.nic_of(is_arrival ? far_qp(sender) : sender)).node != host)
    throw InputError(in_quotes(word) + " happens on another host; a program sees only its own");
  return {earlier, is_arrival};
}

std::string event_text(Recording::Event event) {
  return fmt::format(" {}{}", event.is_arrival ? kArrived : kDone, event.request);
}

// As a lab's /etc/hosts has it.
PortId nic_called(std::string_view word, const Topology& topology) {
  const size_t mark = word.find(kNicOfHost);
  const std::optional<NodeId> host = topology.find_node(std::string(word.substr(0, mark)));
  if (!host || !topology.is_host(*host))
    throw InputError(fmt::format("unknown host {}; use a topology that has it", in_quotes(word)));
  const std::vector<PortId>& nics = topology.node(*host).ports;
  return mark == std::string_view::npos
             ? nics.front()
             : nics[number_below(nics.size(), word.substr(mark + kNicOfHost.size()),
                                 "one of its NICs")];
}

std::string nic_text(PortId nic, const Topology& topology) {
  const uint32_t index = topology.port(nic).index;
  return topology.owner_name(nic) + (index == 0 ? "" : fmt::format("{}{}", kNicOfHost, index));
}

}  // namespace

void read_requests(const Field& field, const Topology& topology, Recording& recording) {
  std::map<uint32_t, NodeId> hosts;  // by program
  for_each_recorded_line(field, "request", Recording::kMostRequests, [&](const LineCells& cells) {
    constexpr size_t kFixedCells = 5;
    if (cells.size() < kFixedCells) {
      throw InputError(
          "a request is a program, a queue pair, an operation, bytes and a pause; write it "
          "like 0 1 write 4096 2us");
    }
    Recording::Request request{
        .program = number_below(UINT32_MAX, cells[0], "a program"),
        .qp = number_below(2 * recording.connections.size(), cells[1], "one of the queue pairs"),
        .message = recorded_message(cells[2], cells[3]),
        .pause = recorded_pause(cells[4]),
        .after = {}};
    const NodeId host = topology.port(recording.nic_of(request.qp)).node;
    if (hosts.try_emplace(request.program, host).first->second != host)
      throw InputError("this program has posted on another host; give each host's its own number");
    for (const std::string& word : std::span(cells).subspan(kFixedCells))
      request.after.push_back(recorded_event(word, host, recording, topology));
    recording.requests.push_back(std::move(request));
  });
}

void read_frames(const Field& field, const Scenario& scenario, Recording& recording) {
  const Topology& topology = scenario.topology;
  for_each_recorded_line(field, "frame", Recording::kMostFrames, [&](const LineCells& cells) {
    constexpr size_t kFixedCells = 7;
    if (cells.size() != kFixedCells && cells.size() != kFixedCells + 1) {
      throw InputError(
          "a frame is two NICs, bytes, a priority, an ECN flag, a hash and a pause; write it "
          "like h1 h0 78 0 1 5 2us");
    }
    Recording::Frame frame{
        {nic_called(cells[0], topology), {.qp = kNoQp}}, recorded_pause(cells[6]), {}};
    Packet& packet = frame.sent.packet;
    packet.destination = nic_called(cells[1], topology);
    if (packet.destination == frame.sent.nic) throw InputError("it goes to its own NIC; remove it");
    // The topology's MTU may be smaller than the recording's was.
    packet.set_size(std::clamp(bytes_up_to(Bytes(UINT16_MAX), cells[2]), kMinimumFrame,
                               scenario.transport.largest_frame() + kImmediateHeader));
    packet.priority = static_cast<Priority>(number_below(kPriorities, cells[3], "a priority"));
    packet.ecn = number_below(2, cells[4], "a flag") == 1 ? Ecn::capable : Ecn::not_capable;
    packet.path_hash = number_below(UINT32_MAX, cells[5], "a hash");
    if (cells.size() > kFixedCells)
      frame.after =
          recorded_event(cells.back(), topology.port(frame.sent.nic).node, recording, topology);
    recording.frames.push_back(frame);
  });
}

std::string requests_text(const Recording& recording) {
  std::string text = "# program, queue pair, operation, bytes, pause, and what it waited for\n";
  for (const auto& [program, qp, message, pause, after] : recording.requests) {
    text += fmt::format(
        "{} {} {}{} {} {}", program, qp, kOperationWords[static_cast<size_t>(message.operation)],
        message.has_immediate ? kWithImmediate : "", message.size.count(), to_string(pause));
    for (const Recording::Event event : after) text += event_text(event);
    text += '\n';
  }
  return text;
}

std::string frames_text(const Recording& recording, const Topology& topology) {
  std::string text = "# from, to, bytes, priority, ECN, hash, pause, and what it came after\n";
  for (const auto& [sent, pause, after] : recording.frames) {
    const Packet& packet = sent.packet;
    text += fmt::format("{} {} {} {} {:d} {} {}{}\n", nic_text(sent.nic, topology),
                        nic_text(packet.destination, topology), packet.frame_bytes, packet.priority,
                        packet.ecn != Ecn::not_capable, packet.path_hash, to_string(pause),
                        after ? event_text(*after) : "");
  }
  return text;
}

}  // namespace weir::formats
