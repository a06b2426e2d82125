#pragma once

#include <fcntl.h>
#include <sys/mman.h>

#include <functional>
#include <list>

#include "weir/core/engine/native_engine.h"
#include "weir/core/wire/transport_header.h"
#include "weir/verbs/device/session.h"

namespace weir::test {

// An RDMA device with one program, whose memory is a file. It sends a real frame every 100 ns.
class VerbsHost final : verbs::Network, MessageListener, verbs::Observer {
 public:
  using Frame = std::vector<uint8_t>;
  static constexpr uint64_t kMemory = 1 << 18;

  VerbsHost(NativeEngine& engine, uint32_t own_address)
      : address(own_address),
        engine_(engine),
        context_{settings_, engine.coordinator(), *this, {}},
        adapter_({{address, 100_Gbps}}, context_, *this, *this),
        timer_(engine.coordinator(), *this),
        memory_(::memfd_create("memory", MFD_CLOEXEC | MFD_ALLOW_SEALING)),
        session_(adapter_, {1, {}, os::Fd(::dup(memory_.get())), [] {}}) {
    os::check(::ftruncate(memory_.get(), kMemory), "make memory");
    os::check(::fcntl(memory_.get(), F_ADD_SEALS, F_SEAL_GROW), "make memory");
  }

  verbs::Answer answer(const verbs::Decoded& request) {
    return session_.answer(engine_.now(), request);
  }
  // Throws verbs::Refusal.
  template <class Kind>
  typename Kind::Reply ask(const Kind& request, std::span<const uint8_t> tail = {}) {
    const verbs::Answer given = answer({request, tail});
    verbs::require(given.error == 0, given.error);
    last_descriptor = given.descriptor;
    typename Kind::Reply reply;
    std::memcpy(static_cast<void*>(&reply), given.reply.data(), sizeof(reply));
    return reply;
  }

  Frame read(uint64_t at, size_t size) const {
    Frame bytes(size);
    os::check(::pread(memory_.get(), bytes.data(), size, static_cast<off_t>(at)), "read memory");
    return bytes;
  }
  void write(uint64_t at, const Frame& bytes) const {
    os::check(::pwrite(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(at)),
              "write memory");
  }

  void receive(const Frame& bytes) {
    const std::optional<RoceFrame> frame = decode_roce(bytes);
    Packet packet;
    if (frame && has_valid_checksums(bytes) && read_transport_header(*frame, packet))
      adapter_.receive(engine_.now(), packet, *frame);
  }
  const verbs::HardwareCounters& counters() { return adapter_.devices().front().counters; }

  void on_timer(Time now) {
    for (End* end : ends_) {
      if (!end->transport->can_send(0_B)) continue;
      ends_.remove(end);
      ends_.push_back(end);
      const verbs::Route route = end->route;
      Packet packet;
      is_making_data_ = true;
      end->transport->next_packet(now, 0_B, packet);
      is_making_data_ = false;
      emit(route, packet, adapter_.outgoing());
      for (const Packet& held : std::exchange(held_, {})) emit(route, held, {});
      return timer_.expire_by(now + 100_ns);
    }
  }

  uint32_t address;
  std::function<void(const Frame&)> on_frame = [](const Frame& /*frame*/) {};
  int last_descriptor = -1;

 private:
  struct End final : verbs::Attachment, TransportPort {
    End(VerbsHost& owner, const verbs::Route& own) : host(owner), route(own) {
      spec.mtu = static_cast<uint16_t>(route.mtu.count());
    }
    TransportPlace place() override { return {0, spec, 100_Gbps, host.context_, *this}; }
    void serve(Transport* served) override {
      transport = served;
      served != nullptr ? host.ends_.push_back(this) : static_cast<void>(host.ends_.remove(this));
    }
    void reply(Time /*now*/, const Packet& packet) override {
      host.is_making_data_ ? host.held_.push_back(packet) : host.emit(route, packet, {});
    }
    void has_more_to_send(Time now, QpId /*qp*/) override { host.timer_.expire_by(now + 100_ns); }

    VerbsHost& host;
    verbs::Route route;
    QueuePairSpec spec{};
    Transport* transport = nullptr;
  };

  void emit(const verbs::Route& route, const Packet& packet, RoceFrame frame) {
    frame.source_address = route.own_address;
    frame.destination_address = route.peer_address;
    frame.source_port = 50'000;
    frame.destination_qp = route.peer_qp;
    write_transport_header(packet, frame);
    Frame bytes;
    encode_roce(frame, bytes);
    on_frame(bytes);
  }

  std::unique_ptr<verbs::Attachment> attach(const verbs::Route& route) override {
    return std::make_unique<End>(*this, route);
  }
  bool is_up(uint32_t /*device*/) const override { return true; }
  using verbs::Observer::failed;
  // A program's transport tells the program.
  void sent(Time /*now*/, QpId /*sender*/) override { WEIR_ASSERT(false); }
  void delivered(Time /*now*/, QpId /*sender*/, Bytes /*size*/) override { WEIR_ASSERT(false); }
  void acknowledged(Time /*now*/, QpId /*sender*/) override { WEIR_ASSERT(false); }
  void failed(Time /*now*/, QpId /*sender*/, const std::string& /*why*/) override {
    WEIR_ASSERT(false);
  }

  NativeEngine& engine_;
  TransportSettings settings_;
  TransportContext context_;
  std::list<End*> ends_;
  verbs::Adapter adapter_;
  Timer<VerbsHost> timer_;
  os::Fd memory_;
  verbs::Session session_;
  bool is_making_data_ = false;
  std::vector<Packet> held_;
};

inline verbs::Destination destination_at(uint32_t address) {
  verbs::Destination destination{.is_global = 1, .port = 1};
  destination.gid[10] = destination.gid[11] = 0xff;
  for (unsigned i = 0; i < 4; ++i)
    destination.gid[15 - i] = static_cast<uint8_t>(address >> (8 * i));
  return destination;
}

inline constexpr uint32_t kAnyAccess =
    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;

// What it takes to bring an RC queue pair to RTS.
inline std::array<verbs::ModifyQp, 3> steps_to_connect(verbs::Handle qp,
                                                       verbs::QpAttributes wanted) {
  const auto step = [&](uint32_t state, uint32_t mask) {
    wanted.state = state;
    return verbs::ModifyQp{qp, mask | IBV_QP_STATE, wanted};
  };
  return {step(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
          step(IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER),
          step(IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                IBV_QP_MAX_QP_RD_ATOMIC)};
}

// Its PSNs wrap within the first few packets.
inline verbs::QpAttributes usual_attributes(uint32_t peer_address, uint32_t peer_qp) {
  return {.path_mtu = IBV_MTU_1024,
          .receive_psn = 0xfffff0,
          .send_psn = 0xfffff0,
          .peer_qp = peer_qp,
          .access = kAnyAccess,
          .destination = destination_at(peer_address),
          .reads_at_once = 4,
          .peer_reads_at_once = 4,
          .rnr_timer = 1,
          .port = 1,
          .timeout = 5,
          .retries = 7,
          .rnr_retries = 7};
}

// A queue pair of a VerbsHost, with one completion queue and the first half of its memory.
struct HostedPair {
  static constexpr uint64_t kRegistered = VerbsHost::kMemory / 2;

  explicit HostedPair(VerbsHost& its_host, ibv_qp_type type = IBV_QPT_RC, bool is_shared = false)
      : host(its_host) {
    context = host.ask(verbs::OpenDevice{0});
    events = host.last_descriptor;
    channel = host.ask(verbs::CreateChannel{context});
    notices = host.last_descriptor;
    domain = host.ask(verbs::CreateDomain{context});
    region = host.ask(verbs::RegisterMemory{0, kRegistered, 0, domain, kAnyAccess});
    cq = host.ask(verbs::CreateCq{context, channel, 256});
    if (is_shared) srq = host.ask(verbs::CreateSrq{domain, 64, 4});
    qp = host.ask(verbs::CreateQp{domain, cq, cq, srq, type, 1, {64, 64, 4, 4, 64}});
  }

  void connect(const verbs::QpAttributes& wanted) const {
    for (const verbs::ModifyQp& step : steps_to_connect(qp.handle, wanted)) host.ask(step);
  }
  verbs::Segment at(uint64_t address, uint32_t length) const {
    return {address, length, region.key};
  }
  verbs::PostSend request(uint32_t opcode, verbs::Segment local, verbs::Segment remote = {}) const {
    return {.remote_address = remote.address,
            .qp = qp.handle,
            .opcode = opcode,
            .remote_key = remote.key,
            .segment_count = 1,
            .segments = {local}};
  }
  void post_receive(verbs::Segment place, uint64_t id = 0) const {
    host.ask(verbs::PostReceive{id, srq != 0 ? srq : qp.handle, 1, {place}});
  }
  std::vector<ibv_wc> poll() const {
    std::vector<ibv_wc> all;
    for (verbs::PollCq::Reply reply{.has_more = 1}; reply.has_more != 0;) {
      reply = host.ask(verbs::PollCq{cq, 16});
      all.insert(all.end(), reply.completions.begin(), reply.completions.begin() + reply.count);
    }
    return all;
  }
  uint32_t state() const { return host.ask(verbs::QueryQp{qp.handle}).state; }

  VerbsHost& host;
  verbs::Handle context, channel, domain, cq, srq = 0;
  int events, notices;
  verbs::RegisterMemory::Reply region;
  verbs::CreateQp::Reply qp;
};

}  // namespace weir::test
