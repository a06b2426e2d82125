#include "weir/verbs/device/datagram_pair.h"

#include <algorithm>

#include "weir/core/wire/ip_frame.h"

namespace weir::verbs {
namespace {

constexpr size_t kGrhBytes = 40;
constexpr size_t kIpHeaderBytes = 20;

// Over IPv4 a receive buffer's GRH ends in the packet's IP header.
std::array<uint8_t, kGrhBytes> grh_of(const RoceFrame& frame) {
  std::vector<uint8_t> bytes;
  encode_roce(frame, bytes);
  std::array<uint8_t, kGrhBytes> grh{};
  std::copy_n(bytes.begin() + kIp, kIpHeaderBytes, grh.end() - kIpHeaderBytes);
  return grh;
}

}  // namespace

class DatagramPair::Flow final : public Transport {
 public:
  Flow(DatagramPair& owner, const Route& own, const TransportPlace& place)
      : route(own), owner_(owner), place_(place) {}

  void add(Time now, SendRequest& request) {
    waiting_.push_back(&request);
    place_.port.has_more_to_send(now, place_.qp);
  }

  bool is_idle() const override { return waiting_.empty(); }
  bool can_send(Bytes /*window*/) const override { return !waiting_.empty(); }
  Bytes next_payload() const override { return waiting_.front()->message.size; }
  void next_packet(Time now, Bytes /*window*/, Packet& packet) override {
    SendRequest& request = *waiting_.front();
    waiting_.pop_front();
    const RcHeader header{.psn = psn_of(sent_++),
                          .payload_bytes = static_cast<uint16_t>(request.message.size.count()),
                          .first = true,
                          .last = true,
                          .operation = RdmaOperation::datagram,
                          .has_immediate = request.message.has_immediate};
    packet = addressed_from(place_.qp, place_.spec, PacketKind::data);
    packet.set_header(header);
    packet.set_size(header.frame(place_.context.settings.framing));
    owner_.load(now, request);
  }

  // Its queue pair does these.
  void post(Time /*now*/, Bytes /*message*/) override { WEIR_ASSERT(false); }
  void receive(Time /*now*/, const Packet& /*packet*/) override { WEIR_ASSERT(false); }
  void move(Time /*now*/, const QueuePairSpec& /*spec*/, TransportPort& /*port*/) override {
    WEIR_ASSERT(false);
  }
  Bytes partly_received() const override { return 0_B; }

  Route route;

 private:
  DatagramPair& owner_;
  TransportPlace place_;
  std::deque<SendRequest*> waiting_;
  uint64_t sent_ = 0;
};

DatagramPair::DatagramPair(QueuePairParts parts) : QueuePair(IBV_QPT_UD, std::move(parts)) {}
DatagramPair::~DatagramPair() = default;

DatagramPair::Flow& DatagramPair::flow_to(const Route& route) {
  const std::pair key(route.peer_address, route.peer_qp);
  if (const auto known = peers_.find(key); known != peers_.end()) return *known->second.flow;
  std::unique_ptr<Attachment> attachment = adapter_.attach(route);
  auto flow = std::make_unique<Flow>(*this, route, attachment->place());
  attachment->serve(flow.get());
  adapter_.observer().opened(route, attachment->place().spec);
  return *(peers_[key] = {std::move(attachment), std::move(flow)}).flow;
}

void DatagramPair::send(Time now, SendRequest request, const PostSend& posted,
                        const AddressHandle* address) {
  constexpr uint32_t kUseOwnKey = 1U << 31U;
  require(request.message.operation == RdmaOperation::send && address != nullptr &&
          address->domain.get() == &domain() && posted.remote_qp <= kPsnMask);
  const Bytes mtu = bytes_of_mtu(adapter_.active_mtu());
  Flow& flow = flow_to(route_to(address->destination, posted.remote_qp, mtu));
  request.message.operation = RdmaOperation::datagram;
  if ((request.remote.key & kUseOwnKey) != 0) request.remote.key = attributes_.queue_key;

  ibv_wc_status status = request.message.size > mtu ? IBV_WC_LOC_LEN_ERR : IBV_WC_SUCCESS;
  // UCX changes a buffer that it has posted, as a NIC would have read it by then.
  if (status == IBV_WC_SUCCESS && !request.copied &&
      !domain().read(request.segments, 0, 0, request.copied.emplace(request.message.size.count())))
    status = IBV_WC_LOC_PROT_ERR;
  SendRequest& queued = sends_.emplace_back(std::move(request));
  if (status != IBV_WC_SUCCESS) {
    attributes_.state = attributes_.current_state = IBV_QPS_SQE;
    return fail_sends(now, sends_.size() - 1, status);
  }
  queued.observed =
      adapter_.observer().posted(now, context_.program.id, flow.route, queued.message);
  flow.add(now, queued);
}

void DatagramPair::load(Time now, SendRequest& request) {
  const RoceFrame fields{.solicited = (request.flags & IBV_SEND_SOLICITED) != 0,
                         .queue_key = request.remote.key,
                         .source_qp = number(),
                         .immediate = request.immediate};
  std::ranges::copy(*request.copied, adapter_.begin_frame(fields, request.message.size).begin());
  request.has_left = true;
  while (!sends_.empty() && sends_.front().has_left) complete_send(now, IBV_WC_SUCCESS);
}

void DatagramPair::stop_sending(Time now) {
  for (auto& [key, peer] : std::exchange(peers_, {}))
    adapter_.retire(now, std::move(peer.attachment), std::move(peer.flow), now);
}

void DatagramPair::receive(Time now, const Packet& packet, const RoceFrame& frame) {
  if (!is_receiving() || !frame.is_datagram() || frame.queue_key != attributes_.queue_key ||
      frame.destination_address != context_.device.address || !take_receive())
    return;
  const size_t length = kGrhBytes + frame.payload.size();
  const Segments& segments = receiving_->segments;
  const bool fits = length <= size_of(segments);
  if (!fits || !receiving_domain().write(segments, IBV_ACCESS_LOCAL_WRITE, 0, grh_of(frame)) ||
      !receiving_domain().write(segments, IBV_ACCESS_LOCAL_WRITE, kGrhBytes, frame.payload)) {
    fail_receive(fits ? IBV_WC_LOC_PROT_ERR : IBV_WC_LOC_LEN_ERR);
    return enter_error(now);
  }
  const Route route{.own_address = frame.destination_address,
                    .own_qp = number(),
                    .peer_address = frame.source_address,
                    .peer_qp = frame.source_qp,
                    .workload = context_.program.workload};
  complete_receive({IBV_WC_RECV, static_cast<uint32_t>(length), frame,
                    packet.header<RcHeader>().has_immediate,
                    adapter_.observer().arrived(now, route, frame.psn)});
}

}  // namespace weir::verbs
