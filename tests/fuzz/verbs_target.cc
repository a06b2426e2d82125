// The channel between the verbs library and the device: messages, each after its length.
#include <algorithm>

#include "fuzz/targets.h"
#include "support/verbs_host.h"
#include "weir/core/error.h"

namespace weir::fuzz {
namespace {

using test::VerbsHost;

constexpr uint32_t kOwnAddress = 0x0a000001;

void read_requests(std::string_view /*name*/, std::string_view input) {
  NativeEngine engine;
  VerbsHost host(engine, kOwnAddress);
  VerbsHost::Frame expected(VerbsHost::kMemory);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = static_cast<uint8_t>(i % 251);
  host.write(0, expected);
  std::vector<verbs::RegisterMemory> writable;
  bool is_refused = false;
  for (uint16_t length = 0; input.size() >= sizeof(length); input.remove_prefix(length)) {
    std::memcpy(&length, input.data(), sizeof(length));
    input.remove_prefix(sizeof(length));
    length = static_cast<uint16_t>(std::min<size_t>(length, input.size()));
    const auto decoded =
        verbs::decode_request({reinterpret_cast<const uint8_t*>(input.data()), length});
    const bool is_taken = decoded && host.answer(*decoded).error == 0;
    is_refused |= !is_taken;
    const auto* region = is_taken ? std::get_if<verbs::RegisterMemory>(&decoded->request) : nullptr;
    if (region != nullptr && (region->access & IBV_ACCESS_LOCAL_WRITE) != 0)
      writable.push_back(*region);
    engine.run_until(engine.now() + 20_us);
  }

  const VerbsHost::Frame found = host.read(0, expected.size());
  for (const verbs::RegisterMemory& region : writable) {
    const uint64_t start = std::min(region.address, VerbsHost::kMemory);
    std::copy_n(found.data() + start, std::min(region.length, VerbsHost::kMemory - start),
                expected.data() + start);
  }
  if (found != expected) throw std::logic_error("memory changed outside every writable region");
  if (is_refused) throw InputError("a request was refused");
}

// A queue pair of each kind, each of which sends to itself.
Inputs request_seeds(std::string_view /*name*/) {
  NativeEngine engine;
  VerbsHost host(engine, kOwnAddress);
  std::string script;
  const auto ask = [&]<class Kind>(const Kind& request, const std::string& tail = {}) {
    const auto length = static_cast<uint16_t>(sizeof(uint32_t) + sizeof(request) + tail.size());
    script.append(reinterpret_cast<const char*>(&length), sizeof(length))
        .append(reinterpret_cast<const char*>(&verbs::kRequestCode<Kind>), sizeof(uint32_t))
        .append(reinterpret_cast<const char*>(&request), sizeof(request))
        .append(tail);
    return host.ask(request, {reinterpret_cast<const uint8_t*>(tail.data()), tail.size()});
  };
  const verbs::Handle context = ask(verbs::OpenDevice{0});
  const verbs::Handle domain = ask(verbs::CreateDomain{context});
  const auto [region, key] =
      ask(verbs::RegisterMemory{4096, 16384, 4096, domain, test::kAnyAccess});
  const verbs::Handle cq = ask(verbs::CreateCq{context, ask(verbs::CreateChannel{context}), 16});
  const verbs::Handle srq = ask(verbs::CreateSrq{domain, 8, 2});
  ask(verbs::ArmCq{cq, 0});
  for (int i = 0; i < 4; ++i)
    ask(verbs::PostReceive{1, srq, 2, {{{8192, 100, key}, {9000, 4000, key}}}});
  ask(verbs::ModifySrq{srq, IBV_SRQ_LIMIT, {0, 0, 3}});

  const auto rc = ask(verbs::CreateQp{domain, cq, cq, srq, IBV_QPT_RC, 1, {8, 0, 2, 0, 64}});
  for (const auto& step :
       test::steps_to_connect(rc.handle, test::usual_attributes(kOwnAddress, rc.number)))
    ask(step);
  verbs::PostSend post{1, 16384, rc.handle, 0, 0, 7, key, 0, 0, 1, {{{4096, 3000, key}}}};
  for (const uint32_t opcode : {IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ, IBV_WR_SEND}) {
    post.opcode = opcode;
    ask(post);
  }

  const auto ud = ask(verbs::CreateQp{domain, cq, cq, srq, IBV_QPT_UD, 1, {8, 0, 2, 0, 64}});
  ask(verbs::ModifyQp{ud.handle,
                      IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
                      {.state = IBV_QPS_INIT, .queue_key = 5, .port = 1}});
  ask(verbs::ModifyQp{ud.handle, IBV_QP_STATE, {.state = IBV_QPS_RTR}});
  ask(verbs::ModifyQp{ud.handle, IBV_QP_STATE | IBV_QP_SQ_PSN, {.state = IBV_QPS_RTS}});
  const verbs::Handle address =
      ask(verbs::CreateAddress{domain, test::destination_at(kOwnAddress)});
  ask(verbs::PostSend{2,
                      0,
                      ud.handle,
                      IBV_WR_SEND,
                      IBV_SEND_INLINE,
                      0,
                      5,
                      address,
                      ud.number,
                      1,
                      {{{0, 4, 0}}}},
      "data");
  ask(verbs::PollCq{cq, 4});
  ask(verbs::Destroy{region});
  ask(verbs::Destroy{context});
  return {script};
}

}  // namespace

Target verbs_target() { return {"verbs", read_requests, request_seeds}; }

}  // namespace weir::fuzz
