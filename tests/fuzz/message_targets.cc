#include <poll.h>
#include <sys/socket.h>

#include <thread>

#include "fuzz/targets.h"
#include "weir/agent/trace/expression.h"
#include "weir/core/error.h"
#include "weir/core/wire/ip_frame.h"
#include "weir/core/wire/packet_codec.h"
#include "weir/core/wire/pause_frame.h"
#include "weir/core/wire/roce_frame.h"
#include "weir/experiments/sweep/axis.h"
#include "weir/formats/scenario_file.h"
#include "weir/formats/switch/port_list.h"
#include "weir/os/files.h"
#include "weir/sdn-controller/drivers/ovs/openflow.h"
#include "weir/sdn-controller/drivers/ovs/openflow_writer.h"
#include "weir/sdn-controller/drivers/ovs/queue_table.h"
#include "weir/sdn-controller/protocol/messages.h"

namespace weir::fuzz {
namespace {

const Scenario& small_fabric() {
  static const Scenario scenario =
      formats::parse_scenario(
          "{topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 1}, workloads: "
          "[{kind: all-reduce, size: 1MB}]}",
          "s.yaml")
          .scenario;
  return scenario;
}

const PacketCodec& codec() {
  static const std::vector<QueuePairSpec> pairs{{0, 2, 50'000, 0, false, 0, 1},
                                                {2, 0, 50'000, 0, false, 1, 0}};
  static const PacketCodec codec(small_fabric(), pairs);
  return codec;
}

void read_frame(std::string_view /*name*/, std::string_view input) {
  std::vector<uint8_t> bytes(input.begin(), input.end());
  codec().decode_guest(bytes);
  const bool is_known = codec().decode(bytes).has_value();
  if (has_ip_header(bytes)) mark_congested(bytes);
  if (const std::optional<RoceFrame> frame = decode_roce(bytes)) {
    has_valid_checksums(bytes);
    std::vector<uint8_t> written;
    encode_roce(*frame, written);
    if (!decode_roce(written) || !has_valid_checksums(written))
      throw std::logic_error("a frame does not read back");
  } else if (!is_known) {
    throw RunError("neither RoCE nor a pause");
  }
}

Inputs frame_seeds(std::string_view /*name*/) {
  Inputs seeds;
  std::vector<uint8_t> bytes;
  for (const PacketKind kind : {PacketKind::data, PacketKind::ack}) {
    Packet packet{};
    packet.kind = kind;
    packet.destination = 2;
    codec().encode(packet, 0, {}, bytes);
    seeds.emplace_back(bytes.begin(), bytes.end());
  }
  for (const PauseScope scope : {PauseScope::priority, PauseScope::link}) {
    encode_pause(Packet{}, {}, bytes, scope);
    seeds.emplace_back(bytes.begin(), bytes.end());
  }
  const std::array<uint8_t, 33> payload{};
  for (const uint8_t opcode : {0x00, 0x06, 0x0b, 0x0c, 0x10, 0x11, 0x81}) {
    encode_roce({.opcode = opcode, .payload = payload}, bytes);
    seeds.emplace_back(bytes.begin(), bytes.end());
  }
  return seeds;
}

// Says all of it and no more, and reads until the other end closes.
void play_peer(int socket, std::string_view script) {
  ::send(socket, script.data(), script.size(), MSG_NOSIGNAL);
  ::shutdown(socket, SHUT_WR);
  std::array<char, 4096> ignored{};
  while (::recv(socket, ignored.data(), ignored.size(), 0) > 0) continue;
}

void read_openflow(std::string_view /*name*/, std::string_view input) {
  auto [near, far] = os::socket_pair();
  ::send(far.get(), input.data(), input.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  ::shutdown(far.get(), SHUT_WR);
  // Its echoes must not fill the socket, which nobody reads.
  if (std::ranges::count(input, sdn::openflow::kEchoRequest) > 100)
    throw RunError("too many echoes");
  sdn::OpenFlow(os::Stream(std::move(near), "the bridge")).own_rules();
}

Inputs openflow_seeds(std::string_view /*name*/) {
  using namespace sdn::openflow;
  // A flow's entry starts with its length, where other parts have their type.
  std::string entry =
      Writer(0)
          .put(4, 0)
          .put(8, 0)
          .put(8, 0)
          .put(8, 0)
          .put(8, 0)
          .put(8, 0)
          .append(Writer(1).field(kInPort, 4, 1).field(sdn::openflow::Field::kIpDestination, 4, 2))
          .pad()
          .append(Writer(4).pad().append(output_action(3)))
          .finish();
  std::swap(entry[1], entry[3]);
  std::string reply = message(4, kMultipartReply).put(2, 1).pad().finish() + entry;
  reply[3] = static_cast<char>(reply.size());
  return {message(4, kEchoRequest).finish() + reply + message(4, kBarrierReply).finish()};
}

void read_ovsdb(std::string_view /*name*/, std::string_view input) {
  static const os::TemporaryFolder folder("weir-fuzz-");
  static const os::Fd listener = os::listen_on(folder.path() / sdn::Ovsdb::kSocket);
  const std::jthread server([&] {
    os::Deadline().wait(listener.get(), POLLIN, "the client");
    play_peer(os::Fd(::accept(listener.get(), nullptr, nullptr)).get(), input);
  });
  sdn::QueueTable table(folder.path(), small_fabric().topology, small_fabric().policy);
  if (table.take_changes().empty()) throw RunError("no row was read");
}

Inputs ovsdb_seeds(std::string_view /*name*/) {
  const Scenario& fabric = small_fabric();
  const sdn::StringMap row = sdn::initial_queue_row(fabric.topology, fabric.policy, {1, 0});
  const Json rows{
      {"Queue", {{"a-uuid", {{"new", {{"external_ids", sdn::Ovsdb::encode_map(row)}}}}}}}};
  return {dump({{"method", "echo"}, {"params", Json::array()}, {"id", "e"}}) +
          dump({{"method", "update"}, {"params", {"Queue", rows}}, {"id", nullptr}}) +
          dump({{"id", 0}, {"error", nullptr}, {"result", rows}})};
}

Telemetry one_sample() {
  Telemetry telemetry;
  QueueSample& queue = telemetry.queues.emplace_back();
  queue.port = 1;
  queue.span = 100_us;
  queue.thresholds = initial_thresholds(TrafficClass(), 100_Gbps);
  return telemetry;
}

// The first byte says which message it is.
void read_controller_message(std::string_view /*name*/, std::string_view input) {
  static const FabricView view(small_fabric());
  const Json message = parse_message(input.substr(std::min<size_t>(1, input.size())));
  if (input.starts_with('t')) {
    sdn::decode_telemetry(view, message);
  } else if (input.starts_with('p')) {
    sdn::decode_plan(view, message);
  } else {
    sdn::decode_proposals(view, message, one_sample());
  }
}

Inputs controller_message_seeds(std::string_view /*name*/) {
  const FabricView view(small_fabric());
  const Json proposals = Json::parse(
      R"({"round": 1, "thresholds": [{"port": 1, "class": 0, "kmin_bytes": 1000, "reason": "why"}]})");
  return {'t' + dump(sdn::encode_telemetry(view, one_sample())), 'a' + dump(proposals),
          'p' + dump(sdn::encode_plan(view, sdn::decode_proposals(view, proposals, one_sample())))};
}

// Likewise.
void read_argument(std::string_view /*name*/, std::string_view input) {
  const std::string text(input.substr(std::min<size_t>(1, input.size())));
  if (input.starts_with('v')) {
    experiments::as_numbers(experiments::parse_axis(text).values);
  } else if (input.starts_with('p')) {
    formats::Flags flags({{"ports", text}});
    formats::read_port_list(flags);
  } else if (input.starts_with('s')) {
    if (!Subnet::parse(text)) throw InputError("not a subnet");
  } else {
    agent::compile_expression("filter", "--filter", text, {{"training", 3}});
  }
}

Inputs argument_seeds(std::string_view /*name*/) {
  return {"vkey=1..4,25KB..100KB:x2,[a, b],1us..3us:1us", "pswp1-4,Ethernet0-24:8@400G",
          "s10.1.0.0/16", "sfd00::/8", "f(dscp == 26 || dscp > 3) && !(dscp < 1)"};
}

}  // namespace

std::vector<Target> message_targets() {
  return {{"frames", read_frame, frame_seeds},
          {"openflow", read_openflow, openflow_seeds},
          {"ovsdb", read_ovsdb, ovsdb_seeds},
          {"controller", read_controller_message, controller_message_seeds},
          {"arguments", read_argument, argument_seeds}};
}

}  // namespace weir::fuzz
