#include "weir/verbs/device/transitions.h"

#include <algorithm>

#include "weir/core/transport/rc/header.h"
#include "weir/verbs/device/network.h"

namespace weir::verbs {
namespace {

struct Transition {
  ibv_qp_type type;
  uint32_t from;
  uint32_t to;
  uint32_t needed;
  uint32_t allowed;
};

constexpr uint32_t kOfPort = IBV_QP_PKEY_INDEX | IBV_QP_PORT;
constexpr uint32_t kOfResponder = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                  IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
constexpr uint32_t kOfRequester =
    IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
constexpr uint32_t kOfRunningRc = IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER;
constexpr uint32_t kOfRunningUd = IBV_QP_CUR_STATE | IBV_QP_QKEY;

// From ibv_modify_qp(3), without alternate paths and without draining.
constexpr auto kTransitions = std::to_array<Transition>({
    {IBV_QPT_RC, IBV_QPS_RESET, IBV_QPS_INIT, kOfPort | IBV_QP_ACCESS_FLAGS, 0},
    {IBV_QPT_RC, IBV_QPS_INIT, IBV_QPS_INIT, 0, kOfPort | IBV_QP_ACCESS_FLAGS},
    {IBV_QPT_RC, IBV_QPS_INIT, IBV_QPS_RTR, kOfResponder, IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX},
    {IBV_QPT_RC, IBV_QPS_RTR, IBV_QPS_RTS, kOfRequester, kOfRunningRc},
    {IBV_QPT_RC, IBV_QPS_RTS, IBV_QPS_RTS, 0, kOfRunningRc},
    {IBV_QPT_UD, IBV_QPS_RESET, IBV_QPS_INIT, kOfPort | IBV_QP_QKEY, 0},
    {IBV_QPT_UD, IBV_QPS_INIT, IBV_QPS_INIT, 0, kOfPort | IBV_QP_QKEY},
    {IBV_QPT_UD, IBV_QPS_INIT, IBV_QPS_RTR, 0, IBV_QP_PKEY_INDEX | IBV_QP_QKEY},
    {IBV_QPT_UD, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QP_SQ_PSN, kOfRunningUd},
    {IBV_QPT_UD, IBV_QPS_RTS, IBV_QPS_RTS, 0, kOfRunningUd},
    {IBV_QPT_UD, IBV_QPS_SQE, IBV_QPS_RTS, 0, kOfRunningUd},
});

void check_mask(ibv_qp_type type, uint32_t from, uint32_t to, uint32_t mask) {
  constexpr uint32_t kUnsupported = IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE | IBV_QP_RATE_LIMIT |
                                    IBV_QP_EN_SQD_ASYNC_NOTIFY | IBV_QP_CAP;
  require((mask & kUnsupported) == 0 && to != IBV_QPS_SQD, EOPNOTSUPP);
  if (to == IBV_QPS_RESET || (to == IBV_QPS_ERR && from != IBV_QPS_RESET))
    return require(mask == 0);
  require(std::ranges::any_of(kTransitions, [&](const Transition& step) {
    return step.type == type && step.from == from && step.to == to &&
           (mask & ~step.allowed) == step.needed;
  }));
}

}  // namespace

QpAttributes after_transition(ibv_qp_type type, QpAttributes present, const ModifyQp& request,
                              ibv_mtu largest_mtu) {
  constexpr uint32_t kLargestFiveBits = 31;
  constexpr uint32_t kLargestThreeBits = 7;
  constexpr uint32_t kLargestQpNumber = 0xffffff;
  const QpAttributes& wanted = request.attributes;
  const auto has = [&](uint32_t bit) { return (request.mask & bit) != 0; };
  const uint32_t to = has(IBV_QP_STATE) ? wanted.state : present.state;
  check_mask(type, present.state, to, request.mask & ~uint32_t{IBV_QP_STATE});
  require(!has(IBV_QP_CUR_STATE) || wanted.current_state == present.state);
  if (to == IBV_QPS_RESET) return {};

  const auto take = [&](uint32_t bit, auto member, uint32_t least, uint32_t most) {
    if (!has(bit)) return;
    require(wanted.*member >= least && wanted.*member <= most);
    present.*member = wanted.*member;
  };
  take(IBV_QP_PKEY_INDEX, &QpAttributes::pkey_index, 0, 0);
  take(IBV_QP_PORT, &QpAttributes::port, 1, 1);
  take(IBV_QP_QKEY, &QpAttributes::queue_key, 0, UINT32_MAX);
  take(IBV_QP_ACCESS_FLAGS, &QpAttributes::access, 0, UINT32_MAX);
  take(IBV_QP_PATH_MTU, &QpAttributes::path_mtu, IBV_MTU_256, largest_mtu);
  take(IBV_QP_DEST_QPN, &QpAttributes::peer_qp, 0, kLargestQpNumber);
  take(IBV_QP_MAX_DEST_RD_ATOMIC, &QpAttributes::peer_reads_at_once, 0, kMostReads);
  take(IBV_QP_MAX_QP_RD_ATOMIC, &QpAttributes::reads_at_once, 0, kMostReads);
  take(IBV_QP_MIN_RNR_TIMER, &QpAttributes::rnr_timer, 0, kLargestFiveBits);
  take(IBV_QP_TIMEOUT, &QpAttributes::timeout, 0, kLargestFiveBits);
  take(IBV_QP_RETRY_CNT, &QpAttributes::retries, 0, kLargestThreeBits);
  take(IBV_QP_RNR_RETRY, &QpAttributes::rnr_retries, 0, kLargestThreeBits);
  if (has(IBV_QP_RQ_PSN)) present.receive_psn = psn_of(wanted.receive_psn);
  if (has(IBV_QP_SQ_PSN)) present.send_psn = psn_of(wanted.send_psn);
  if (has(IBV_QP_AV)) present.destination = wanted.destination;
  present.state = present.current_state = to;
  return present;
}

}  // namespace weir::verbs
