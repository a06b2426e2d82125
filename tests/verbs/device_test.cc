#include <gmock/gmock.h>
#include <poll.h>
#include <rapidcheck/gtest.h>

#include <deque>
#include <random>

#include "support/verbs_host.h"

namespace weir::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Frame = VerbsHost::Frame;

Frame random_bytes(size_t size, uint32_t seed) {
  Frame bytes(size);
  std::ranges::generate(bytes, std::minstd_rand(seed + 1));
  return bytes;
}

// Two hosts, 1 us apart.
struct TwoHosts : Event {
  TwoHosts() {
    const auto carry_to = [this](VerbsHost& host) {
      return [this, &host](const Frame& frame) {
        if (loses(*decode_roce(frame))) return;
        under_way.emplace_back(&host, frame);
        engine.coordinator().schedule(engine.now() + 1_us, *this);
      };
    };
    near.on_frame = carry_to(far);
    far.on_frame = carry_to(near);
  }
  void fire(Time /*now*/) override {
    const auto [host, frame] = std::move(under_way.front());
    under_way.pop_front();
    host->receive(frame);
  }
  void run_for(Time span = 100_ms) { engine.run_until(engine.now() + span); }

  NativeEngine engine;
  VerbsHost near{engine, 0x0a000001};
  VerbsHost far{engine, 0x0a000002};
  std::function<bool(const RoceFrame&)> loses = [](const RoceFrame&) { return false; };
  std::deque<std::pair<VerbsHost*, Frame>> under_way;
};

void join(const HostedPair& one, const HostedPair& other) {
  one.connect(usual_attributes(other.host.address, other.qp.number));
  other.connect(usual_attributes(one.host.address, one.qp.number));
}

std::vector<int> statuses(const HostedPair& pair) {
  std::vector<int> found;
  for (const ibv_wc& completion : pair.poll()) found.push_back(completion.status);
  return found;
}

std::vector<uint32_t> event_types(int descriptor) {
  std::vector<uint32_t> types;
  verbs::Event event{};
  for (pollfd ready{descriptor, POLLIN, 0}; ::poll(&ready, 1, 0) == 1; types.push_back(event.type))
    EXPECT_EQ(::read(descriptor, &event, sizeof(event)), sizeof(event));
  return types;
}

class VerbsDevice : public testing::Test, public TwoHosts {
 protected:
  template <class Kind>
  int error_of(const Kind& request) {
    return near.answer({request, {}}).error;
  }

  HostedPair client{near};
  HostedPair server{far};
};

// Each way at once, so that responses, requests and ACKs share both queue pairs.
RC_GTEST_PROP(VerbsProperty, EveryByteArrivesInOrderWhateverIsLost, (uint32_t seed)) {
  constexpr uint32_t kSlot = 5000;
  constexpr uint32_t kMessages = 6;
  std::mt19937 random(seed);
  TwoHosts hosts;
  const uint32_t percent_lost = random() % 3 * 6;
  hosts.loses = [&](const RoceFrame&) { return random() % 100 < percent_lost; };
  std::array ends{HostedPair(hosts.near), HostedPair(random() % 4 == 0 ? hosts.near : hosts.far)};
  join(ends[0], ends[1]);
  struct Copy {
    VerbsHost* to;
    uint64_t at;
    Frame bytes;
  };
  std::vector<Copy> copies;
  std::array<size_t, 2> completions{kMessages, kMessages};
  for (uint32_t i = 0; i < 2 * kMessages; ++i) {
    const HostedPair& own = ends[i % 2];
    const HostedPair& peer = ends[1 - i % 2];
    const uint32_t opcode = random() % (IBV_WR_RDMA_READ + 1);
    const auto size =
        static_cast<uint32_t>(random() % 4 == 0 ? random() % 3 * 1024 : random() % kSlot);
    const uint64_t local = uint64_t{2} * i * kSlot;
    const uint64_t remote = local + kSlot;
    const Frame bytes = random_bytes(size, random());
    const bool is_read = opcode == IBV_WR_RDMA_READ;
    (is_read ? peer : own).host.write(is_read ? remote : local, bytes);
    copies.push_back({&(is_read ? own : peer).host, is_read ? local : remote, bytes});
    if (!is_read && opcode != IBV_WR_RDMA_WRITE) {
      peer.post_receive(peer.at(remote, kSlot));
      ++completions[1 - i % 2];
    }
    verbs::PostSend post = own.request(opcode, own.at(local, size / 3), peer.at(remote, size));
    post.segments[post.segment_count++] = own.at(local + size / 3, size - size / 3);
    post.id = i + 1;
    own.host.ask(post);
  }
  hosts.run_for();
  for (size_t end = 0; end < 2; ++end) {
    uint64_t last = 0;
    const std::vector<ibv_wc> found = ends[end].poll();
    RC_ASSERT(found.size() == completions[end]);
    for (const ibv_wc& completion : found) {
      RC_ASSERT(completion.status == IBV_WC_SUCCESS);
      if (completion.wr_id != 0)
        RC_ASSERT(completion.wr_id > std::exchange(last, completion.wr_id));
    }
  }
  for (const Copy& copy : copies)
    RC_ASSERT(copy.to->read(copy.at, copy.bytes.size()) == copy.bytes);
}

TEST_F(VerbsDevice, InlineDataAndAnImmediateArriveThoughTheBufferHasNoKey) {
  join(client, server);
  server.post_receive(server.at(100, 64), 9);
  const Frame bytes = random_bytes(64, 1);
  verbs::PostSend post = client.request(IBV_WR_SEND_WITH_IMM, {0, 64, 0});
  post.flags = IBV_SEND_INLINE;
  post.immediate = 0x01020304;
  near.ask(post, bytes);
  run_for();
  const ibv_wc received = server.poll().at(0);
  EXPECT_EQ(std::tie(received.wr_id, received.byte_len, received.imm_data, received.wc_flags),
            std::tuple(9, 64, 0x01020304, IBV_WC_WITH_IMM));
  EXPECT_EQ(far.read(100, 64), bytes);
  post.segments[0].length = 65;
  EXPECT_EQ(near.answer({post, random_bytes(65, 1)}).error, ENOMEM);
}

TEST(VerbsAccess, APeerReachesNoMemoryThatWasNotRegisteredForIt) {
  constexpr uint64_t kEnd = HostedPair::kRegistered;
  using Target = std::function<verbs::Segment(HostedPair&)>;
  const auto with_key_of = [](bool is_other_domain, uint32_t access) -> Target {
    return [=](HostedPair& pair) {
      const verbs::Handle domain =
          is_other_domain ? pair.host.ask(verbs::CreateDomain{pair.context}) : pair.domain;
      return verbs::Segment{
          kEnd, 0, pair.host.ask(verbs::RegisterMemory{kEnd, kEnd, kEnd, domain, access}).key};
    };
  };
  const std::vector<Target> targets{[](HostedPair& pair) {
                                      return verbs::Segment{0, 0, pair.region.key + 1};
                                    },
                                    [](HostedPair& pair) { return pair.at(kEnd - 2999, 0); },
                                    [](HostedPair& pair) { return pair.at(UINT64_MAX - 1000, 0); },
                                    [](HostedPair& pair) {
                                      pair.host.ask(verbs::Destroy{pair.region.handle});
                                      return pair.at(0, 0);
                                    },
                                    with_key_of(true, kAnyAccess),
                                    with_key_of(false, IBV_ACCESS_LOCAL_WRITE)};
  for (const uint32_t opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
    for (const Target& target : targets) {
      SCOPED_TRACE(testing::Message() << opcode << ' ' << &target - targets.data());
      TwoHosts hosts;
      HostedPair client(hosts.near);
      HostedPair server(hosts.far);
      join(client, server);
      const Frame secrets = random_bytes(VerbsHost::kMemory, 2);
      hosts.far.write(0, secrets);
      hosts.near.ask(client.request(opcode, client.at(0, 3000), target(server)));
      hosts.near.ask(client.request(IBV_WR_SEND, client.at(0, 1)));
      hosts.run_for();
      EXPECT_THAT(statuses(client), ElementsAre(IBV_WC_REM_ACCESS_ERR, IBV_WC_WR_FLUSH_ERR));
      EXPECT_THAT(event_types(server.events), ElementsAre(IBV_EVENT_QP_ACCESS_ERR));
      EXPECT_EQ(server.state(), IBV_QPS_ERR);
      EXPECT_TRUE(hosts.far.read(0, secrets.size()) == secrets);
      EXPECT_TRUE(hosts.near.read(0, 3000) == Frame(3000));
    }
  }
}

TEST_F(VerbsDevice, AQueuePairThatAllowsNoRemoteAccessRefusesIt) {
  verbs::QpAttributes closed = usual_attributes(near.address, client.qp.number);
  closed.access = 0;
  server.connect(closed);
  client.connect(usual_attributes(far.address, server.qp.number));
  near.write(0, {7});
  near.ask(client.request(IBV_WR_RDMA_WRITE, client.at(0, 1), server.at(0, 1)));
  run_for();
  EXPECT_THAT(statuses(client), ElementsAre(IBV_WC_REM_INV_REQ_ERR));
  EXPECT_EQ(far.read(0, 1), Frame{0});
}

TEST_F(VerbsDevice, ARegionThatGoesInTheMiddleOfAMessageIsNotReadAnyMore) {
  join(client, server);
  near.write(0, Frame(100'000, 7));
  near.ask(client.request(IBV_WR_RDMA_WRITE, client.at(0, 100'000), server.at(0, 0)));
  far.write(0, Frame(100'000, 1));
  run_for(2_us);
  near.ask(verbs::Destroy{client.region.handle});
  run_for();
  EXPECT_THAT(statuses(client), ElementsAre(IBV_WC_LOC_PROT_ERR));
  const Frame found = far.read(0, 100'000);
  EXPECT_EQ(std::set(found.begin(), found.end()), (std::set<uint8_t>{1, 7}));
}

TEST_F(VerbsDevice, ABadLocalKeyFailsInItsTurn) {
  join(client, server);
  for (const uint32_t key : {client.region.key, 5U, client.region.key})
    near.ask(client.request(IBV_WR_RDMA_WRITE, {0, 100, key}, server.at(0, 0)));
  run_for();
  EXPECT_THAT(statuses(client),
              ElementsAre(IBV_WC_SUCCESS, IBV_WC_LOC_PROT_ERR, IBV_WC_WR_FLUSH_ERR));
}

TEST_F(VerbsDevice, ASendThatIsTooLongFailsAtBothEnds) {
  join(client, server);
  server.post_receive(server.at(0, 1500));
  server.post_receive(server.at(0, 1500));
  near.write(0, Frame(2000, 7));
  near.ask(client.request(IBV_WR_SEND, client.at(0, 2000)));
  run_for();
  EXPECT_THAT(statuses(client), ElementsAre(IBV_WC_REM_INV_REQ_ERR));
  EXPECT_THAT(statuses(server), ElementsAre(IBV_WC_LOC_LEN_ERR, IBV_WC_WR_FLUSH_ERR));
  EXPECT_EQ(far.read(1500, 500), Frame(500));
}

TEST_F(VerbsDevice, ASendWaitsForAReceiveByTheRnrTimer) {
  join(client, server);
  near.ask(client.request(IBV_WR_SEND, client.at(0, 3000)));
  run_for(120_us);
  // 10 us of waiting, 2 of cable, and a frame's time.
  EXPECT_EQ(near.counters().rnr_nak_retry_err, 10);
  EXPECT_THAT(statuses(client), IsEmpty());
  server.post_receive(server.at(0, 3000));
  run_for();
  EXPECT_THAT(statuses(client), ElementsAre(IBV_WC_SUCCESS));
  EXPECT_EQ(far.counters().out_of_buffer, near.counters().rnr_nak_retry_err);
}

TEST_F(VerbsDevice, RnrRetriesRunOut) {
  verbs::QpAttributes impatient = usual_attributes(far.address, server.qp.number);
  impatient.rnr_retries = 2;
  client.connect(impatient);
  server.connect(usual_attributes(near.address, client.qp.number));
  near.ask(client.request(IBV_WR_SEND, client.at(0, 1)));
  run_for();
  EXPECT_THAT(statuses(client), ElementsAre(IBV_WC_RNR_RETRY_EXC_ERR));
  EXPECT_EQ(far.counters().out_of_buffer, 3);
}

TEST_F(VerbsDevice, RetriesRunOutWhenThePeerHasGoneAndAResetQueuePairWorksAgain) {
  join(client, server);
  far.ask(verbs::Destroy{server.context});
  client.post_receive(client.at(0, 1));
  near.ask(client.request(IBV_WR_RDMA_READ, client.at(0, 1), server.at(0, 0)));
  run_for();
  EXPECT_THAT(statuses(client), ElementsAre(IBV_WC_RETRY_EXC_ERR, IBV_WC_WR_FLUSH_ERR));
  EXPECT_EQ(near.counters().local_ack_timeout_err, 8);
  EXPECT_NEAR(to_us(engine.now()), 8 * 4.096 * 32, 5);

  near.ask(verbs::ModifyQp{client.qp.handle, IBV_QP_STATE, {.state = IBV_QPS_RESET}});
  const HostedPair another(far);
  join(client, another);
  near.ask(client.request(IBV_WR_RDMA_READ, client.at(0, 1), another.at(0, 0)));
  run_for();
  EXPECT_THAT(statuses(client), ElementsAre(IBV_WC_SUCCESS));
}

TEST_F(VerbsDevice, AFenceAndTheLimitOnReadsHoldRequestsBack) {
  join(client, server);
  std::vector<int> opcodes;
  loses = [&](const RoceFrame& frame) {
    opcodes.push_back(frame.opcode);
    return false;
  };
  for (int i = 0; i < 5; ++i)
    near.ask(client.request(IBV_WR_RDMA_READ, client.at(0, 1), server.at(0, 0)));
  verbs::PostSend fenced = client.request(IBV_WR_RDMA_WRITE, client.at(0, 1), server.at(0, 0));
  fenced.flags = IBV_SEND_FENCE;
  near.ask(fenced);
  run_for();
  EXPECT_THAT(opcodes,
              ElementsAre(kReadRequest, kReadRequest, kReadRequest, kReadRequest, kReadResponseOnly,
                          kReadResponseOnly, kReadResponseOnly, kReadResponseOnly, kReadRequest,
                          kReadResponseOnly, kWriteOnly, kAcknowledge));
}

TEST_F(VerbsDevice, ASharedQueueWarnsAtItsLimitAndOnlyASolicitedSendWakesItsChannel) {
  const HostedPair sharing(far, IBV_QPT_RC, true);
  join(client, sharing);
  for (int i = 0; i < 3; ++i) sharing.post_receive(sharing.at(0, 10));
  far.ask(verbs::ModifySrq{sharing.srq, IBV_SRQ_LIMIT, {0, 0, 2}});
  far.ask(verbs::ArmCq{sharing.cq, 1});
  verbs::PostSend post = client.request(IBV_WR_SEND, client.at(0, 1));
  near.ask(post);
  run_for();
  EXPECT_THAT(event_types(sharing.notices), IsEmpty());
  EXPECT_THAT(event_types(sharing.events), IsEmpty());
  post.flags = IBV_SEND_SOLICITED;
  near.ask(post);
  run_for();
  EXPECT_THAT(event_types(sharing.notices), testing::SizeIs(1));
  far.ask(verbs::ModifyQp{sharing.qp.handle, IBV_QP_STATE, {.state = IBV_QPS_ERR}});
  EXPECT_THAT(event_types(sharing.events),
              ElementsAre(IBV_EVENT_SRQ_LIMIT_REACHED, IBV_EVENT_QP_LAST_WQE_REACHED));
  EXPECT_THAT(statuses(sharing), ElementsAre(IBV_WC_SUCCESS, IBV_WC_SUCCESS));
}

TEST_F(VerbsDevice, AnObjectThatGoesTakesItsUnreadEventsWithIt) {
  join(client, server);
  near.ask(verbs::ArmCq{client.cq, 0});
  near.ask(client.request(IBV_WR_RDMA_WRITE, client.at(0, 1), {0, 0, 5}));
  run_for();
  for (const HostedPair* pair : {&client, &server}) pair->host.ask(verbs::Destroy{pair->qp.handle});
  near.ask(verbs::Destroy{client.cq});
  EXPECT_EQ(far.counters().resp_remote_access_errors, 1);
  EXPECT_THAT(event_types(client.notices), IsEmpty());
  EXPECT_THAT(event_types(server.events), IsEmpty());
}

TEST_F(VerbsDevice, ADatagramComesBehindItsIpHeaderAndOnlyWithTheRightKey) {
  const HostedPair sender(near, IBV_QPT_UD);
  const HostedPair receiver(far, IBV_QPT_UD);
  for (const HostedPair* pair : {&sender, &receiver}) {
    const verbs::Handle qp = pair->qp.handle;
    pair->host.ask(verbs::ModifyQp{qp,
                                   IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
                                   {.state = IBV_QPS_INIT, .queue_key = 5, .port = 1}});
    pair->host.ask(verbs::ModifyQp{qp, IBV_QP_STATE, {.state = IBV_QPS_RTR}});
    pair->host.ask(verbs::ModifyQp{qp, IBV_QP_STATE | IBV_QP_SQ_PSN, {.state = IBV_QPS_RTS}});
    pair->post_receive(pair->at(0, 140));
  }
  verbs::PostSend post = sender.request(IBV_WR_SEND, sender.at(1000, 100));
  post.address = near.ask(verbs::CreateAddress{sender.domain, destination_at(far.address)});
  post.remote_qp = receiver.qp.number;
  for (const uint32_t key : {4, 5}) {
    near.write(1000, random_bytes(100, key));
    post.remote_key = key;
    near.ask(post);
  }
  run_for();
  const ibv_wc received = receiver.poll().at(0);
  EXPECT_EQ(std::tie(received.byte_len, received.src_qp), std::tuple(140, sender.qp.number));
  EXPECT_EQ(far.read(32, 8), (Frame{10, 0, 0, 1, 10, 0, 0, 2}));
  EXPECT_EQ(far.read(40, 100), random_bytes(100, 5));

  post.segments[0].length = 4097;
  near.ask(post);
  EXPECT_THAT(statuses(sender), ElementsAre(IBV_WC_SUCCESS, IBV_WC_SUCCESS, IBV_WC_LOC_LEN_ERR));
  EXPECT_EQ(sender.state(), IBV_QPS_SQE);
}

TEST_F(VerbsDevice, WhatItCannotDoOrMayNotDoIsRefused) {
  const verbs::PostSend write = client.request(IBV_WR_RDMA_WRITE, client.at(0, 1), server.at(0, 0));
  EXPECT_EQ(error_of(write), EINVAL) << "before RTS";
  auto steps = steps_to_connect(client.qp.handle, usual_attributes(far.address, server.qp.number));
  EXPECT_EQ(error_of(steps[1]), EINVAL) << "a state is skipped";
  steps[0].mask &= ~IBV_QP_PORT;
  EXPECT_EQ(error_of(steps[0]), EINVAL) << "an attribute is missing";
  join(client, server);
  EXPECT_EQ(error_of(client.request(IBV_WR_ATOMIC_FETCH_AND_ADD, client.at(0, 8))), EOPNOTSUPP);
  EXPECT_EQ(error_of(verbs::ModifyQp{client.qp.handle, IBV_QP_STATE, {.state = IBV_QPS_SQD}}),
            EOPNOTSUPP);
  EXPECT_EQ(error_of(verbs::CreateQp{client.domain, client.cq, client.cq, 0, IBV_QPT_UC}),
            EOPNOTSUPP);
  EXPECT_EQ(error_of(verbs::RegisterMemory{0, 1, 0, client.domain, IBV_ACCESS_ON_DEMAND}),
            EOPNOTSUPP);
  EXPECT_EQ(error_of(verbs::RegisterMemory{0, 1, 0, client.domain, IBV_ACCESS_REMOTE_WRITE}),
            EINVAL);
  EXPECT_EQ(error_of(verbs::PollCq{client.domain, 1}), EINVAL);
  for (const verbs::Handle in_use : {client.domain, client.cq, client.channel})
    EXPECT_EQ(error_of(verbs::Destroy{in_use}), EBUSY);
  for (int i = 0; i < 64; ++i) near.ask(write);
  EXPECT_EQ(error_of(write), ENOMEM);
  near.ask(verbs::ResizeCq{client.cq, 8});
  run_for();
  EXPECT_EQ(error_of(verbs::PollCq{client.cq, 1}), EOVERFLOW);
  EXPECT_THAT(event_types(client.events), ElementsAre(IBV_EVENT_CQ_ERR));
}

}  // namespace
}  // namespace weir::test
